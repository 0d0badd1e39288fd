/* Decides whom to visit.
 *
 * Only four SMPs may be in flight, and one to a dead node holds its place until it times out. So a
 * known adapter is asked for its counters first, where there is room for many, and is visited only
 * if it answers and cannot be trusted. Adapters that have just fallen silent are tried for as long
 * as an allowance of time lasts, and from then on only between walks. */
#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/fabric/sweep/evidence.h"
#include "collectors/fabric/sweep/subnets.h"
#include "collectors/fabric/sweep/walk_state.h"

enum {
    MAX_VISITS = 16,
    PROGRESS_STEP = 1024,

    /* What time-outs may add to a walk. The far ends that are left wait for the next sweep. */
    LONGEST_DELAY_S = 12,
    LONGEST_DELAY_OF_ONLY_SWEEP_S = 100,
};

static void push(struct end_queue *queue, struct end *end)
{
    if (end->progress.is_queued)
        return;
    end->progress.is_queued = true;
    end->progress.next_to_visit = NULL;
    *(queue->first ? &queue->last->progress.next_to_visit : &queue->first) = end;
    queue->last = end;
}

static struct end *pop(struct end_queue *queue)
{
    struct end *end = queue->first;

    queue->first = end->progress.next_to_visit;
    end->progress.is_queued = false;
    return end;
}

/* After a restart, only the baseline knows. */
static bool hosts_sm(const struct end *end)
{
    const struct address *address = end ? end_home(end)->address : NULL;

    return address &&
           (address->capabilities ? address->capabilities & PORT_IS_SM : address->manager.known);
}

/* The engine may still look at a target whose callback is running, so its fields are left alone. */
static void aim(const struct walk *walk, struct visit *visit, struct end *near)
{
    struct mad_path path = {0};

    if (near && is_switch(near->node))
        path = near->node->progress.visit->target.destination.path;
    if (near) {
        path.ports[path.hops++] = near->number;
        near->found.tried = true;
        near->found.unasked = false;
    }
    visit->target.destination = mad_by_path(&path);
    visit->target.node = near ? end_far_guid(near) : walk->local->node.guid;
    visit->target.silent = near && near->misses;
    visit->target.is_waited_for_briefly =
        near && waits_briefly(near->misses, near->number) && !hosts_sm(end_far(near));
    visit->near = near;
}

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
    aim(walk, visit, near);
    visit->has_second_try =
        near && near->peer && is_switch(near->peer->node) && !near->peer->node->found.entered;
    visit->far = NULL;
    visit->identified = visit->entered = visit->is_retry = false;
    visit->holds_place = true;
    walk->visits_under_way++;
    return visit;
}

static bool needs_identifying(const struct walk *walk, const struct end *near)
{
    return is_full(walk) || near->doubted || near->misses || !near->peer;
}

/* Without a switch or the subnet manager, too much else would be unknown. */
static bool is_worth_any_wait(const struct end *near)
{
    const struct end *far = end_far(near);

    return far && (is_switch(far->node) ? !far->node->found.asked_in_vain : hosts_sm(far));
}

static void start_visit(struct walk *walk, struct end *near, bool identify)
{
    if (near->state <= LINK_DOWN || (identify && near->found.verified))
        return;
    if (walk->allowance_ms <= 0 && !is_worth_any_wait(near)) {
        near->doubted |= identify;
        near->found.unasked = !near->misses;
    } else if (identify) {
        visit_identify(walk, new_visit(walk, near));
    } else {
        visit_check(walk, new_visit(walk, near));
    }
}

static bool led_to_switch(const struct end *near)
{
    return end_far(near) && is_switch(end_far(near)->node);
}

static void start_retry(struct walk *walk, struct end *near)
{
    if (near->state <= LINK_DOWN || near->found.tried || near->found.verified ||
        (led_to_switch(near) && end_far(near)->node->found.asked_in_vain))
        return;

    struct visit *visit = new_visit(walk, near);
    visit->is_retry = visit->target.silent = true;
    visit->target.is_waited_for_briefly |= !near->misses;
    walk->retries_under_way++;
    if (needs_identifying(walk, near))
        visit_identify(walk, visit);
    else
        visit_check(walk, visit);
}

/* Retries wait until the switches have been read, which is when no SMP is pending. */
static bool may_retry(struct walk *walk)
{
    walk->has_begun_retries |= walk->smps_pending == 0;
    return walk->has_begun_retries && walk->retries_under_way < MAD_SMP_WINDOW &&
           MIN(walk->retry_allowance_ms, walk->allowance_ms) >
               (int64_t)walk->retries_under_way * walk->brief_ms;
}

static void start_visits(struct walk *walk)
{
    struct end *near;

    while (walk->visits_under_way < MAX_VISITS) {
        if (walk->to_identify.first) {
            start_visit(walk, pop(&walk->to_identify), true);
        } else if (walk->to_check.first) {
            near = pop(&walk->to_check);
            start_visit(walk, near, needs_identifying(walk, near));
        } else if (may_retry(walk) && walk->to_retry) {
            near = walk->to_retry;
            walk->to_retry = near->progress.next_to_retry;
            start_retry(walk, near);
        } else {
            break;
        }
    }
}

void walk_release_place(struct walk *walk, struct visit *visit)
{
    if (visit->is_retry && !visit->near->misses)
        walk->retry_allowance_ms += (int64_t)FAILED_RETRIES_PER_SUCCESS * walk->brief_ms;
    walk->retries_under_way -= visit->is_retry;
    walk->visits_under_way -= visit->holds_place;
    visit->holds_place = visit->is_retry = false;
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
    const struct visit *visit = near->node->progress.visit;

    if (!near->found.seen || near->state <= LINK_DOWN)
        return false;
    if (!is_switch(near->node))
        return near == walk->origin;
    return visit && visit->target.destination.path.hops < MAD_MAX_HOPS;
}

static void queue_visit(struct walk *walk, struct end_queue *queue, struct end *near)
{
    if (can_leave_through(walk, near)) {
        push(queue, near);
        start_visits(walk);
    }
}

void walk_queue_identify(struct walk *walk, struct end *near)
{
    queue_visit(walk, &walk->to_identify, near);
}

void walk_queue_check(struct walk *walk, struct end *near)
{
    queue_visit(walk, &walk->to_check, near);
}

static void queue_retry(struct walk *walk, struct end *near)
{
    if (!can_leave_through(walk, near) || near->progress.is_listed_for_retry)
        return;
    near->progress.is_listed_for_retry = true;
    near->progress.next_to_retry = walk->to_retry;
    walk->to_retry = near;
    start_visits(walk);
}

/* One that has not failed, or else the one that has waited longer. */
static bool is_better_way(const struct end *one, const struct end *other)
{
    if (!one->misses || !other->misses)
        return other->misses;
    return one->found.tried == other->found.tried ? one->waited > other->waited : !one->found.tried;
}

/* A known switch gets one more brief try through another cable, in case this one is bad. */
static void try_another_way(struct walk *walk, struct visit *visit)
{
    struct end *near = visit->near;
    const struct end *far;

    visit->has_second_try = false;
    if (!near->peer || near->peer->node->found.entered)
        return;
    FOR_EACH_PORT(far, visit->near->peer->node)
        if (far->peer && can_leave_through(walk, far->peer) && is_better_way(far->peer, near))
            near = far->peer;
    if (near == visit->near)
        return;
    aim(walk, visit, near);
    visit->target.silent = visit->target.is_waited_for_briefly = true;
    visit_identify(walk, visit);
}

void walk_note_silence(struct walk *walk, struct visit *visit, unsigned waited_ms)
{
    struct end *near = visit->near;
    struct end *far = visit->far ? visit->far : end_far(near);

    walk->allowance_ms -= waited_ms;
    walk->retry_allowance_ms -= visit->is_retry ? waited_ms : 0;
    if (near) {
        count_miss(&near->misses);
        near->doubted |= !visit->far;
    }
    if (far && is_switch(far->node))
        far->node->found.asked_in_vain = true;
    if (visit->has_second_try && !visit->far)
        try_another_way(walk, visit);
}

static bool is_waiting_to_be_entered(const struct node *node)
{
    return !node->found.entered && !node->progress.approached;
}

static void approach(struct walk *walk, struct end *near)
{
    near->peer->node->progress.approached = true;
    walk_queue_identify(walk, near);
}

static void follow_to_switch(struct walk *walk, struct end *near)
{
    const struct node *node = near->peer->node;
    bool was_silent =
        (node->found.asked_in_vain || node->before.asked_in_vain) && !node->found.entered;

    if (is_waiting_to_be_entered(node) && near->misses)
        push(&walk->last_resort, near);
    else if (is_waiting_to_be_entered(node))
        approach(walk, near);
    else if ((is_full(walk) || near->doubted) && !was_silent)
        walk_queue_identify(walk, near);
}

static void take_last_resorts(struct walk *walk)
{
    while (walk->last_resort.first) {
        struct end *near = pop(&walk->last_resort);

        if (!near->peer || !is_switch(near->peer->node))
            walk_queue_identify(walk, near);
        else if (is_waiting_to_be_entered(near->peer->node))
            approach(walk, near);
    }
}

/* A link that no subnet manager has activated is the likeliest to have a silent far end, and must
 * not use up the allowance before the rest of the subnet has been found. */
static void meet(struct walk *walk, struct end *near)
{
    if (near->state < LINK_ACTIVE && !is_worth_any_wait(near) && can_leave_through(walk, near))
        push(&walk->last_resort, near);
    else
        walk_queue_identify(walk, near);
}

static void follow_to_adapter(struct walk *walk, struct end *near)
{
    struct end *far = near->peer;
    bool is_wary = walk->options->depth == WALK_WARY;

    /* A silent adapter is left to the knocks between walks. */
    if (near->misses && !is_wary && !hosts_sm(end_far(near))) {
        if (led_to_switch(near))
            queue_retry(walk, near);
        return;
    }
    if (is_wary || near->misses || near->doubted || !far)
        meet(walk, near);
    else if (far != walk->origin && !counters_start(walk, far) &&
             (is_full(walk) || hosts_sm(far) || shard_owns(walk->options->shard, far)))
        walk_queue_check(walk, near);
}

void walk_follow(struct walk *walk, struct end *near)
{
    if (near->found.verified)
        return;
    if (near->peer && is_switch(near->peer->node))
        follow_to_switch(walk, near);
    else
        follow_to_adapter(walk, near);
}

/* A reply names no GUID: the counters are the adapter's only if it still has that LID. Without a
 * reply, the adapter may be dead, have another LID, or have no route. */
void walk_counters_done(struct walk *walk, struct end *end)
{
    const struct address *address = end->address;
    struct end *near = end->peer;

    if (is_switch(end->node) || end == walk->origin || !near || near->misses || address->found.walk)
        return;

    /* Its PMA has answered, or its PMA alone was at fault before. */
    bool will_answer = !pma_is_silent(address) || (address->pma.misses && address->before.walk);
    bool only_a_visit_tells = end->subnet && !delivers_queries(&end->subnet->before);
    if (!hosts_sm(end) && !address->manager.known && trust_spares_visit(walk, end))
        end->progress.awaits_trust = true;
    else if (will_answer || only_a_visit_tells || hosts_sm(end))
        walk_queue_check(walk, near);
    else
        queue_retry(walk, near);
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

int walk_look_at_origin(struct walk_origin *origin)
{
    struct first_look look = {.target.destination = mad_by_path(&(struct mad_path){0}),
                              .origin = origin};
    struct mad_batch batch;

    mad_batch_init(&batch);
    mad_batch_ask(&batch, &look.target, QUESTION(SMP_NODE_INFO, 0), on_origin, &look);
    mad_engine_run(origin->engine, &batch);
    return look.error;
}

static bool got_beyond(const struct walk *walk)
{
    const struct end *far = walk->origin->peer;

    if (is_switch(walk->origin->node))
        return true;
    return far && (!is_switch(far->node) || far->node->found.entered);
}

static void wind_up(struct walk *walk)
{
    struct end *end;

    FOR_EACH_END(end, walk->model) {
        end->found.unasked |= end->progress.is_unread && !end_witness(end);
        end->progress = (struct end_progress){0};
        end->node->progress = (struct node_progress){0};
    }
    for (struct visit *visit = walk->all_visits, *next; visit; visit = next) {
        next = visit->next;
        free(visit);
    }
}

static void run_to_the_end(struct walk *walk)
{
    while (walk->batch.unanswered > 0) {
        mad_engine_run(walk->local->engine, &walk->batch);
        take_last_resorts(walk);
    }

    /* A switch's LID was read before its counters. Had it changed meanwhile, they are another's. */
    for (struct visit *visit = walk->all_visits; visit; visit = visit->next)
        if (visit->entered && !visit->confirming && end_home(visit->far)->address->found.pma_asked)
            visit_confirm_lid(walk, visit);
    mad_engine_run(walk->local->engine, &walk->batch);
}

enum walk_result walk_subnet(struct model *model, const struct walk_origin *origin,
                             const struct walk_options *options, struct subnet **subnet)
{
    unsigned brief_ms = mad_engine_timeout_ms(origin->engine) / MAD_BRIEF_SHARE;
    int64_t delay_s = options->is_only_sweep ? LONGEST_DELAY_OF_ONLY_SWEEP_S : LONGEST_DELAY_S;
    struct walk walk = {
        .model = model,
        .options = options,
        .local = origin,
        .has_lid = origin->port.state >= LINK_ACTIVE && lid_is_unicast(origin->port.lid),
        .generations_before = model->generations,
        .allowance_ms = delay_s * (int64_t)SECOND_MS * MAD_SMP_WINDOW,
        .retry_allowance_ms = (int64_t)FAILED_RETRIES * brief_ms,
        .counters_allowance_ms = delay_s * (int64_t)SECOND_MS * MAD_GENERAL_WINDOW,
        .brief_ms = brief_ms,
    };

    mad_batch_init(&walk.batch);
    walk.batch.cancelled = options->cancelled;
    visit_origin(&walk, new_visit(&walk, NULL), &origin->node);
    /* Each visit may bring a sign against the adapters that are still unvisited. */
    do
        run_to_the_end(&walk);
    while (trust_queue_doubted_adapters(&walk));
    trust_other_adapters(&walk);

    wind_up(&walk);
    *subnet = claim_for_subnet(model, walk.origin && got_beyond(&walk));
    return walk.surprised ? WALK_SURPRISED : WALK_DONE;
}
