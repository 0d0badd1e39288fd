/* What `accept` changes, in words for the operator and as places for the journal. */
#pragma once

#include "collectors/baseline/acceptance.h"
#include "exporter/commands/support/survey.h"

struct change_list {
    struct view *view; /* from before the changes */
    bool is_dry_run;
    struct buf lines;
    size_t count;
    struct buf first_few; /* for the journal's sentence */
    json_t *places;
};

/* Leaves out a step that changes no verdict. */
void change_list_add(struct change_list *list, enum acceptance_step step,
                     const struct accepted_place *place);

/* With a view from after the changes: the host's faults that a setting keeps up. */
void change_list_add_overruled(struct change_list *list, const struct acceptance *acceptance);

/* The operation that journals the changes. */
struct operation change_list_operation(struct change_list *list, const struct names *targets);

void change_list_fini(struct change_list *list);
