/* One end of a reliable connection, on a port of this host. Nothing here is ever freed, as it is
 * meant for a process that ends with its test. */
#pragma once

#include "exporter/active/gids.h"
#include "exporter/active/libibverbs.h"
#include "exporter/active/pkeys.h"

enum { MESSAGE_SIZE = 1 << 20, WRITES_IN_FLIGHT = 16 };

struct endpoint {
    struct ibv_context *context;
    uint8_t port;
    struct ibv_port_attr attributes;
    struct gids gids;
    struct pkeys pkeys;
    struct ibv_pd *domain;
    struct ibv_cq *completions;
    struct ibv_mr *memory; /* of MESSAGE_SIZE bytes, all zero at first */
};

/* Also moves the process to the processors beside the adapter, and takes the memory there. */
MUST_CHECK int endpoint_open(struct endpoint *end, const char *device, unsigned port,
                             struct error *error);

/* Gives the first end a queue pair that leads to the second. NULL, with errno set, if it cannot. */
struct ibv_qp *endpoints_connect(const struct endpoint ends[2], const struct gid gids[2],
                                 const uint16_t pkey_indexes[2]);
