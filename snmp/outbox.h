/* The notifications that wait for the master, and their pace. It does no I/O and has no lock. */
#pragma once

#include "alerts/alert.h"
#include "snmp/ibwatch_mib.h"

enum {
    OUTBOX_GAP_MS = 50,
    OUTBOX_STORM_GAP_MS = 10000,
    /* Of each severity, so that warnings cannot crowd out what is critical. */
    OUTBOX_MOST_FIRING = 100,
    OUTBOX_MOST_RESOLVED = 3 * OUTBOX_MOST_FIRING,
};

#define OUTBOX_NEVER UINT64_MAX

struct notification {
    const struct notification_kind *kind;
    const struct table *row;
};

struct outbox *outbox_new(void);
void outbox_free(struct outbox *outbox);

/* What does not fit is counted for a storm's notification. */
void outbox_post(struct outbox *outbox, const struct alert *alert);

/* When there is something to send, or OUTBOX_NEVER. */
uint64_t outbox_due_ms(const struct outbox *outbox);

/* The next to send, if it is due; else NULL. It stays the next until outbox_confirm(). */
const struct notification *outbox_next(struct outbox *outbox, uint64_t now_ms);
void outbox_confirm(struct outbox *outbox);
