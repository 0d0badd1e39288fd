/* The two ports that a trace runs between, out of all that its targets name. */
#pragma once

#include "alerts/engine.h"
#include "collectors/base/error.h"

enum { LONGEST_TRACE_TARGET = 255 };

struct trace_end {
    const struct topology_port *port; /* of a switch: any port that has the switch's LID */
    uint16_t lid;                     /* that is traced; 0 if the port has none */

    /* Each port that the target names, the chosen port too, in the order of their names. */
    const struct topology_port **named;
    size_t named_count;
};

/* Returns 0, -ENOENT if a target names nothing, or -EINVAL. The ends point into the input's
 * topology, and need trace_ends_fini() either way. */
MUST_CHECK int trace_ends_find(struct trace_end ends[2], const struct alert_input *input,
                               const char *const targets[2], struct error *error);
void trace_ends_fini(struct trace_end ends[2]);

static inline bool port_takes_packets(const struct topology_port *port)
{
    return port->lid && (port_is_on_switch(port) || port->state >= LINK_ACTIVE);
}

/* Appends "node007 mlx5_0 port 1", or a switch's name. The name is not made printable. */
void trace_put_end(struct buf *out, const struct topology_port *port);
