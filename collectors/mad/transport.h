/* Management datagrams (MADs) as bytes, to and from one local port. This is the seam at which tests
 * put a scripted fabric. One thread may send while another receives. */
#pragma once

#include "collectors/base/names.h"

enum { MAD_SIZE = 256, MAD_HEADER_SIZE = 24 };

struct mad_address {
    uint16_t lid;
    uint8_t service_level;
    uint32_t queue_pair;
    uint32_t queue_key;
};

/* The local port at this moment. */
struct mad_local {
    uint16_t lid;
    bool active;
    bool is_limited_member; /* of the default partition, so other such hosts do not answer it */
};

struct mad_transport {
    /* Sends up to `attempts` times, `attempt_ms` apart, under one transaction ID, so that a reply
     * to any attempt counts until the last has timed out. Returns 0 or -errno. */
    int (*send)(struct mad_transport *self, const struct mad_address *to,
                const uint8_t mad[MAD_SIZE], unsigned attempt_ms, unsigned attempts);

    /* Returns the length of a reply, of which only the start is kept if it is longer than one MAD;
     * -ETIMEDOUT with the header of a request that got none;
     * -EAGAIN if nothing came in time; and any other -errno if the port is gone for good. */
    int (*receive)(struct mad_transport *self, uint8_t mad[MAD_SIZE], unsigned timeout_ms);

    uint64_t (*now_ms)(struct mad_transport *self);

    /* May block in the driver. */
    struct mad_local (*local)(struct mad_transport *self);

    void (*close)(struct mad_transport *self);

    bool can_send_smps; /* virtual functions mostly cannot */
    bool has_planes;    /* SMPs go through a second device, and into its first plane only */
};

/* A port as path.sysfs shows it. The GUID decides; the name only says where to look first. */
struct mad_port_id {
    const char *device;
    unsigned number;
    uint64_t guid;
    const struct names *excluded; /* patterns of devices that must not be looked at */
};

struct mad_backend {
    /* Returns 0; -ENODEV if no such port takes MADs; -EACCES or -EOPNOTSUPP without permission or
     * the kernel module; -ERANGE if libibumad cannot reach it; or another -errno. */
    int (*open)(const struct mad_backend *self, const struct mad_port_id *id,
                struct mad_transport **transport);
};

/* The kernel's, through libibumad. Call this before there are other threads. */
const struct mad_backend *umad_backend(void);
