/* Inside the engine, for engine.c and flights.c. */
#pragma once

#include "collectors/mad/engine.h"

#include <pthread.h>

enum {
    FLIGHTS = MAD_SMP_WINDOW + MAD_GENERAL_WINDOW,
    TOKEN = 1000, /* what one sending costs */
};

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

/* 1 for SMPs, which have a window of their own, and else 0. */
static inline unsigned kind_of(const struct mad_target *target)
{
    return mad_is_smp(target->destination.class);
}

/* engine.c */
void target_enqueue(struct mad_target *target, struct mad_request *request);
void target_offer(struct mad_batch *batch, struct mad_target *target); /* if it can send */

/* flights.c, all with the lock held. `length` is what the transport's receive() returned. */
void flight_take_off(struct mad_engine *engine, struct mad_batch *batch, struct mad_target *target);
void flights_serve_due(struct mad_engine *engine);
void flights_take_packet(struct mad_engine *engine, const uint8_t *mad, int length);
