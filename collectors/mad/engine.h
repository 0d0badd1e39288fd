/* Sends many MADs at once through one port, without flooding anything.
 *
 * A caller queues requests in a batch and runs it; each reply goes to a callback, which may queue
 * more. Several threads may run batches on one engine at the same time and share its limits. A
 * callback can come on any of those threads, but only while its own batch is being run. */
#pragma once

#include "collectors/mad/packet.h"
#include "collectors/schema/agent.h"

#include <stdatomic.h>
#include <sys/queue.h>

enum {
    /* SMPs have no flow control, and crowd out the subnet manager's: these are OpenSM's limits. */
    MAD_SMP_WINDOW = 4,
    MAD_SMPS_PER_NODE = 2,

    MAD_GENERAL_WINDOW = 64,
    MAD_TARGET_WINDOW = 4,
    MAD_ATTEMPTS = 3,
    MAD_USUAL_TIMEOUT_MS = 1000,
    MAD_BRIEF_SHARE = 5, /* a brief wait is this part of the time-out */
    MAD_MAX_PER_SECOND = 200000,
};

struct mad_engine;
struct mad_request;

/* What all engines have in common. */
struct mad_shared {
    atomic_uint_fast64_t counts[MAD_COLUMNS];
    atomic_uint_fast64_t m_key;
    atomic_uint timeout_ms; /* for a reply, over all attempts */
};

/* One SMA or PMA. The caller keeps it from run to run, since the engine notes in it where
 * the target redirects to and whether it has gone silent. Zero all but the first two. */
struct mad_target {
    struct mad_destination destination;
    uint64_t node; /* the GUID of an SMA's node; with 0, its SMPs count against every node */

    /* Any reply ends each of these three. */
    bool is_untried; /* it gets one request at a time; if that fails, so do all that wait for it */
    bool silent;     /* likewise, and only one attempt */
    bool is_waited_for_briefly;

    /* The engine's. */
    bool ready;
    uint16_t in_flight;
    uint32_t answers;
    struct mad_request *first;
    struct mad_request *last;
    STAILQ_ENTRY(mad_target) link;
};

struct mad_reply {
    struct mad_question question;
    int error;           /* -ETIMEDOUT, -ENODEV if our port is gone, or as packet_check_reply() */
    const uint8_t *data; /* the attribute, if there is no error; valid during the callback */
    uint64_t at_ms;      /* on the transport's clock */
    unsigned waited_ms;  /* for which the request held a place in its window */
};

struct mad_batch;

typedef void mad_callback(struct mad_batch *batch, void *context, const struct mad_reply *reply);

struct mad_batch {
    STAILQ_HEAD(, mad_target) ready[PRIORITY_COUNT][2]; /* the second is for SMPs */
    size_t unanswered;
    const atomic_bool *cancelled; /* optional: once true, what has not been sent gets -ECANCELED */
    bool is_hurried;              /* every untried target is waited for briefly */
    TAILQ_ENTRY(mad_batch) link;
};

/* Takes over the transport. */
struct mad_engine *mad_engine_new(struct mad_transport *transport, unsigned max_per_second,
                                  struct mad_shared *shared);
void mad_engine_free(struct mad_engine *engine);

struct mad_transport *mad_engine_transport(const struct mad_engine *engine);

unsigned mad_engine_timeout_ms(const struct mad_engine *engine);

/* Whether the port has gone away; every request then fails at once. */
bool mad_engine_is_broken(const struct mad_engine *engine);

void mad_batch_init(struct mad_batch *batch);

/* A target belongs to one batch at a time, and must stay where it is until the run has ended. Its
 * requests leave in the order in which they were asked. The payload is copied. */
void mad_batch_ask(struct mad_batch *batch, struct mad_target *target, struct mad_question question,
                   mad_callback *callback, void *context);

/* Returns when every request has had its callback. */
void mad_engine_run(struct mad_engine *engine, struct mad_batch *batch);
