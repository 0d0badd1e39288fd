/* The common parts of requests and replies. */
#pragma once

#include "collectors/mad/transport.h"

enum { MAD_MAX_HOPS = 63, MAD_DATA_OFFSET = 64 };

/* A reply of the SA may end with its record. This is the size of the one record that is asked for.
 */
enum { SA_RECORD_SIZE = 52 };

/* By their numbers on the wire. A new class needs a row in packet.c, and one in umad.c. */
enum mad_class {
    CLASS_SUBNET = 0x01,         /* an SMP to a LID */
    CLASS_ADMINISTRATION = 0x03, /* the subnet administrator (SA), at the master's LID */
    CLASS_PERFORMANCE = 0x04,
    CLASS_VENDOR = 0x0a,   /* NVIDIA's; it means something else to other makers' nodes */
    CLASS_PING = 0x32,     /* ibping's */
    CLASS_DIRECTED = 0x81, /* an SMP along a path of port numbers: needs no subnet manager */
};

/* A free place in a window goes to the most urgent request that waits for one. */
enum mad_priority {
    PRIORITY_HOST, /* a host's few questions, which a scrape may be waiting for */
    PRIORITY_SWEEP,
    PRIORITY_BACKGROUND,
    PRIORITY_COUNT,
};

struct mad_path {
    uint8_t hops;
    uint8_t ports[MAD_MAX_HOPS]; /* the way out of each node, starting with ours */
};

/* An SMA or a PMA: its class, and the way to it. */
struct mad_destination {
    enum mad_class class;
    struct mad_address address;
    struct mad_path path;
};

struct mad_question {
    uint16_t attribute;
    uint32_t modifier;
    enum mad_priority priority;

    /* The start of the attribute in the request; the rest is zeros. */
    const uint8_t *payload;
    uint8_t payload_length;

    uint64_t components; /* for the SA: the fields of the payload that a record has to match */

    /* A node may ignore this attribute. A time-out then does not make the target silent, and ends
     * the requests for the same attribute that still wait for that target. */
    bool is_optional;

    /* The answer is work for slow firmware, so the question is not repeated while it waits. */
    bool is_sent_once;

    /* If not 0, this is no question but a Set of PortCounters: CounterSelect in the low half, and
     * CounterSelect2 above it. With any other attribute or class it has no effect. */
    uint32_t clear;
};

#define QUESTION(what, which, ...)                                                                 \
    ((struct mad_question){.attribute = (what), .modifier = (which), __VA_ARGS__})

/* Puts a hop in front of the others. False if the path is full. */
MUST_CHECK bool mad_path_prepend(struct mad_path *path, uint8_t port);

struct mad_destination mad_by_path(const struct mad_path *path);
struct mad_destination mad_by_lid(enum mad_class class, uint16_t lid);

/* Whether the class travels on VL15, which has no flow control. */
bool mad_is_smp(enum mad_class class);

unsigned mad_class_version(enum mad_class class);

/* The maker whose meaning of the class is meant, or 0 if the class has only one meaning. */
uint32_t mad_class_oui(enum mad_class class);

/* The only place that chooses a method: Get, but for the one Set that `clear` describes. */
void packet_build(uint8_t mad[MAD_SIZE], const struct mad_destination *to,
                  const struct mad_question *question, uint32_t transaction, uint64_t m_key);

/* Where the attribute starts in a MAD of the class. */
size_t packet_data_offset(enum mad_class class);

/* The lower half; the kernel takes the upper for itself. */
uint32_t packet_transaction(const uint8_t mad[MAD_HEADER_SIZE]);

/* 0 for a good answer to the question; -EBUSY; -EREMOTE for a redirection; -EOPNOTSUPP if the
 * method, attribute or register is unknown there; -ENOENT if the SA has no such record; -EINVAL for
 * any other status; -EBADMSG if malformed. */
int packet_check_reply(const uint8_t mad[MAD_SIZE], size_t length, const struct mad_destination *to,
                       const struct mad_question *question);

/* False for a redirection that names only a GID. */
MUST_CHECK bool packet_redirection(const uint8_t mad[MAD_SIZE], struct mad_address *address);

/* libibmad's accessors for a field of an attribute, without their want of const. */
uint32_t packet_field(const uint8_t *data, int field);
uint64_t packet_field64(const uint8_t *data, int field);
