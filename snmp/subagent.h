/* The AgentX subagent. net-snmp keeps its state in globals, so a process has one, once. It lives on
 * a thread of its own, and nothing else ever waits for that thread without a limit. */
#pragma once

#include "alerts/service.h"
#include "snmp/mib.h"

struct snmp_config {
    char *agentx;
    char *root_oid;
    bool fabric_ports;
};

struct subagent;

/* Loads net-snmp. NULL, or else what a setting that needs it should be. */
const char *subagent_check_library(void);

/* Before there are other threads. */
void subagent_prepare_environment(void);

/* After subagent_check_library(). Connects to the master now or whenever it appears. */
MUST_CHECK int subagent_start(const struct snmp_config *config, struct mib_source source,
                              struct subagent **started, struct error *error);

/* What makes notifications of alerts. It must be taken away before subagent_stop(). */
struct alert_listener subagent_listener(struct subagent *subagent);

/* False if the thread is stuck behind a frozen master; the source must then be left alone. */
bool subagent_stop(struct subagent *subagent);
