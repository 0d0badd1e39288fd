/* For alert-replay: the topology that a sweep would have published with these series. */
#pragma once

#include "collectors/fabric/topology.h"

/* `last` is that of the moment before, or NULL. The caller releases the result. */
const struct topology *topology_of_series(const struct snapshot *series,
                                          const struct topology *last);
