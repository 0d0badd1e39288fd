#include "collectors/fabric/sweep/poll.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/sweep/patience.h"

#include <errno.h>

struct stop {
    const struct node *node;
    struct mad_target target;
};

struct poll {
    struct mad_batch batch; /* first, so that a callback finds the rest */
    const atomic_bool *cancelled;
    atomic_bool is_over;
    bool has_found_change;
    unsigned timeouts;
};

/* The doubt makes the walk read this very port, even if its link is back by then. A difference that
 * the walk has not removed is not news again. */
static void take_state(struct poll *poll, const struct node *node, unsigned port, uint8_t state)
{
    struct end *end = port > 0 && port < node->end_slots ? node->ends[port] : NULL;

    if (!end || !end->found.seen)
        return;
    state = MAX(state, LINK_DOWN);
    if (state != end->state && state != end->polled_state)
        poll->has_found_change = end->doubted = true;
    end->polled_state = state;
}

/* Behind a cable that has just been pulled, every question would time out. */
static void on_states(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct poll *poll = (struct poll *)batch;
    const struct node *node = context;
    unsigned modifier = reply->question.modifier;

    if (reply->error) {
        poll->timeouts += reply->error == -ETIMEDOUT && reply->waited_ms > 0;
    } else if (reply->question.attribute == SMP_PORT_INFO) {
        take_state(poll, node, modifier, smp_port_info(reply->data).state);
    } else {
        for (unsigned i = 0; i < STATE_TABLE_PORTS; i++)
            take_state(poll, node, modifier * STATE_TABLE_PORTS + i,
                       smp_tabled_state(reply->data, i));
    }
    poll->is_over = poll->has_found_change || poll->timeouts >= FAILED_RETRIES ||
                    (poll->cancelled && *poll->cancelled);
}

/* One end speaks for a link between two switches, but not an end that is reached through it. */
static bool is_left_to_peer(const struct end *end)
{
    const struct end *peer = end->peer;

    if (!peer || !is_switch(end->node) || !peer->node->found.entered ||
        peer->node->found.way_in == end)
        return false;
    return end->node->found.way_in == peer ||
           node_port_leads(&peer->node->info, peer->number, &end->node->info, end->number);
}

static void ask(struct poll *poll, struct stop *stop, enum smp_attribute attribute, unsigned which)
{
    mad_batch_ask(&poll->batch, &stop->target,
                  QUESTION(attribute, which, .priority = PRIORITY_SWEEP), on_states,
                  (void *)stop->node);
}

static void ask_for_states(struct poll *poll, struct stop *stop, const struct walk_origin *origin)
{
    const struct node *node = stop->node;
    const struct end *end;

    if (node->trusts_state_table) {
        for (unsigned block = 0; block <= node->info.port_count / STATE_TABLE_PORTS; block++)
            ask(poll, stop, SMP_PORT_STATE_TABLE, block);
        return;
    }
    FOR_EACH_PORT(end, node)
        if (end->number > 0 && end->found.seen && !is_left_to_peer(end) &&
            (is_switch(node) || end->number == origin->node.arrival_port))
            ask(poll, stop, SMP_PORT_INFO, end->number);
}

static bool is_polled(const struct node *node, const struct walk_origin *origin)
{
    return is_switch(node) ? node->ends[0]->address->found.walk == origin->walk
                           : node->info.guid == origin->node.guid;
}

static int compare_distances(const void *left, const void *right)
{
    return ((const struct stop *)left)->target.destination.path.hops -
           ((const struct stop *)right)->target.destination.path.hops;
}

bool poll_finds_change(struct model *model, const struct walk_origin *origin,
                       const atomic_bool *cancelled)
{
    struct poll poll = {.cancelled = cancelled};
    struct stop *stops = NULL;
    size_t capacity = 0;
    size_t count = 0;

    for (size_t i = 0; i < model->node_count; i++) {
        const struct node *node = model->nodes[i];
        struct mad_path path;

        if (!is_polled(node, origin) || !node_route(node, &path))
            continue;
        stops = mem_grow(stops, &capacity, count + 1, sizeof(*stops));
        stops[count++] = (struct stop){node,
                                       {.destination = mad_by_path(&path),
                                        .node = node->info.guid,
                                        .is_waited_for_briefly = true}};
    }
    if (count == 0)
        return false;
    qsort(stops, count, sizeof(*stops), compare_distances);
    mad_batch_init(&poll.batch);
    poll.batch.cancelled = &poll.is_over;
    /* A pulled cable is found at its near end before anything behind it is asked. */
    for (size_t i = 0; i < count && !poll.is_over; i++) {
        ask_for_states(&poll, &stops[i], origin);
        if (i + 1 == count || compare_distances(&stops[i], &stops[i + 1]) != 0)
            mad_engine_run(origin->engine, &poll.batch);
    }
    free(stops);
    return poll.has_found_change;
}
