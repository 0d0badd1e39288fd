/* The `phy` collector: modules, bit errors and chassis, from NVIDIA's registers. */
#pragma once

#include "collectors/readers/roster.h"

extern const struct reader_group phy_group;

/* Adds all that is known of a site to a JSON object. The caller holds the roster's lock. */
void phy_describe(const struct reader_site *site, json_t *out);

/* A bit for each enum link_speed that the cable in the port allows; 0 if that is not known. */
uint16_t phy_cable_speeds(struct roster *roster, uint64_t guid, unsigned port);
