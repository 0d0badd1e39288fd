#include "collectors/fabric/sweep/knock.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/sweep/patience.h"

struct door {
    struct end *near;
    struct mad_target target;
};

struct knocking {
    struct mad_batch batch; /* first, so that a callback finds the rest */
    struct door *doors;     /* the longest untried first */
    size_t count;
    size_t next;
    unsigned answers;
};

static void knock_by_route(struct knocking *knocking, unsigned count);

static void take_answer(struct knocking *knocking, struct end *near)
{
    knocking->answers++;
    near->misses = 0;
    if (near->peer)
        near->peer->address->pma.misses = 0;
}

static void on_sma(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct knocking *knocking = (struct knocking *)batch;
    struct end *near = context;

    if (!reply->error) {
        take_answer(knocking, near);
        knock_by_route(knocking, FAILED_RETRIES_PER_SUCCESS);
    } else if (near->misses) {
        count_miss(&near->misses);
    }
}

static void on_pma(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    if (!reply->error)
        take_answer((struct knocking *)batch, context);
}

static void knock_by_route(struct knocking *knocking, unsigned count)
{
    for (; count > 0 && knocking->next < knocking->count; count--) {
        struct door *door = &knocking->doors[knocking->next++];

        door->near->found.tried = true;
        mad_batch_ask(&knocking->batch, &door->target,
                      QUESTION(SMP_NODE_INFO, 0, .priority = PRIORITY_SWEEP), on_sma, door->near);
    }
}

/* Many such queries can be in flight, so every silent PMA is asked. */
static void knock_by_lid(struct knocking *knocking, struct end *near)
{
    struct address *address = near->peer ? near->peer->address : NULL;

    if (!address || !address->pma.misses || address->pma.lid != address->lid ||
        near->state < LINK_ACTIVE)
        return;
    address->pma.target.destination = mad_by_lid(CLASS_PERFORMANCE, address->lid);
    address->pma.target.silent = address->pma.target.is_waited_for_briefly = true;
    mad_batch_ask(&knocking->batch, &address->pma.target,
                  QUESTION(PMA_CLASS_PORT_INFO, 0, .priority = PRIORITY_SWEEP), on_pma, near);
}

/* The walk itself goes on asking switches, since too much lies behind them. */
static bool find_door(struct end *near, const struct walk_origin *origin, struct door *door)
{
    struct mad_path path;

    if (!near->misses || !near->found.seen || near->state <= LINK_DOWN ||
        end_home(near)->address->found.walk != origin->walk ||
        (near->peer && is_switch(near->peer->node)) || !node_route(near->node, &path) ||
        path.hops == MAD_MAX_HOPS)
        return false;
    path.ports[path.hops++] = near->number;
    *door = (struct door){near,
                          {.destination = mad_by_path(&path),
                           .node = end_far_guid(near),
                           .silent = true,
                           .is_waited_for_briefly = waits_briefly(near->misses, near->number)}};
    return true;
}

static int compare_waits(const void *left, const void *right)
{
    return ((const struct door *)right)->near->waited - ((const struct door *)left)->near->waited;
}

bool knock_at_silent_nodes(struct model *model, const struct walk_origin *origin,
                           const atomic_bool *cancelled)
{
    struct knocking knocking = {0};
    size_t capacity = 0;
    struct door door;
    struct end *end;

    mad_batch_init(&knocking.batch);
    knocking.batch.cancelled = cancelled;
    FOR_EACH_END(end, model) {
        if (!find_door(end, origin, &door))
            continue;
        knocking.doors = mem_grow(knocking.doors, &capacity, knocking.count + 1, sizeof(door));
        knocking.doors[knocking.count++] = door;
        /* Each query of a limited member counts as a violation of the partition. */
        if (!origin->is_limited_member)
            knock_by_lid(&knocking, end);
    }
    if (knocking.count == 0)
        return false;
    qsort(knocking.doors, knocking.count, sizeof(door), compare_waits);
    knock_by_route(&knocking, FAILED_RETRIES);
    mad_engine_run(origin->engine, &knocking.batch);
    free(knocking.doors);
    return knocking.answers > 0;
}
