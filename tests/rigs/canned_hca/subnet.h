/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The subnet behind the adapter: one switch, with this host and two others on it.
 *
 *   leaf01 port 1 - node001, this host
 *          port 2 - node002, the subnet manager and a full member of the default partition
 *          port 3 - node003, whose agents can be made slow
 *          port 4 - no cable
 *
 * The switch and node003 are limited members. Any context may call these functions. */
#pragma once

#include <rdma/ib_mad.h>

#define OWN_DESCRIPTION "node001 mlx5_0"
#define OWN_GUID 0x0002c90300aa0010ULL
#define SUBNET_PREFIX 0xfe80000000000000ULL

enum { OWN_LID = 11, MANAGER_LID = 12, OWN_PORT = 1 };

struct packet {
    u16 lid; /* of the far end, whichever way the packet travels */
    u16 pkey;
    u32 queue_pair;
    unsigned int delay_ms;
    struct ib_mad mad;
};

/* Replaces a packet that the adapter sends with the one that comes back, or returns false. */
bool subnet_exchange(struct packet *packet);

/* Replaces a Get with the reply of the adapter's own agents. */
void subnet_answer_locally(struct ib_mad *mad);
