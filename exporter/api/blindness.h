#pragma once

#include "alerts/engine.h"

/* Why an empty list of alerts would prove nothing, as a string; NULL if it would. */
json_t *blindness_cause(const struct alert_input *input);
