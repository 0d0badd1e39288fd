/* The AgentX subagent. net-snmp keeps its state in globals, so a process has one, once. It lives on
 * a thread of its own, and nothing else ever waits for that thread without a limit. */
#pragma once

#include "collectors/registry/registry.h"
#include "snmp/mib.h"

struct subagent;

/* Before there are other threads. */
void subagent_prepare_environment(void);

/* Connects to the master at `address` now or whenever it appears. Returns 0 or -errno. */
MUST_CHECK int subagent_start(const char *address, const struct mib_oid *root,
                              struct registry *registry, struct subagent **started);

/* False if the thread is stuck behind a frozen master; the registry must then be left alone. */
bool subagent_stop(struct subagent *subagent);
