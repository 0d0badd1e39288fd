/* net-snmp's functions, as members of `snmp`. Its headers demand this order. */
#pragma once

#include "collectors/base/error.h"

#include <net-snmp/net-snmp-config.h>

#include <net-snmp/net-snmp-includes.h>

#include <net-snmp/agent/net-snmp-agent-includes.h>

#include <net-snmp/agent/agent_callbacks.h>
#include <net-snmp/library/large_fd_set.h>

/* clang-format off */
#define NETSNMP_CALLS(CALL) \
    CALL(, init_agent) \
    CALL(, init_snmp) \
    CALL(, run_alarms) \
    CALL(, shutdown_agent) \
    CALL(netsnmp_, check_outstanding_agent_requests) \
    CALL(netsnmp_, create_handler_registration) \
    CALL(netsnmp_, ds_set_boolean) \
    CALL(netsnmp_, ds_set_int) \
    CALL(netsnmp_, ds_set_string) \
    CALL(netsnmp_, get_agent_uptime) \
    CALL(netsnmp_, large_fd_clr) \
    CALL(netsnmp_, large_fd_is_set) \
    CALL(netsnmp_, large_fd_set_cleanup) \
    CALL(netsnmp_, large_fd_set_init) \
    CALL(netsnmp_, register_handler) \
    CALL(netsnmp_, set_mib_directory) \
    CALL(netsnmp_, set_request_error) \
    CALL(snmp_, add_null_var) \
    CALL(snmp_, async_send) \
    CALL(snmp_, enable_calllog) \
    CALL(snmp_, free_pdu) \
    CALL(snmp_, oid_compare) \
    CALL(snmp_, pdu_add_variable) \
    CALL(snmp_, pdu_create) \
    CALL(snmp_, read2) \
    CALL(snmp_, register_callback) \
    CALL(snmp_, select_info2) \
    CALL(snmp_, set_var_objid) \
    CALL(snmp_, set_var_typed_integer) \
    CALL(snmp_, set_var_typed_value) \
    CALL(snmp_, shutdown) \
    CALL(snmp_, timeout) \
    CALL(snmp_, unregister_callback)
/* clang-format on */

#define NETSNMP_MEMBER(prefix, name) __typeof__(prefix##name) *(name);
extern struct netsnmp {
    NETSNMP_CALLS(NETSNMP_MEMBER)
} snmp;

/* On the main thread. `snmp` may be used once this has returned 0. */
MUST_CHECK int netsnmp_load(struct error *error);
