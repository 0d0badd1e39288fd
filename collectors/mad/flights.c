/* A request from its first sending to its callback: repeats, time-outs, busy nodes, redirections.
 */
#include "collectors/mad/engine_state.h"

#include <errno.h>
#include <stdlib.h>

enum {
    FLIGHT_BITS = 8, /* of a transaction ID, which thus leads straight to its flight */
    BUSY_PAUSE_MS = 10,
    MAX_BUSY_REPLIES = 5,
    MAX_REDIRECTIONS = 2,
    GRACE_MS = 50, /* for the kernel's own notice of a time-out to come first */
};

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
        target_enqueue(lost->is_optional && waiting->question.attribute != lost->attribute
                           ? target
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
    target_offer(landed.batch, target);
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

void flight_take_off(struct mad_engine *engine, struct mad_batch *batch, struct mad_target *target)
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
    target_offer(batch, target);
    attempt(engine, flight);
}

void flights_serve_due(struct mad_engine *engine)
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

void flights_take_packet(struct mad_engine *engine, const uint8_t *mad, int length)
{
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
