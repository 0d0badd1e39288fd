/* Decides whom to visit.
 *
 * Only four SMPs may be in flight, and one to a dead node holds its place until it times out. So a
 * known adapter is asked for its counters first, where there is room for many, and is visited only
 * if it answers. The silent ones are tried a few in each sweep. */
#include "collectors/base/mem.h"
#include "collectors/fabric/walk_state.h"

enum {
    MAX_VISITS = 16,
    RETRIES_PER_SWEEP = 8,
    /* About ten seconds of time-outs. The far ends that are left wait for the next sweep. */
    MAX_FAILED_VISITS = 64,
    PROGRESS_STEP = 1024,
};

static void push(struct end_queue *queue, struct end *end)
{
    if (end->is_queued)
        return;
    end->is_queued = true;
    end->next_to_visit = NULL;
    *(queue->first ? &queue->last->next_to_visit : &queue->first) = end;
    queue->last = end;
}

static struct end *pop(struct end_queue *queue)
{
    struct end *end = queue->first;

    queue->first = end->next_to_visit;
    end->is_queued = false;
    return end;
}

/* The engine may still look at a target whose callback is running, so its fields are left alone. */
static struct visit *new_visit(struct walk *walk, struct end *near)
{
    struct visit *visit = walk->idle_visits;
    struct mad_path path = {0};

    if (visit) {
        walk->idle_visits = visit->next_idle;
    } else {
        visit = mem_alloc(1, sizeof(*visit));
        visit->next = walk->all_visits;
        walk->all_visits = visit;
    }
    if (near && is_switch(near->node))
        path = near->node->path;
    if (near)
        path.ports[path.hops++] = near->number;
    visit->target.destination = mad_by_path(&path);
    visit->target.silent = near && near->peer_silent;
    visit->target.timeout_ms = 0;
    visit->near = near;
    visit->far = NULL;
    visit->identified = visit->entered = false;
    visit->counts = true;
    walk->visits_under_way++;
    return visit;
}

static void start_visits(struct walk *walk)
{
    while (walk->visits_under_way < MAX_VISITS &&
           (walk->to_identify.first || walk->to_check.first)) {
        bool identify = walk->to_identify.first != NULL;
        struct end *near = pop(identify ? &walk->to_identify : &walk->to_check);
        bool to_switch = near->peer && is_switch(near->peer->node);

        if (near->state <= LINK_DOWN || (identify && near->verified == walk->model->sweep))
            continue;
        if (walk->failed_visits >= MAX_FAILED_VISITS && !to_switch)
            near->doubted |= identify;
        else if (identify || !near->peer)
            visit_identify(walk, new_visit(walk, near));
        else
            visit_check(walk, new_visit(walk, near));
    }
}

void walk_release_place(struct walk *walk, struct visit *visit)
{
    walk->visits_under_way -= visit->counts;
    visit->counts = false;
    start_visits(walk);
}

void walk_end_visit(struct walk *walk, struct visit *visit)
{
    if (!visit->entered) {
        visit->next_idle = walk->idle_visits;
        walk->idle_visits = visit;
    }
    walk_release_place(walk, visit);
}

/* Only a port that this walk has a path to can be left through. */
static void queue_visit(struct walk *walk, struct end_queue *queue, struct end *near)
{
    const struct node *node = near->node;
    bool has_path = is_switch(node)
                        ? node->entered == walk->model->walks && node->path.hops < MAD_MAX_HOPS
                        : near == walk->origin;

    if (has_path && near->seen == walk->model->sweep) {
        push(queue, near);
        start_visits(walk);
    }
}

void walk_queue_identify(struct walk *walk, struct end *near)
{
    queue_visit(walk, &walk->to_identify, near);
}

static bool hosts_sm(const struct end *end)
{
    return end && end->address && (end->address->capabilities & PORT_IS_SM);
}

/* Those that were tried lately stand back, so that each gets its turn. */
static bool may_retry(struct walk *walk, const struct end *near)
{
    uint32_t turn = (walk->model->silent_peers + RETRIES_PER_SWEEP - 1) / RETRIES_PER_SWEEP;

    if (hosts_sm(near->peer))
        return true;
    if (walk->retries_left == 0 || walk->model->sweep - near->probed < turn)
        return false;
    walk->retries_left--;
    return true;
}

static void follow_to_switch(struct walk *walk, struct end *near, bool must_ask)
{
    struct node *node = near->peer->node;
    bool is_way_in = node->visited != walk->model->sweep && node->approached != walk->model->walks;
    bool was_silent = node->silent + 1 >= walk->model->sweep && node->visited != walk->model->sweep;

    if (is_way_in && node->bad_way_in == near && near != walk->origin) {
        node->bad_way_in = NULL;
    } else if (is_way_in) {
        node->approached = walk->model->walks;
        walk_queue_identify(walk, near);
    } else if (must_ask && !was_silent) {
        walk_queue_identify(walk, near);
    }
}

void walk_follow(struct walk *walk, struct end *near)
{
    struct end *far = near->peer;
    bool must_ask = walk->options->full || near->doubted || !far;

    if (near->verified == walk->model->sweep)
        return;
    if (far && is_switch(far->node)) {
        follow_to_switch(walk, near, must_ask);
    } else if (near->peer_silent ? may_retry(walk, near) : must_ask) {
        walk_queue_identify(walk, near);
    } else if (far && far != walk->origin && !counters_start(walk, far) && !near->peer_silent &&
               (hosts_sm(far) || shard_owns(walk->options->shard, far))) {
        queue_visit(walk, &walk->to_check, near);
    }
}

void walk_counters_done(struct walk *walk, struct end *end)
{
    struct end *near = end->peer;

    if (is_switch(end->node) || end == walk->origin || !near)
        return;
    near->peer_silent = agent_is_unresponsive(walk->model, end->address);
    /* A reply names no GUID: the counters are the adapter's only if it still has that LID. */
    if (end->address->confirmed != walk->model->sweep && (!near->peer_silent || hosts_sm(end)))
        queue_visit(walk, &walk->to_check, near);
}

void walk_count_reply(struct walk *walk)
{
    const struct walk_options *options = walk->options;

    if (++walk->replies % PROGRESS_STEP == 0 && options->progress)
        options->progress(options->progress_context, walk->model->node_count, walk->replies);
}

struct first_look {
    struct mad_target target;
    struct walk_origin *origin;
    int error;
};

static void on_origin(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct first_look *look = context;
    struct node_info *node = &look->origin->node;

    look->error = reply->error;
    if (reply->error)
        return;
    if (reply->question.attribute == SMP_PORT_INFO) {
        look->origin->port = smp_port_info(reply->data);
        return;
    }
    *node = smp_node_info(reply->data);
    if (node->type == NODE_SWITCH)
        node->arrival_port = 0;
    mad_batch_ask(batch, &look->target, QUESTION(SMP_PORT_INFO, node->arrival_port), on_origin,
                  look);
}

int walk_look_at_origin(struct mad_engine *engine, struct walk_origin *origin)
{
    struct first_look look = {.target.destination = mad_by_path(&(struct mad_path){0}),
                              .origin = origin};
    struct mad_batch batch;

    mad_batch_init(&batch);
    mad_batch_ask(&batch, &look.target, QUESTION(SMP_NODE_INFO, 0), on_origin, &look);
    mad_engine_run(engine, &batch);
    return look.error;
}

/* Seen in this sweep, by a walk that has not yet said in which subnet. */
static bool is_unclaimed(const struct model *model, const struct end *end)
{
    const struct end *peer = end->peer;

    return end->claimed != model->sweep &&
           (end->seen == model->sweep || (peer && peer->seen == model->sweep));
}

/* Better sources of a subnet's name have a lower rank; among equals, the lower number wins. */
static void consider_name(const struct end *end, unsigned *best_rank, uint64_t *best_id)
{
    unsigned rank = (is_switch(end->node) ? 0U : 2U) + (end->home_subnet ? 0U : 1U);
    uint64_t id = end->home_subnet ? end->home_subnet->id : end_home(end)->address->port_guid;

    if (id && (rank < *best_rank || (rank == *best_rank && id < *best_id))) {
        *best_rank = rank;
        *best_id = id;
    }
}

/* A walk that got nowhere cannot tell the subnet, and leaves its ports in the one they had. */
static struct subnet *claim_for_subnet(struct model *model, bool got_anywhere)
{
    unsigned rank = UINT8_MAX;
    uint64_t id = 0;
    struct end *end;

    FOR_EACH_END(end, model)
    if (is_unclaimed(model, end))
        consider_name(end, &rank, &id);

    struct subnet *subnet = id && got_anywhere ? model_subnet(model, id) : NULL;
    FOR_EACH_END(end, model)
    {
        if (!is_unclaimed(model, end))
            continue;
        end->claimed = model->sweep;
        if (subnet)
            end->subnet = subnet;
        if (!end->home_subnet)
            end->home_subnet = subnet;
    }
    return subnet;
}

static bool got_beyond(const struct walk *walk)
{
    const struct end *far = walk->origin->peer;

    if (is_switch(walk->origin->node))
        return true;
    return far && (!is_switch(far->node) || far->node->visited == walk->model->sweep);
}

enum walk_result walk_subnet(struct model *model, struct mad_engine *engine,
                             const struct walk_origin *origin, const struct walk_options *options,
                             struct subnet **subnet)
{
    struct walk walk = {
        .model = model,
        .options = options,
        .has_lid = origin->port.state >= LINK_ACTIVE && lid_is_unicast(origin->port.lid),
        .retries_left = RETRIES_PER_SWEEP,
    };

    model->walks++;
    mad_batch_init(&walk.batch);
    walk.batch.cancelled = options->cancelled;
    visit_origin(&walk, new_visit(&walk, NULL), &origin->node);
    mad_engine_run(engine, &walk.batch);

    /* A switch's LID was read before its counters. Had it changed meanwhile, they are another's. */
    for (struct visit *visit = walk.all_visits; visit; visit = visit->next)
        if (visit->entered && options->counters && walk.has_lid)
            visit_confirm_lid(&walk, visit);
    mad_engine_run(engine, &walk.batch);

    for (struct visit *visit = walk.all_visits, *next; visit; visit = next) {
        next = visit->next;
        free(visit);
    }
    *subnet = claim_for_subnet(model, walk.origin && got_beyond(&walk));
    return walk.surprised ? WALK_SURPRISED : WALK_DONE;
}
