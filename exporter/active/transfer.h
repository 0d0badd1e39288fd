/* Times RDMA writes from one port of this host to another, or to itself. */
#pragma once

#include "collectors/base/error.h"

struct transfer_order {
    struct {
        const char *device;
        unsigned port;
    } ends[2];
    uint64_t duration_ms;
};

struct transfer {
    enum { TRANSFER_NOT_STARTED, TRANSFER_FAILED, TRANSFER_MEASURED } outcome;
    struct error error; /* unless it was measured */
    uint64_t bytes_per_second;
    uint64_t latency_ns; /* the median time from a small write to its acknowledgement */
};

/* For isolate(): it frees nothing, and waits for ever for an adapter that hangs. */
void transfer_run(const void *order, void *transfer);
