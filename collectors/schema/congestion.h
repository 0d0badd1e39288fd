#pragma once

#include "collectors/registry/descriptor.h"

/* Each followed by a comma, for all_schemas. */
#define CONGESTION_SCHEMAS
