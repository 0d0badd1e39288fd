/* A device's InfiniBand ports, opened for MADs. Shared by the collectors that send them. */
#pragma once

#include "collectors/base/text.h"
#include "collectors/host/device.h"
#include "collectors/mad/ports.h"

struct local_port {
    unsigned number;
    struct short_text label;
    struct mad_engine *engine;
    void *state; /* the collector's, zeroed */
};

struct local_ports {
    struct mad_ports *mad_ports;
    struct local_port *items;
    size_t count;
    uint64_t retry_at_ms; /* when to look again for a port that could not be opened */
};

/* NULL if no port can be used. */
struct local_ports *local_ports_open(const struct reading *reading, bool need_smps,
                                     size_t state_size);
void local_ports_close(void *state);

/* Whether they need opening again. */
bool local_ports_are_stale(const struct local_ports *ports, uint64_t now_ms);
