#pragma once

#include "alerts/engine.h"

/* Why an empty list of alerts would prove nothing, as a string; NULL if it would. */
json_t *blindness_cause(const struct alert_input *input);

/* The same for each scope by itself, as an object with a member for each scope that has a cause. */
json_t *blindness_by_scope(const struct alert_input *input);
