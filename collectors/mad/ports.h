/* The local ports that are open for MADs. Each has one engine, which all collectors share so that
 * its limits hold for the whole process. Any thread may call anything. */
#pragma once

#include "collectors/mad/engine.h"
#include "collectors/registry/snapshot.h"

struct mad_ports;

struct mad_ports *mad_ports_new(const struct mad_backend *backend);

/* After the last release. */
void mad_ports_free(struct mad_ports *ports);

/* Each is for all requests from now on. */
void mad_ports_set_m_key(struct mad_ports *ports, uint64_t m_key);
void mad_ports_set_timeout(struct mad_ports *ports, uint64_t timeout_ms);

/* NULL if the port cannot be used; where the operator can change that, the log says how, once. */
struct mad_engine *mad_ports_acquire(struct mad_ports *ports, const struct mad_port_id *id);
void mad_ports_release(struct mad_ports *ports, struct mad_engine *engine);

/* Adds the figures of all engines, past and present. */
void mad_ports_describe(struct mad_ports *ports, struct snapshot *out);
