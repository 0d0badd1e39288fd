/* The shortest paths between a topology's switches. It lasts no longer than its topology. */
#pragma once

#include "collectors/fabric/topology.h"

enum path_links {
    LINKS_WORKING, /* Active, or not seen */
    LINKS_KNOWN,   /* and those that are down, if their ends are known */
};

struct paths;

/* Only the links with a `wanted` end are found, and a search goes only where it leads to one.
 * `wanted` is by port; NULL wants them all. */
struct paths *paths_new(const struct topology *topology, enum path_links links, const bool *wanted);
void paths_free(struct paths *paths); /* takes NULL */

/* Links between switches, counted once for each direction. */
size_t paths_hop_count(const struct paths *paths);

/* Forgets which ports have been found. */
void paths_reset(struct paths *paths);

/* Sets the switch to which paths_find() goes. */
void paths_aim(struct paths *paths, const struct topology_node *to);

/* Finds the exit ports on all shortest paths from that switch. Returns how many of them are new
 * since the reset, and lists those in `*exits` until the next call. */
size_t paths_find(struct paths *paths, const struct topology_node *from,
                  const struct topology_port *const **exits);
