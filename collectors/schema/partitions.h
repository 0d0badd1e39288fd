#pragma once

#include "collectors/registry/descriptor.h"

#define PARTITIONS_NAME "partitions"

/* Each followed by a comma, for all_schemas. */
#define PARTITIONS_SCHEMAS
