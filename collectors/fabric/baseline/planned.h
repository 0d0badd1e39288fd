/* A cabling plan as the declared baseline.
 *
 * The baseline holds GUIDs, and a plan has only names. So a cable is declared as soon as each of
 * its names fits exactly one node that is or was seen, and is counted as unmatched until then. */
#pragma once

#include "collectors/fabric/baseline/baseline.h"
#include "collectors/fabric/cabling/cabling_plan.h"

struct plan_match {
    struct model *declared; /* the cables that are matched; the caller frees it */
    size_t unmatched;
    struct error first_unmatched; /* its line and the cause */
};

struct plan_match plan_match(const struct cabling_plan *plan, const struct model *model,
                             const struct name_map *names);

/* As baseline_fit(). */
enum declaration_fit plan_match_fit(const struct plan_match *match, const struct model *model);

/* Changes whenever a node comes, goes or is renamed, and so a plan may match differently. */
uint64_t plan_names_digest(const struct model *model, const struct name_map *names);
