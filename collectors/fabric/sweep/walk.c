/* Decides whom to visit.
 *
 * Only four SMPs may be in flight, and one to a dead node holds its place until it times out. So a
 * known adapter is asked for its counters first, where there is room for many, and is visited only
 * if it answers. The silent ones are tried a few in each sweep. */
#include "collectors/base/mem.h"
#include "collectors/fabric/sweep/walk_state.h"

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

static bool hosts_sm(const struct end *end)
{
    return end && end->address && (end->address->capabilities & PORT_IS_SM);
}

/* The engine may still look at a target whose callback is running, so its fields are left alone. */
static void aim(struct visit *visit, struct end *near)
{
    struct mad_path path = near && is_switch(near->node) ? near->node->path : (struct mad_path){0};

    if (near)
        path.ports[path.hops++] = near->number;
    visit->target.destination = mad_by_path(&path);
    visit->target.silent = near && near->peer_silent;
    visit->target.is_waited_for_briefly = visit->target.silent && !hosts_sm(near->peer);
    visit->near = near;
}

/* A known switch gets the last of its attempts through another cable, in case this one is bad. */
static struct visit *new_visit(struct walk *walk, struct end *near)
{
    struct visit *visit = walk->idle_visits;

    if (visit) {
        walk->idle_visits = visit->next_idle;
    } else {
        visit = mem_alloc(1, sizeof(*visit));
        visit->next = walk->all_visits;
        walk->all_visits = visit;
    }
    aim(visit, near);
    visit->has_second_try = near && near->peer && is_switch(near->peer->node) &&
                            near->peer->node->visited != walk->model->sweep;
    visit->far = NULL;
    visit->identified = visit->entered = false;
    visit->holds_place = true;
    walk->visits_under_way++;
    return visit;
}

static void start_visits(struct walk *walk)
{
    while (walk->visits_under_way < MAX_VISITS &&
           (walk->to_identify.first || walk->to_check.first)) {
        bool urgent = walk->to_identify.first != NULL;
        struct end *near = pop(urgent ? &walk->to_identify : &walk->to_check);
        bool identify = urgent || walk->options->full || near->doubted || !near->peer;
        bool to_switch = near->peer && is_switch(near->peer->node);

        if (near->state <= LINK_DOWN || (identify && near->verified == walk->model->sweep))
            continue;
        if (walk->failed_visits >= MAX_FAILED_VISITS && !to_switch)
            near->doubted |= identify;
        else if (identify)
            visit_identify(walk, new_visit(walk, near));
        else
            visit_check(walk, new_visit(walk, near));
    }
}

void walk_release_place(struct walk *walk, struct visit *visit)
{
    walk->visits_under_way -= visit->holds_place;
    visit->holds_place = false;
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

static bool can_leave_through(const struct walk *walk, const struct end *near)
{
    const struct node *node = near->node;

    if (near->seen != walk->model->sweep || near->state <= LINK_DOWN)
        return false;
    if (!is_switch(node))
        return near == walk->origin;
    return node->entered == walk->model->walks && node->path.hops < MAD_MAX_HOPS;
}

static void queue_visit(struct walk *walk, struct end_queue *queue, struct end *near)
{
    if (can_leave_through(walk, near)) {
        push(queue, near);
        start_visits(walk);
    }
}

void walk_try_another_way(struct walk *walk, struct visit *visit)
{
    struct end *near = visit->near;
    const struct end *far;

    visit->has_second_try = false;
    if (!near->peer || near->peer->node->visited == walk->model->sweep)
        return;
    FOR_EACH_PORT(far, visit->near->peer->node)
        if (far->peer && can_leave_through(walk, far->peer) && near->peer_silent &&
            (!far->peer->peer_silent || far->peer->probed < near->probed))
            near = far->peer;
    aim(visit, near);
    visit->target.silent = visit->target.is_waited_for_briefly = true;
    visit_identify(walk, visit);
}

void walk_queue_identify(struct walk *walk, struct end *near)
{
    queue_visit(walk, &walk->to_identify, near);
}

/* Those that were tried lately stand back, so that each gets its turn. */
static bool may_retry(struct walk *walk, const struct end *near)
{
    uint32_t turn = (walk->model->silent_peers + RETRIES_PER_SWEEP - 1) / RETRIES_PER_SWEEP;

    if (hosts_sm(near->peer))
        return true;
    if (walk->retries_left == 0 || (near->probed && walk->model->sweep - near->probed < turn))
        return false;
    walk->retries_left--;
    return true;
}

static bool is_waiting_to_be_entered(const struct walk *walk, const struct node *node)
{
    return node->visited != walk->model->sweep && node->approached != walk->model->walks;
}

static void approach(struct walk *walk, struct end *near)
{
    near->peer->node->approached = walk->model->walks;
    walk_queue_identify(walk, near);
}

static void follow_to_switch(struct walk *walk, struct end *near)
{
    const struct node *node = near->peer->node;
    bool was_silent = node->silent + 1 >= walk->model->sweep && node->visited != walk->model->sweep;

    if (is_waiting_to_be_entered(walk, node) && near->peer_silent)
        push(&walk->last_resort, near);
    else if (is_waiting_to_be_entered(walk, node))
        approach(walk, near);
    else if ((walk->options->full || near->doubted) && !was_silent)
        walk_queue_identify(walk, near);
}

static void take_last_resorts(struct walk *walk)
{
    while (walk->last_resort.first) {
        struct end *near = pop(&walk->last_resort);

        if (!near->peer)
            walk_queue_identify(walk, near);
        else if (is_waiting_to_be_entered(walk, near->peer->node))
            approach(walk, near);
    }
}

static void follow_to_adapter(struct walk *walk, struct end *near)
{
    struct end *far = near->peer;

    if (walk->options->trusts_no_lid ||
        (near->peer_silent ? may_retry(walk, near) : near->doubted || !far))
        walk_queue_identify(walk, near);
    else if (far && far != walk->origin && !counters_start(walk, far) && !near->peer_silent &&
             (walk->options->full || hosts_sm(far) || shard_owns(walk->options->shard, far)))
        queue_visit(walk, &walk->to_check, near);
}

void walk_follow(struct walk *walk, struct end *near)
{
    if (near->verified == walk->model->sweep)
        return;
    if (near->peer && is_switch(near->peer->node))
        follow_to_switch(walk, near);
    else
        follow_to_adapter(walk, near);
}

void walk_counters_done(struct walk *walk, struct end *end)
{
    struct end *near = end->peer;

    if (is_switch(end->node) || end == walk->origin || !near)
        return;

    /* An answer here means that the node is back only if this agent had been silent too. */
    bool silent = agent_is_unresponsive(walk->model, end->address);
    if (silent && !near->peer_silent && near->probed != walk->model->sweep)
        near->probed = 0; /* first in line for a retry */
    if (silent || near->peer_pma_silent)
        near->peer_silent = near->peer_pma_silent = silent;
    /* A reply names no GUID: the counters are the adapter's only if it still has that LID. */
    if (end->address->confirmed == walk->model->sweep)
        return;
    if (!near->peer_silent || hosts_sm(end) ||
        (walk->options->full && near->probed != walk->model->sweep && may_retry(walk, near)))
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

/* Two walks share a name only for want of another, as the halves of a split subnet do. */
static bool is_better_name(const struct model *model, const struct subnet *one,
                           const struct subnet *other)
{
    bool is_free = one->collected != model->sweep;

    if (!other)
        return true;
    return is_free == (other->collected != model->sweep) ? one->votes > other->votes : is_free;
}

/* The name that most of the ports had, so that one switch from elsewhere does not bring its own. */
static uint64_t choose_name(struct model *model, bool by_switches)
{
    const struct subnet *favourite = NULL;
    uint64_t lowest = 0;
    const struct end *end;

    for (struct subnet *subnet = model->subnets; subnet; subnet = subnet->next)
        subnet->votes = 0;
    FOR_EACH_END(end, model) {
        uint64_t guid = end_home(end)->address->port_guid;

        if (!is_unclaimed(model, end) || is_switch(end->node) != by_switches)
            continue;
        if (end->home_subnet) {
            end->home_subnet->votes++;
            if (is_better_name(model, end->home_subnet, favourite))
                favourite = end->home_subnet;
        }
        if (guid && (!lowest || guid < lowest))
            lowest = guid;
    }
    return favourite ? favourite->id : lowest;
}

/* A walk that got nowhere cannot tell the subnet, and leaves its ports in the one they had. */
static struct subnet *claim_for_subnet(struct model *model, bool got_anywhere)
{
    uint64_t id = choose_name(model, true);
    struct end *end;

    if (!id)
        id = choose_name(model, false);

    struct subnet *subnet = id && got_anywhere ? model_subnet(model, id) : NULL;
    FOR_EACH_END(end, model) {
        end->awaits_peer = false; /* the visits are gone */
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
    while (walk.batch.unanswered > 0) {
        mad_engine_run(engine, &walk.batch);
        take_last_resorts(&walk);
    }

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
