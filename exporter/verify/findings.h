/* What comparing a fabric with a plan has found, and the verdict on it. */
#pragma once

#include "collectors/base/buf.h"

#include <jansson.h>
#include <stdbool.h>

/* The exit codes. */
enum plan_verdict { PLAN_OK, PLAN_WARNING, PLAN_CRITICAL, PLAN_UNKNOWN };

/* The last two are no faults, but say why a cable could not be checked. */
enum problem {
    PROBLEM_MISSING,
    PROBLEM_MISCABLED,
    PROBLEM_EXTRA,
    PROBLEM_SLOW,
    PROBLEM_ERRORS,
    PROBLEM_AMBIGUOUS,
    PROBLEM_UNCHECKED,
    PROBLEM_COUNT
};

struct finding {
    enum problem problem;
    char *node;
    uint64_t guid; /* 0 if the node was not found */
    unsigned port;
    bool is_on_host; /* which sorts after the switches */
    char *expected;
    char *found;
};

/* Zeroed is empty. */
struct findings {
    struct finding *items;
    size_t count;
    size_t capacity;
    size_t planned; /* cables */
    size_t correct; /* of those: checked in full, with nothing found */
    char *unknown;  /* why the comparison as a whole proves nothing; or NULL */
};

/* Takes over the finding's texts. */
void findings_add(struct findings *findings, struct finding finding);

/* By switch and port. */
void findings_sort(struct findings *findings);
void findings_fini(struct findings *findings);

enum plan_verdict findings_verdict(const struct findings *findings);

void findings_put_table(const struct findings *findings, struct buf *out);
void findings_put_csv(const struct findings *findings, struct buf *out);
void findings_put_json(const struct findings *findings, struct buf *out);
