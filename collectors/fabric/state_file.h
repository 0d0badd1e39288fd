/* The fabric's baseline as JSON. docs/baseline.md describes the format. */
#pragma once

#include "collectors/baseline/store.h"

/* Its context is the model. */
extern const struct store_format fabric_state_format;

/* Whether a fabric has been watched with this state folder. */
bool fabric_state_exists(const char *folder);
