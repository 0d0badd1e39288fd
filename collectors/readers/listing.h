/* A roster's next list of nodes, while it is being made. */
#pragma once

#include "collectors/readers/roster.h"

struct listing {
    struct roster *roster;
    uint64_t now_ms;
    struct reader_node **nodes;
    size_t count;
    size_t capacity;
    struct mad_engine **engines;
    size_t engine_count;
    bool has_news;
};

/* NULL if the local port cannot be used. It may block in the driver, so it needs no lock. */
struct mad_engine *listing_add_engine(struct listing *listing, struct mad_port_id id);

/* The rest need the roster's lock. */

/* Lists the node that has the identity, the way and the number of ports of `like`. */
struct reader_node *listing_add_node(struct listing *listing, const struct reader_node *like);
void listing_set_port(struct listing *listing, struct reader_site *site, bool is_wanted,
                      struct site_link link);

/* Makes the list the roster's own, and returns `has_news`. */
bool listing_end(struct listing *listing);
