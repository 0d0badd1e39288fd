/* What a list of targets names in one view: on this host, and in the fabric. */
#pragma once

#include "alerts/journal/event.h"
#include "alerts/subjects.h"

enum spot_kind {
    SPOT_HOST,
    SPOT_DEVICE,
    SPOT_PORT,
    SPOT_NODE,
    SPOT_END,
    SPOT_SUBNET, /* one of its managers runs on a node that is named */
    SPOT_KINDS,
};

struct spot {
    uint64_t id;  /* a GUID, or the hash of a device's name */
    uint32_t row; /* of a device or a port: in its table */
    uint8_t kind;
    uint8_t port;
    bool is_missing; /* a device whose row is among the missing ones */
    bool is_far_end; /* of a cable whose other end is named */
};

/* In order, each once. Zeroed is empty. */
struct spots {
    struct spot *items;
    size_t count;
    size_t capacity;
};

/* A port brings its whole cable with it. Zeroed is empty. */
struct reach {
    struct spots named_in_fabric; /* which lasts as long as the topology does */
    uint64_t sweep;               /* the serial of that topology's table of ends */
    struct spots others;
    struct spots pinned; /* nodes and ends that are named whatever they are called now */
};

/* Before the first reach_follow(): keeps what the targets name among these places, which have their
 * names of an earlier time. A host that boots has its adapter's factory name for a while. */
void reach_pin(struct reach *reach, const struct event *earlier, const struct names *targets);

/* Makes it the reach of one node alone, whatever it was. */
void reach_node(struct reach *reach, const struct topology *topology, uint64_t guid);

/* Brings the reach up to date with the view. The targets must stay the same. */
void reach_follow(struct reach *reach, struct view *view, const struct names *targets);
void reach_fini(struct reach *reach);

/* NULL if the reach has no such spot. */
const struct spot *reach_find(const struct reach *reach, enum spot_kind kind, uint64_t id,
                              unsigned port);

static inline bool reach_has(const struct reach *reach, enum spot_kind kind, uint64_t id,
                             unsigned port)
{
    return reach_find(reach, kind, id, port) != NULL;
}

static inline size_t reach_size(const struct reach *reach)
{
    return reach->named_in_fabric.count + reach->others.count;
}

const struct spot *reach_spot(const struct reach *reach, size_t index);

/* False for the host, and for what has no row in this shard. */
bool spot_place(const struct spot *spot, struct view *view, struct place *place);

/* Whether a target has the name of a device of this host, even of a missing device. */
bool target_names_a_device(const char *text, struct view *view);
