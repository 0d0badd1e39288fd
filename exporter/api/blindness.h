#pragma once

#include "alerts/engine.h"

/* Why an empty list of alerts would prove nothing; NULL if it would. */
const char *blindness_cause(const struct alert_input *input);
