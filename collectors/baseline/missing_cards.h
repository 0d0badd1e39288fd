/* Cards that have no RDMA device: those that are remembered, and those that the PCI bus shows. */
#pragma once

#include "collectors/baseline/census.h"

/* The bus is large and rarely changes, so its adapters are listed once a minute. Zeroed is due. */
struct bus_listing {
    struct names adapters;
    uint64_t valid_until_ms;
};

void bus_listing_fini(struct bus_listing *bus);

/* Adds the addresses of the cards without a driver that only the bus tells of. */
void missing_cards_list_strangers(const struct census *census, const struct bus_listing *bus,
                                  struct names *addresses);

/* Returns how many of those strangers have the counted link layer. */
size_t missing_cards_publish(const struct census *census, struct bus_listing *bus, uint64_t now_ms);
