#include "collectors/readers/round.h"

#include "collectors/base/mem.h"

#include <errno.h>

/* A node that has never answered may want a key, and then reports each question as a violation. */
#define FIRST_REST_OF_STRANGER_MS (10 * MINUTE_MS)
#define FIRST_REST_MS MINUTE_MS
#define LONGEST_REST_MS HOUR_MS
#define REFUSAL_KEPT_MS (6 * HOUR_MS)

enum { MOST_BUSY_STEPS = 3 }; /* in a row; the engine has repeated each question already */

/* A place in the window. It takes one node at a time through its visits. */
struct slot {
    struct round *round;
    struct reader_node *node;
    struct mad_target target;
};

struct round {
    struct roster *roster;
    const struct round_order *order;
    struct mad_engine *engine;
    uint64_t ends_ms;
    size_t nodes_left;
    bool has_visited;
    struct slot slots[ROUND_WINDOW];
};

static uint64_t time_now(const struct round *round)
{
    struct mad_transport *transport = mad_engine_transport(round->engine);

    return transport->now_ms(transport);
}

/* The node itself comes first, as the readers of its ports need to know what it is. */
static struct reader_site *most_urgent(const struct reader_node *node, uint64_t *due_ms)
{
    struct reader_site *urgent = node_site(node, 0);

    for (size_t i = 0; i < node->port_count; i++)
        if (node->ports[i].is_wanted && node->ports[i].due_ms < urgent->due_ms)
            urgent = &node->ports[i];
    *due_ms = urgent->due_ms;
    return node->self.has_had_visit ? urgent : node_site(node, 0);
}

static bool is_in_reach(const struct reader_node *node)
{
    return node->engine && (node->lid || node->has_path);
}

static void begin_reader(struct site_visit *visit, unsigned index)
{
    visit->reader = index;
    visit->step = NULL;
    visit->turn = 0;
}

static bool begin_visit(struct round *round, struct reader_node *node, uint64_t now_ms)
{
    uint64_t due_ms;
    struct reader_site *site = most_urgent(node, &due_ms);

    if (due_ms > round->order->due_by_ms)
        return false;
    if (now_ms >= node->forgives_at_ms) {
        node->forgives_at_ms = now_ms + REFUSAL_KEPT_MS;
        node->refused = node->lost = 0;
        for (size_t i = 0; i <= node->port_count; i++)
            node_site(node, i)->refused = node_site(node, i)->lost = 0;
    }
    node->visit = mem_alloc(1, sizeof(*node->visit));
    node->visit->site = site;
    node->visit->is_routine = site->routine_ms <= round->order->due_by_ms;
    return true;
}

static void end_visit(struct round *round, struct reader_node *node, uint64_t now_ms)
{
    struct reader_site *site = node->visit->site;
    /* A little early, so that a late visit is still within the interval. */
    uint64_t interval_ms = round->roster->interval_ms / 20 * 19;
    uint64_t from_ms = MAX(now_ms, round->order->due_by_ms) + 1;
    uint64_t to_phase_ms =
        (site_phase_ms(site, interval_ms) + interval_ms - from_ms % interval_ms) % interval_ms;

    site->due_ms = site->routine_ms = from_ms + to_phase_ms;
    site->has_had_visit = site->is_done = true;
    free(node->visit);
    node->visit = NULL;
    round->has_visited = true;
}

static bool enter_reader(struct site_visit *visit, const struct reader_group *group)
{
    const struct reader *reader = group->readers[visit->reader];
    struct reader_site *site = visit->site;

    if ((reader->scope == READS_PORTS) != (site->port > 0) ||
        (reader->wants && !reader->wants(site)))
        return false;
    visit->state = site_enter(site, visit->reader);
    visit->step = reader->steps;
    return true;
}

/* Goes on to the next step that has a question. False at the end of the visit. */
static bool find_request(struct site_visit *visit, const struct reader_group *group,
                         struct reader_request *request)
{
    for (; visit->reader < group->reader_count; begin_reader(visit, visit->reader + 1)) {
        if (!visit->step && !enter_reader(visit, group))
            continue;
        for (; visit->step->ask; visit->step++, visit->turn = 0) {
            *request = (struct reader_request){0};
            if ((visit->turn == 0 || visit->step->repeats) &&
                !site_refuses(visit->site, visit->step->kind) && visit->step->ask(visit, request))
                return true;
        }
    }
    return false;
}

static void on_reply(struct mad_batch *batch, void *context, const struct mad_reply *reply);

/* Sends the next question that the slot's node is due for. False if there is none. */
static bool ask_node(struct mad_batch *batch, struct slot *slot, uint64_t now_ms)
{
    struct round *round = slot->round;
    struct reader_node *node = slot->node;
    struct reader_request request;

    if (!node || node->engine != round->engine || !is_in_reach(node) ||
        now_ms < node->rests_until_ms)
        return false;
    while (node->visit || begin_visit(round, node, now_ms)) {
        node->visit->now_ms = now_ms;
        if (!find_request(node->visit, round->roster->group, &request)) {
            end_visit(round, node, now_ms);
            continue;
        }
        slot->target.destination = request.class == CLASS_DIRECTED
                                       ? mad_by_path(&node->path)
                                       : mad_by_lid(request.class, node->lid);
        slot->target.node = node->info.guid;
        /* A command has no sweep to leave the window to. */
        request.question.priority =
            round->roster->is_for_command ? PRIORITY_SWEEP : PRIORITY_BACKGROUND;
        request.question.is_sent_once = !node->visit->step->is_light;
        request.question.is_optional |= node->visit->step->is_optional;
        slot->target.is_waited_for_briefly = node->visit->step->is_optional;
        mad_batch_ask(batch, &slot->target, request.question, on_reply, slot);
        return true;
    }
    return false;
}

static void keep_busy(struct mad_batch *batch, struct slot *slot, uint64_t now_ms)
{
    struct round *round = slot->round;
    struct roster *roster = round->roster;

    if (now_ms >= round->ends_ms || (round->order->cancelled && *round->order->cancelled))
        return;
    while (!ask_node(batch, slot, now_ms) && round->nodes_left > 0) {
        round->nodes_left--;
        roster->next_node = (roster->next_node + 1) % roster->node_count;
        slot->node = roster->nodes[roster->next_node];
    }
}

/* A time-out is no refusal, unless the node answers other questions and has twice ignored this. */
static void note_silence(struct site_visit *visit, uint32_t kind, uint64_t now_ms)
{
    struct reader_site *site = visit->site;
    struct reader_node *node = site->node;
    uint64_t first_ms =
        node->answered ? MIN(FIRST_REST_MS, node->roster->interval_ms) : FIRST_REST_OF_STRANGER_MS;

    if (!node->rest_ms)
        node->refused |= node->lost & kind & ~node->answered;
    if (!node->rest_ms && !visit->step->repeats) {
        site->refused |= site->lost & kind;
        site->lost |= kind;
    }
    node->lost |= kind;
    node->rest_ms = MIN(MAX(2 * node->rest_ms, first_ms), LONGEST_REST_MS);
    node->rests_until_ms = now_ms + node->rest_ms;
}

/* Returns whether the visit can go on. */
static bool take_reply(struct site_visit *visit, const struct mad_reply *reply)
{
    struct reader_site *site = visit->site;
    struct reader_node *node = site->node;
    uint32_t kind = (uint32_t)BIT(visit->step->kind);
    const uint8_t *data = reply->error ? NULL : node->roster->group->open_reply(reply);

    if (reply->error == -ETIMEDOUT && visit->step->is_optional) {
        node->refused |= node->lost & kind & ~node->answered;
        node->lost |= kind;
        visit->turn++;
        return true;
    }
    /* After its rest, a node that was answering gets the next question and not the first again,
     * or one sensor that hangs would hide all that comes after it. */
    if (reply->error == -ETIMEDOUT) {
        bool was_answering = node->answered && !node->rest_ms;

        note_silence(visit, kind, reply->at_ms);
        visit->turn++;
        return was_answering;
    }
    if (reply->error == -ENODEV || reply->error == -ECANCELED)
        return false;
    node->rest_ms = 0;
    site->lost &= ~kind;
    if (reply->error == -EBUSY) {
        visit->step++;
        visit->turn = 0;
        return ++visit->busy_steps < MOST_BUSY_STEPS;
    }
    visit->busy_steps = 0;
    if (reply->error == -EOPNOTSUPP)
        node->refused |= kind;
    /* A step that repeats tries several indexes, so a bad one says nothing of the rest. */
    if (reply->error == -EINVAL && !visit->step->repeats)
        site->refused |= kind;
    if (data) {
        node->answered |= kind;
        visit->now_ms = reply->at_ms;
        visit->step->take(visit, data);
    }
    visit->turn++;
    return true;
}

static void on_reply(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct slot *slot = context;
    struct round *round = slot->round;

    pthread_mutex_lock(&round->roster->lock);
    round->has_visited = true;
    if (!take_reply(slot->node->visit, reply))
        end_visit(round, slot->node, reply->at_ms);
    keep_busy(batch, slot, reply->at_ms);
    pthread_mutex_unlock(&round->roster->lock);
}

static void run_on_engine(struct round *round)
{
    uint64_t now_ms = time_now(round);
    struct mad_batch batch;

    round->ends_ms = round->order->limit_ms ? now_ms + round->order->limit_ms : UINT64_MAX;
    round->nodes_left = round->roster->node_count;
    mad_batch_init(&batch);
    pthread_mutex_lock(&round->roster->lock);
    for (struct slot *slot = round->slots; slot < round->slots + ROUND_WINDOW; slot++) {
        *slot = (struct slot){.round = round};
        keep_busy(&batch, slot, now_ms);
    }
    pthread_mutex_unlock(&round->roster->lock);
    mad_engine_run(round->engine, &batch);
}

bool round_run(struct roster *roster, const struct round_order *order)
{
    struct round round = {.roster = roster, .order = order};

    for (size_t i = 0; i < roster->engine_count; i++) {
        round.engine = roster->engines[i];
        run_on_engine(&round);
    }
    return round.has_visited;
}

bool round_finish(struct roster *roster, uint64_t now_ms)
{
    for (size_t i = 0; i < roster->node_count; i++) {
        const struct reader_node *node = roster->nodes[i];

        if (!is_in_reach(node) || now_ms < node->rests_until_ms)
            continue;
        for (size_t j = 0; j <= node->port_count; j++)
            if (node_site(node, j)->is_wanted && !node_site(node, j)->is_done)
                return false;
    }
    for (size_t i = 0; i < roster->node_count; i++)
        for (size_t j = 0; j <= roster->nodes[i]->port_count; j++)
            node_site(roster->nodes[i], j)->is_done = false;
    return true;
}

uint64_t round_next_due_ms(const struct roster *roster)
{
    uint64_t next_ms = UINT64_MAX;

    for (size_t i = 0; i < roster->node_count; i++) {
        const struct reader_node *node = roster->nodes[i];
        uint64_t due_ms;

        most_urgent(node, &due_ms);
        if (is_in_reach(node))
            next_ms = MIN(next_ms, MAX(due_ms, node->rests_until_ms));
    }
    return next_ms;
}

void round_hurry(struct roster *roster, struct site_filter filter, uint64_t now_ms)
{
    roster->is_for_command = true;
    for (size_t i = 0; i < roster->node_count; i++) {
        for (size_t j = 0; j <= roster->nodes[i]->port_count; j++) {
            struct reader_site *site = node_site(roster->nodes[i], j);

            site->due_ms = site->routine_ms =
                !filter.takes || filter.takes(filter.context, site) ? now_ms : UINT64_MAX;
        }
    }
}
