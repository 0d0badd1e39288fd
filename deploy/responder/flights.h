/* The vendor requests that have been sent and whose replies the program has not yet taken.
 * The caller makes sure that only one thread at a time is in here. */
#pragma once

#include "reply.h"

#include <infiniband/umad.h>

struct flight {
    bool is_used;
    bool is_answered;
    int fd;
    int agent;
    unsigned crowd;   /* how many were in flight once this one was sent */
    uint64_t sent_at; /* in a count of all starts and ends */
    uint64_t guid;    /* zero until ibsim has found the node */
    uint64_t due_ms;
    ib_mad_addr_t source;
    uint8_t request[MAD_BYTES];
    struct reply reply;
};

/* Returns NULL if there are too many. */
struct flight *flight_start(int fd, int agent);
void flight_end(struct flight *flight);
void flights_abandon(int fd);

unsigned flight_number(const struct flight *flight);
struct flight *flight_by_number(unsigned number);

/* The answered flight that is due first, or NULL. */
struct flight *flight_next_due(int fd);

/* How many were in flight to its node once this one was sent. */
unsigned flight_crowd_at_node(const struct flight *flight);
