/* The common parts of requests and replies. */
#pragma once

#include "collectors/mad/transport.h"

enum { MAD_MAX_HOPS = 63, MAD_DATA_OFFSET = 64 };

enum mad_route {
    ROUTE_DIRECTED, /* an SMP along a path of port numbers: needs no subnet manager */
    ROUTE_SUBNET,   /* an SMP to a LID */
    ROUTE_PERFORMANCE,
};

struct mad_path {
    uint8_t hops;
    uint8_t ports[MAD_MAX_HOPS]; /* the way out of each node, starting with ours */
};

struct mad_destination {
    enum mad_route route;
    struct mad_address address;
    struct mad_path path;
};

struct mad_question {
    uint16_t attribute;
    uint8_t port; /* the attribute modifier of an SMP; PortSelect for the PMA */

    /* If not 0, this is no question but a Set of PortCounters: CounterSelect in the low half, and
     * CounterSelect2 above it. */
    uint32_t clear;
};

#define QUESTION(what, which_port)                                                                 \
    ((struct mad_question){.attribute = (what), .port = (uint8_t)(which_port)})

struct mad_destination mad_by_path(const struct mad_path *path);
struct mad_destination mad_by_lid(enum mad_route route, uint16_t lid);

void packet_build(uint8_t mad[MAD_SIZE], const struct mad_destination *to,
                  const struct mad_question *question, uint32_t transaction, uint64_t m_key);

/* The lower half; the kernel takes the upper for itself. */
uint32_t packet_transaction(const uint8_t mad[MAD_HEADER_SIZE]);

/* 0 for a good answer to the question; -EBUSY; -EREMOTE for a redirection; -EOPNOTSUPP if the
 * method or attribute is unknown there; -EINVAL for any other status; -EBADMSG if malformed. */
int packet_check_reply(const uint8_t mad[MAD_SIZE], size_t length, const struct mad_destination *to,
                       const struct mad_question *question);

/* False for a redirection that names only a GID. */
MUST_CHECK bool packet_redirection(const uint8_t mad[MAD_SIZE], struct mad_address *address);

/* libibmad's accessors for a field of an attribute, without their want of const. */
uint32_t packet_field(const uint8_t *data, int field);
uint64_t packet_field64(const uint8_t *data, int field);
