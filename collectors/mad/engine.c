/* The queues, and whose turn it is. flights.c has what becomes of a request that has set out. */
#include "collectors/mad/engine.h"

#include "collectors/base/mem.h"
#include "collectors/base/thread.h"
#include "collectors/mad/engine_state.h"

enum {
    LONGEST_WAIT_MS = 50, /* so that a batch that joins later has its deadlines kept too */

    /* An SMP that has had no reply for so long is no longer in any node's buffer. */
    LONGEST_QUEUEING_MS = 25,
};

static const unsigned window_of_kind[] = {MAD_GENERAL_WINDOW, MAD_SMP_WINDOW};

struct mad_engine *mad_engine_new(struct mad_transport *transport, unsigned max_per_second,
                                  struct mad_shared *shared)
{
    struct mad_engine *engine = mem_alloc(1, sizeof(*engine));

    engine->transport = transport;
    engine->shared = shared;
    engine->max_per_second = max_per_second;
    engine->tokens = TOKEN;
    engine->next_due_ms = UINT64_MAX;
    pthread_mutex_init(&engine->lock, NULL);
    thread_cond_init(&engine->progress);
    TAILQ_INIT(&engine->batches);
    return engine;
}

void mad_engine_free(struct mad_engine *engine)
{
    if (!engine)
        return;
    engine->transport->close(engine->transport);
    pthread_cond_destroy(&engine->progress);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

struct mad_transport *mad_engine_transport(const struct mad_engine *engine)
{
    return engine->transport;
}

unsigned mad_engine_timeout_ms(const struct mad_engine *engine)
{
    return engine->shared->timeout_ms;
}

bool mad_engine_is_broken(const struct mad_engine *engine)
{
    return engine->broken;
}

static bool target_has_room(const struct mad_target *target)
{
    unsigned window = kind_of(target) ? MAD_SMPS_PER_NODE : MAD_TARGET_WINDOW;

    return target->in_flight < (target->is_untried || target->silent ? 1 : window);
}

void target_offer(struct mad_batch *batch, struct mad_target *target)
{
    if (target->ready || !target->first || !target_has_room(target))
        return;
    target->ready = true;
    STAILQ_INSERT_TAIL(&batch->ready[target->first->question.priority][kind_of(target)], target,
                       link);
}

void mad_batch_init(struct mad_batch *batch)
{
    *batch = (struct mad_batch){0};
    for (enum mad_priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        STAILQ_INIT(&batch->ready[priority][0]);
        STAILQ_INIT(&batch->ready[priority][1]);
    }
}

void target_enqueue(struct mad_target *target, struct mad_request *request)
{
    request->next = NULL;
    *(target->first ? &target->last->next : &target->first) = request;
    target->last = request;
}

void mad_batch_ask(struct mad_batch *batch, struct mad_target *target, struct mad_question question,
                   mad_callback *callback, void *context)
{
    struct mad_request *request = mem_alloc(1, sizeof(*request) + question.payload_length);

    *request = (struct mad_request){NULL, question, callback, context};
    if (question.payload_length)
        request->question.payload =
            memcpy(request->payload, question.payload, question.payload_length);
    target_enqueue(target, request);
    batch->unanswered++;
    target_offer(batch, target);
}

/* The SMPs that may be at a node: its own, and those that have just left for unknown nodes. */
static unsigned count_smps_at(struct mad_engine *engine, uint64_t node)
{
    unsigned count = 0;

    for (const struct flight *smp = engine->flights; smp < engine->flights + MAD_SMP_WINDOW;
         smp++) {
        uint64_t gone_ms = smp->set_out_ms + LONGEST_QUEUEING_MS;

        if (!smp->request || (smp->node && smp->node != node))
            continue;
        if (!smp->node && gone_ms > engine->now_ms)
            engine->next_due_ms = MIN(engine->next_due_ms, gone_ms);
        count += smp->node || gone_ms > engine->now_ms;
    }
    return count;
}

/* Several targets can lead to one node, and a target whose node is unknown can lead to any. */
static bool node_has_room(struct mad_engine *engine, uint64_t node)
{
    for (unsigned i = 0; !node && i < MAD_SMP_WINDOW; i++)
        if (engine->flights[i].request &&
            count_smps_at(engine, engine->flights[i].node) >= MAD_SMPS_PER_NODE)
            return false;
    return count_smps_at(engine, node) < MAD_SMPS_PER_NODE;
}

static struct mad_target *first_with_room(struct mad_engine *engine, struct mad_batch *batch,
                                          enum mad_priority priority, unsigned kind)
{
    struct mad_target *target;

    STAILQ_FOREACH(target, &batch->ready[priority][kind], link)
        if (!kind || node_has_room(engine, target->node))
            return target;
    return NULL;
}

/* Starts the most urgent request of a kind, if there is one and room for it. */
static bool launch_one(struct mad_engine *engine, unsigned kind)
{
    struct mad_batch *batch;

    if (engine->in_flight[kind] >= window_of_kind[kind] ||
        (kind && count_smps_at(engine, 0) >= MAD_SMPS_PER_NODE))
        return false;
    for (enum mad_priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        /* A slow SMP in the background must leave the small window to the sweep. */
        if (priority == PRIORITY_BACKGROUND && kind && engine->in_flight[kind] > 0)
            break;
        TAILQ_FOREACH(batch, &engine->batches, link) {
            struct mad_target *target = first_with_room(engine, batch, priority, kind);

            if (!target)
                continue;
            STAILQ_REMOVE(&batch->ready[priority][kind], target, mad_target, link);
            target->ready = false;
            if (target->first && target_has_room(target))
                flight_take_off(engine, batch, target);
            return true;
        }
    }
    return false;
}

static void advance_time(struct mad_engine *engine)
{
    uint64_t now_ms = engine->transport->now_ms(engine->transport);
    uint64_t burst = MAX(engine->max_per_second * 10, TOKEN);
    uint64_t elapsed_ms = MIN(now_ms - engine->now_ms, TOKEN);

    engine->tokens = MIN(engine->tokens + elapsed_ms * engine->max_per_second, burst);
    engine->now_ms = now_ms;
}

static void receive(struct mad_engine *engine)
{
    uint64_t wait_ms = engine->next_due_ms - MIN(engine->now_ms, engine->next_due_ms);
    uint8_t mad[MAD_SIZE];

    engine->receiving = true;
    pthread_mutex_unlock(&engine->lock);
    int length =
        engine->transport->receive(engine->transport, mad, (unsigned)MIN(wait_ms, LONGEST_WAIT_MS));
    pthread_mutex_lock(&engine->lock);
    engine->receiving = false;
    advance_time(engine);

    flights_take_packet(engine, mad, length);
}

/* Targets whose requests were all abandoned may still be on a list. */
static void forget_targets(struct mad_batch *batch)
{
    struct mad_target *target;

    for (enum mad_priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        for (size_t kind = 0; kind < COUNT_OF(window_of_kind); kind++) {
            STAILQ_FOREACH(target, &batch->ready[priority][kind], link)
                target->ready = false;
            STAILQ_INIT(&batch->ready[priority][kind]);
        }
    }
}

void mad_engine_run(struct mad_engine *engine, struct mad_batch *batch)
{
    pthread_mutex_lock(&engine->lock);
    TAILQ_INSERT_TAIL(&engine->batches, batch, link);
    advance_time(engine);
    for (;;) {
        flights_serve_due(engine);
        while (launch_one(engine, 1) || launch_one(engine, 0))
            continue;
        if (batch->unanswered == 0)
            break;
        if (engine->receiving)
            pthread_cond_wait(&engine->progress, &engine->lock);
        else
            receive(engine);
    }
    TAILQ_REMOVE(&engine->batches, batch, link);
    forget_targets(batch);
    pthread_cond_broadcast(&engine->progress);
    pthread_mutex_unlock(&engine->lock);
}
