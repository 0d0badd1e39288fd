/* The hosts of a fabric. A host is the first word of its adapters' names, without the domain. */
#pragma once

#include "collectors/fabric/topology.h"

/* Appends the host of an adapter, in lower case. False, and nothing appended, for any other node
 * and for a description that is still the factory's. */
bool node_put_host(const struct topology_node *node, struct buf *out);

struct host_adapter {
    char *host;
    const struct topology_node *node;
};

/* It lasts no longer than its topology. */
struct hosts {
    struct host_adapter *adapters; /* by host, and then by the adapter's name */
    size_t count;
};

/* Takes a NULL topology. */
struct hosts hosts_of(const struct topology *topology);
void hosts_fini(struct hosts *hosts);

/* All the adapters of one host, whose name may have a domain and be in any case. */
struct hosts hosts_find(const struct hosts *hosts, const char *name);
