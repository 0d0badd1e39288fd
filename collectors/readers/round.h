/* Visits the sites of a roster that are due, without burdening any node. */
#pragma once

#include "collectors/readers/roster.h"

enum { ROUND_WINDOW = 16 }; /* questions in flight, each to another node */

struct round_order {
    uint64_t due_by_ms; /* the sites that are due by then get one visit */
    uint64_t limit_ms;  /* after this long on one local port, visits pause; 0 is no limit */
    const atomic_bool *cancelled; /* optional */
};

/* Returns whether any site was visited. */
bool round_run(struct roster *roster, const struct round_order *order);

/* If every site that can be visited has had its visit, begins the next round and returns true. */
bool round_finish(struct roster *roster, uint64_t now_ms);

/* UINT64_MAX if no site can be visited. */
uint64_t round_next_due_ms(const struct roster *roster);

struct site_filter {
    bool (*takes)(void *context, const struct reader_site *site); /* NULL takes every site */
    void *context;
};

/* For a command: makes those sites due now, and the others never. */
void round_hurry(struct roster *roster, struct site_filter filter, uint64_t now_ms);
