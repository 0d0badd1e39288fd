/* The fabric's baseline as JSON. docs/baseline.md describes the format. */
#pragma once

#include "collectors/state/format.h"

/* Its context is the model. */
extern const struct state_format fabric_state_format;

/* Whether a fabric has been watched with this state folder. */
bool fabric_state_exists(const char *folder);
