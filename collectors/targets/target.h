/* Targets: how settings name hosts, switches, devices and their ports. Each is NAME[:PORT], and
 * both parts are patterns. */
#pragma once

#include "collectors/targets/pattern.h"

/* Part of the description that NVIDIA's switches and adapters have until someone names them. */
#define FACTORY_NAME "Mellanox Technologies"

struct target {
    char *name;
    char *port; /* NULL for all ports */
};

struct target target_parse(const char *text, size_t length);
void target_fini(struct target *target);

/* The name is a device, an interface or a GUID. The port may be empty. */
bool target_matches(const struct target *target, const char *name, const char *port);

/* A node also goes by its short name: node007 for "node007.example.org mlx5_0", and leaf02 for
 * "MF0;leaf02:MQM8700/U1". A description that is still the factory's has no short name. */
bool target_matches_node(const struct target *target, const char *name, const char *port);

/* The length of the shortest such name of an adapter, which is its host. */
size_t target_host_length(const char *name);

/* Appends a regular expression for the names whose short name matches. False if none can. */
bool target_put_short_name_regex(const struct target *target, struct buf *out);

/* Whether one of the patterns matches the whole name. */
bool targets_match(const struct names *patterns, const char *name);

/* Of a setting's item [TARGET=]VALUE. The length is 0 if it has no target. */
size_t assignment_target_length(const char *item);
const char *assignment_value(const char *item);

/* The value of the first such item for the port, or NULL. An item without a target counts only
 * with `takes_bare`. */
const char *assignments_find(const struct names *items, const char *device, const char *port,
                             bool takes_bare);
