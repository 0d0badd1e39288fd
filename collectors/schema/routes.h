#pragma once

#include "collectors/registry/descriptor.h"

#define ROUTES_NAME "routes"

/* Each followed by a comma, for all_schemas. */
#define ROUTES_SCHEMAS
