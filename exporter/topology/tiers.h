/* The fabric as the trees that a scheduler wants: each host is on one switch, and each switch is
 * above the switches that lie between it and the hosts. It lasts no longer than its topology. */
#pragma once

#include "collectors/base/names.h"
#include "collectors/fabric/topology.h"

struct tier_switch {
    const struct topology_node *node;
    struct names hosts; /* that are assigned to it */
    struct tier_switch **children;
    size_t child_count;
    struct tier_island *island;
    unsigned level; /* 0 for a leaf; UINT_MAX if its island has no leaf */
    size_t covered; /* hosts on it and below it; 0 if it is left out */
    bool has_parent;

    /* For tiers.c. */
    bool has_adapters;
    size_t neighbours_with_adapters;
    size_t stamp;
};

/* Switches that are cabled together. */
struct tier_island {
    size_t cables; /* to adapters */
    size_t hosts;
};

struct tiers {
    struct tier_switch *switches; /* by GUID */
    size_t count;
    struct tier_island *islands;
    size_t island_count;

    size_t hosts;
    size_t unnamed_adapters; /* left out, as their names do not begin with a plain host name */
    size_t switchless_hosts; /* left out too */
};

struct tiers tiers_of(const struct topology *topology);
void tiers_fini(struct tiers *tiers);
