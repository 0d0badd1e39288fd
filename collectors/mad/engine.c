#include "collectors/mad/engine.h"

#include "collectors/base/mem.h"
#include "collectors/base/thread.h"

#include <errno.h>

enum {
    FLIGHTS = MAD_SMP_WINDOW + MAD_GENERAL_WINDOW,
    FLIGHT_BITS = 8, /* of a transaction ID, which thus leads straight to its flight */
    BUSY_PAUSE_MS = 10,
    MAX_BUSY_REPLIES = 5,
    MAX_REDIRECTIONS = 2,
    GRACE_MS = 50,        /* for the kernel's own notice of a time-out to come first */
    LONGEST_WAIT_MS = 50, /* so that a batch that joins later has its deadlines kept too */
    TOKEN = 1000,

    /* An SMP that has had no reply for so long is no longer in any node's buffer. */
    LONGEST_QUEUEING_MS = 25,
};

static const unsigned window_of_kind[] = {MAD_GENERAL_WINDOW, MAD_SMP_WINDOW};

struct mad_request {
    struct mad_request *next;
    struct mad_question question;
    mad_callback *callback;
    void *context;
    uint8_t payload[];
};

/* A request that holds a place in a window. */
struct flight {
    struct mad_request *request; /* NULL if the place is free */
    struct mad_target *target;
    struct mad_batch *batch;
    uint64_t node;
    uint32_t transaction;
    uint32_t answers_before; /* the target's, when the request set out */
    uint64_t set_out_ms;
    uint64_t due_ms; /* of the reply if `on_wire`, else of the next sending */
    bool on_wire;

    /* The last sending, which the transport repeats. */
    uint64_t sent_ms;
    unsigned attempt_ms;
    unsigned attempts;

    unsigned early_losses;
    unsigned busy_replies;
    unsigned redirections;
};

struct mad_engine {
    struct mad_transport *transport;
    struct mad_shared *shared;
    pthread_mutex_t lock;
    pthread_cond_t progress; /* a batch has all its answers, or the receiver has left */
    bool receiving;          /* one thread receives for all */
    atomic_bool broken;
    TAILQ_HEAD(, mad_batch) batches;
    struct flight flights[FLIGHTS]; /* those of SMPs come first */
    unsigned in_flight[2];
    uint32_t sequence;
    uint64_t now_ms;
    uint64_t next_due_ms; /* no flight is due before this */
    uint64_t max_per_second;
    uint64_t tokens;
};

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

static unsigned kind_of(const struct mad_target *target)
{
    return mad_is_smp(target->destination.class);
}

static bool target_has_room(const struct mad_target *target)
{
    unsigned window = kind_of(target) ? MAD_SMPS_PER_NODE : MAD_TARGET_WINDOW;

    return target->in_flight < (target->is_untried || target->silent ? 1 : window);
}

static void offer_target(struct mad_batch *batch, struct mad_target *target)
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

static void enqueue(struct mad_target *target, struct mad_request *request)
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
    enqueue(target, request);
    batch->unanswered++;
    offer_target(batch, target);
}

static void answer(struct mad_batch *batch, struct mad_request *request, struct mad_reply reply)
{
    reply.question = request->question;
    request->callback(batch, request->context, &reply);
    batch->unanswered--;
    free(request);
}

/* After a time-out: takes the requests that would only time out too off the target's queue. */
static struct mad_request *take_hopeless(const struct flight *flight)
{
    const struct mad_question *lost = &flight->request->question;
    struct mad_target *target = flight->target;
    struct mad_request *waiting = target->first;
    struct mad_target hopeless = {0};

    if (!lost->is_optional && target->answers != flight->answers_before)
        return NULL;
    target->silent |= !lost->is_optional;
    target->first = NULL;
    for (struct mad_request *next; waiting; waiting = next) {
        next = waiting->next;
        enqueue(lost->is_optional && waiting->question.attribute != lost->attribute ? target
                                                                                    : &hopeless,
                waiting);
    }
    return hopeless.first;
}

static void land(struct mad_engine *engine, struct flight *flight, int error, const uint8_t *mad)
{
    struct flight landed = *flight;
    struct mad_target *target = landed.target;
    struct mad_request *hopeless = error == -ETIMEDOUT ? take_hopeless(flight) : NULL;

    flight->request = NULL;
    engine->in_flight[kind_of(target)]--;
    target->in_flight--;
    answer(landed.batch, landed.request,
           (struct mad_reply){
               .error = error,
               .data = error ? NULL : mad + packet_data_offset(target->destination.class),
               .at_ms = engine->now_ms,
               .waited_ms = (unsigned)(engine->now_ms - landed.set_out_ms),
           });
    for (struct mad_request *next; hopeless; hopeless = next) {
        next = hopeless->next;
        answer(landed.batch, hopeless, (struct mad_reply){.error = error, .at_ms = engine->now_ms});
    }
    offer_target(landed.batch, target);
    if (landed.batch->unanswered == 0)
        pthread_cond_broadcast(&engine->progress);
}

static void set_due(struct mad_engine *engine, struct flight *flight, bool on_wire, uint64_t in_ms)
{
    flight->on_wire = on_wire;
    flight->due_ms = engine->now_ms + in_ms;
    engine->next_due_ms = MIN(engine->next_due_ms, flight->due_ms);
}

static void attempt(struct mad_engine *engine, struct flight *flight)
{
    const struct mad_target *target = flight->target;
    bool is_brief =
        target->is_waited_for_briefly || (target->is_untried && flight->batch->is_hurried);
    unsigned wait_ms = engine->shared->timeout_ms / (is_brief ? MAD_BRIEF_SHARE : 1);
    uint8_t mad[MAD_SIZE];

    if (engine->broken) {
        land(engine, flight, -ENODEV, NULL);
        return;
    }
    if (flight->batch->cancelled && *flight->batch->cancelled) {
        land(engine, flight, -ECANCELED, NULL);
        return;
    }
    if (engine->tokens < TOKEN) {
        set_due(engine, flight, false, 1);
        return;
    }
    engine->tokens -= TOKEN;

    /* A new ID for each sending: the kernel refuses one that it still waits for. */
    flight->transaction = ++engine->sequence << FLIGHT_BITS | (uint32_t)(flight - engine->flights);
    packet_build(mad, &target->destination, &flight->request->question, flight->transaction,
                 engine->shared->m_key);

    flight->sent_ms = engine->now_ms;
    flight->attempts = target->silent || flight->request->question.is_sent_once ? 1 : MAD_ATTEMPTS;
    flight->attempt_ms = (wait_ms + flight->attempts - 1) / flight->attempts;

    int err = engine->transport->send(engine->transport, &target->destination.address, mad,
                                      flight->attempt_ms, flight->attempts);
    if (err == -EIO || err == -ENODEV)
        engine->broken = true;
    if (err) {
        land(engine, flight, engine->broken ? -ENODEV : err, NULL);
        return;
    }
    engine->shared->counts[MAD_SENT]++;
    set_due(engine, flight, true, flight->attempt_ms * flight->attempts + GRACE_MS);
}

/* The kernel does not say how often it has sent a request again, but the time does. Returns that
 * number. */
static unsigned count_repeats(struct mad_engine *engine, const struct flight *flight)
{
    unsigned repeats = (unsigned)MIN((engine->now_ms - flight->sent_ms) / flight->attempt_ms,
                                     flight->attempts - 1);

    engine->shared->counts[MAD_SENT] += repeats;
    engine->shared->counts[MAD_TIMEOUTS] += repeats;
    return repeats;
}

/* A transport that reports a loss at once has repeated nothing, so the attempts are made here. */
static void time_out(struct mad_engine *engine, struct flight *flight)
{
    engine->shared->counts[MAD_TIMEOUTS]++;
    if (count_repeats(engine, flight) == 0 && ++flight->early_losses < flight->attempts)
        attempt(engine, flight);
    else
        land(engine, flight, -ETIMEDOUT, NULL);
}

static void take_reply(struct mad_engine *engine, struct flight *flight, const uint8_t *mad,
                       size_t length)
{
    struct mad_target *target = flight->target;
    int err = packet_check_reply(mad, length, &target->destination, &flight->request->question);

    count_repeats(engine, flight);
    target->answers++;
    target->is_untried = target->silent = target->is_waited_for_briefly = false;
    if (err == -EBUSY) {
        engine->shared->counts[MAD_BUSY]++;
        if (++flight->busy_replies < MAX_BUSY_REPLIES) {
            set_due(engine, flight, false, (uint64_t)BUSY_PAUSE_MS << (flight->busy_replies - 1));
            return;
        }
    } else if (err == -EREMOTE && target->destination.class == CLASS_PERFORMANCE &&
               flight->redirections++ < MAX_REDIRECTIONS &&
               packet_redirection(mad, &target->destination.address)) {
        attempt(engine, flight);
        return;
    } else if (err && err != -ENOENT) {
        engine->shared->counts[MAD_REFUSED]++;
    }
    land(engine, flight, err, mad);
}

static void take_off(struct mad_engine *engine, struct mad_batch *batch, struct mad_target *target)
{
    struct flight *flight = &engine->flights[kind_of(target) ? 0 : MAD_SMP_WINDOW];

    while (flight->request)
        flight++;
    *flight = (struct flight){
        .request = target->first,
        .target = target,
        .batch = batch,
        .node = target->node,
        .answers_before = target->answers,
        .set_out_ms = engine->now_ms,
    };
    target->first = flight->request->next;
    target->in_flight++;
    engine->in_flight[kind_of(target)]++;
    offer_target(batch, target);
    attempt(engine, flight);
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
                take_off(engine, batch, target);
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

static void serve_due_flights(struct mad_engine *engine)
{
    if (engine->now_ms < engine->next_due_ms && !engine->broken)
        return;
    engine->next_due_ms = UINT64_MAX;
    for (struct flight *flight = engine->flights; flight < engine->flights + FLIGHTS; flight++) {
        if (!flight->request)
            continue;
        if (flight->due_ms > engine->now_ms && !engine->broken)
            engine->next_due_ms = MIN(engine->next_due_ms, flight->due_ms);
        else if (flight->on_wire && !engine->broken)
            time_out(engine, flight);
        else
            attempt(engine, flight);
    }
}

static struct flight *find_flight(struct mad_engine *engine, const uint8_t *mad)
{
    uint32_t transaction = packet_transaction(mad);
    uint32_t place = transaction & ((1U << FLIGHT_BITS) - 1);

    if (place >= FLIGHTS)
        return NULL;

    struct flight *flight = &engine->flights[place];
    return flight->request && flight->on_wire && flight->transaction == transaction ? flight : NULL;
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

    /* A late or repeated reply finds no flight, and is dropped. */
    bool has_header = length == -ETIMEDOUT || length >= MAD_HEADER_SIZE;
    struct flight *flight = has_header ? find_flight(engine, mad) : NULL;
    if (flight && length == -ETIMEDOUT)
        time_out(engine, flight);
    else if (flight)
        take_reply(engine, flight, mad, (size_t)length);
    else if (length < 0 && length != -EAGAIN && length != -ETIMEDOUT)
        engine->broken = true;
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
        serve_due_flights(engine);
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
