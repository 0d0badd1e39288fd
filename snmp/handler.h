/* Answers net-snmp's requests from the registry. Only for the subagent's thread. */
#pragma once

#include "collectors/registry/registry.h"
#include "snmp/mib.h"

struct handler;

/* Registers the whole tree below `root`, read-only. */
struct handler *handler_new(const struct mib_oid *root, struct registry *registry);

/* After net-snmp has been shut down. */
void handler_free(struct handler *handler);
