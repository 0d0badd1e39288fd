/* The addresses of a port, and the choice of two that may reach each other. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

/* In the order in which they are tried. */
enum gid_kind {
    GID_IPV4, /* these three are RoCE v2 */
    GID_IPV6,
    GID_LINK_LOCAL,
    GID_UNROUTED, /* InfiniBand, or RoCE v1 */
    GID_KINDS,
};

enum { MOST_GIDS = 256 }; /* a queue pair names its GID in one byte */

struct gid {
    struct in6_addr address;
    enum gid_kind kind;
    uint8_t index;
};

struct gids {
    struct gid items[MOST_GIDS];
    unsigned count;
};

/* From a port's folder in sysfs, as older releases of libibverbs do not tell a GID's type. */
void gids_read(struct gids *gids, const char *port_path);

/* The two of that kind with the longest common prefix, which are most likely in one subnet. */
bool gids_choose(const struct gids *from, const struct gids *to, enum gid_kind kind,
                 struct gid chosen[2]);
