/* Draws a topology from the working model. */
#pragma once

#include "collectors/fabric/plan.h"
#include "collectors/fabric/sweep/model.h"

/* The model must be tidy. The caller releases the result, which is sealed. */
const struct topology *survey_model(const struct model *model, const struct fabric_plan *plan,
                                    uint64_t sweep);
