/* Keeps slow and idle clients from holding the server. libmicrohttpd's own time-out only measures
 * silence, which a byte a second defeats, and at its connection limit it turns away the newcomer.
 * The guard gives each phase a deadline, and makes room by cutting whoever has kept us waiting
 * longest. Any thread may call anything. */
#pragma once

#include "collectors/registry/table.h"

#include <stdint.h>

struct guard;
struct guarded;

enum guard_phase {
    PHASE_FIRST_REQUEST,
    PHASE_NEXT_REQUEST,
    PHASE_SENDING,
    PHASE_SENDING_LARGE, /* it may hold a whole sweep in memory, so there are fewer places */
    PHASE_WORKING,       /* the time is ours, so there is no deadline */
};

/* NULL if its thread cannot start. */
struct guard *guard_new(void);
void guard_free(struct guard *guard);

void guard_set_limits(struct guard *guard, uint64_t max_connections, uint64_t request_timeout_ms);

/* The socket must stay open until guard_leave(). When all places are taken, this pauses. */
struct guarded *guard_admit(struct guard *guard, int fd);
void guard_enter_phase(struct guarded *connection, enum guard_phase phase);
void guard_leave(struct guarded *connection);

/* Whether any connection that had been admitted by then has yet to send a request. */
bool guard_awaits_first_request(struct guard *guard, uint64_t admitted_by_ms);

/* Fills its columns in a row of http_schema. */
void guard_describe(struct guard *guard, struct row row);
