/* Compares a fabric with its cabling plan. docs/plans.md gives the rules. */
#pragma once

#include "collectors/fabric/cabling/cabling_plan.h"
#include "collectors/fabric/topology.h"
#include "exporter/verify/findings.h"

/* The result is sorted, and needs findings_fini(). */
struct findings plan_compare(const struct cabling_plan *plan, const struct topology *topology);
