/* What the subnet administrator (SA) knows of a partition's IPoIB broadcast group. */
#pragma once

#include "collectors/mad/packet.h"

/* Both are codes, as in OpenSM's partition file. */
struct broadcast_group {
    uint8_t rate;
    uint8_t mtu;
};

struct group_id {
    uint8_t bytes[16];
};

/* ff12:401b:KEY::ffff:ffff, the group of IPv4 with link-local scope. */
struct group_id sa_broadcast_id(uint16_t partition);

/* A Get of that one record. It points to `id`. */
struct mad_question sa_group_question(const struct group_id *id);

/* False if the record is another group's, or has a rate or an MTU that does not exist. */
MUST_CHECK bool sa_group(const uint8_t *record, const struct group_id *id,
                         struct broadcast_group *group);

/* Each is 0 for a code that does not exist. */
uint64_t rate_code_mbps(unsigned code);
unsigned mtu_code_bytes(unsigned code);

/* The code of the highest rate that is not above this one. */
uint8_t rate_code_within(uint64_t mbps);
