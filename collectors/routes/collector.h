/* The `routes` collector: reads the switches' forwarding tables, and judges every route. */
#pragma once

#include "collectors/fabric/routes.h"
#include "collectors/readers/roster.h"

extern const struct reader_group routes_group;

/* The tables as last read, which the caller releases; NULL if there are none. For any thread. */
const struct routes *routes_last_read(struct roster *roster);
