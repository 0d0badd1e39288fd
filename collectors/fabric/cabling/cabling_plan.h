/* A cabling plan: which ports are to be joined, by the names of their nodes. docs/plans.md gives
 * the format. */
#pragma once

#include "collectors/base/error.h"
#include "collectors/base/link.h"

enum {
    PLAN_FILE_LIMIT = 128 * 1024 * 1024,
    PLAN_CABLE_LIMIT = 500000,
    PLAN_NAME_LIMIT = 255,
};

struct planned_name {
    char *text; /* as the plan first has it */
    char *key;  /* for directory_find() */
    uint32_t cable_count;
};

struct planned_cable {
    struct planned_end {
        uint32_t name; /* an index of `names` */
        uint8_t port;
    } ends[2];
    struct link_mode rate; /* stands for any mode that is as fast; unknown if the plan has none */
    unsigned line;
};

struct cabling_plan {
    struct planned_name *names;
    size_t name_count;
    struct planned_cable *cables; /* at least one, and each once */
    size_t cable_count;
    uint32_t hash; /* of the cables alone, whatever their order and direction; never 0 */
};

MUST_CHECK int cabling_plan_load(const char *path, struct cabling_plan **plan, struct error *error);

/* The same for a file that file_read_text() has read. */
MUST_CHECK int cabling_plan_parse(const char *path, const char *text, struct cabling_plan **plan,
                                  struct error *error);
void cabling_plan_free(struct cabling_plan *plan);
