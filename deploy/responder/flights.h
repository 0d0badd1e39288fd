/* The requests that have been sent and whose replies the program has not yet taken.
 * The caller makes sure that only one thread at a time is in here. */
#pragma once

#include "reply.h"

#include <infiniband/umad.h>

/* A request may be of two kinds. Without a model, it can only be a vendor's. */
enum kind { KIND_VENDOR = 1, KIND_SMP = 2, KIND_PMA = 4 };

struct flight {
    int fd;
    int agent;
    unsigned kinds;
    unsigned awaited; /* the queries that ibsim has yet to answer */
    uint64_t due_ns;  /* of the reply, or else of the time-out */
    uint64_t guid;    /* zero until the node is known */
    uint64_t sent_at; /* in a count of all starts and ends */
    unsigned vendor_crowd;
    unsigned smp_crowd;

    uint64_t attempt_ns;
    int timeout_ms;     /* for each attempt */
    int retries;        /* that are left */
    unsigned next_port; /* of a state table */
    bool is_used;
    uint8_t narrow_errors[64];

    ib_mad_addr_t destination;
    ib_mad_addr_t source;
    uint8_t request[MAD_BYTES];
    struct reply reply;
};

/* Returns NULL if there are too many. */
struct flight *flight_start(int fd, int agent, unsigned kinds);
void flight_end(struct flight *flight);
void flights_abandon(int fd);

unsigned flight_number(const struct flight *flight);
struct flight *flight_by_number(unsigned number);

/* The flight that is due first, or NULL. */
struct flight *flight_next_due(int fd);
bool flights_await_simulator(int fd);

/* How many vendor requests or SMPs were in flight once this one was sent: in all, and to its node.
 */
unsigned flight_crowd(const struct flight *flight, enum kind kind);
unsigned flight_crowd_at_node(const struct flight *flight, enum kind kind);
