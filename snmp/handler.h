/* Between a tree of OIDs and net-snmp's variables. Only for the subagent's thread. */
#pragma once

#include "snmp/ibwatch_mib.h"
#include "snmp/netsnmp.h"

struct handler;

/* Registers the whole tree below `root`, read-only, and takes it over. */
struct handler *handler_new(const char *root, struct mib *mib);

/* After net-snmp has been shut down. */
void handler_free(struct handler *handler);

/* Adds snmpTrapOID and the objects that the notification carries. */
void handler_describe_notification(struct handler *handler, const struct notification_kind *kind,
                                   const struct table *row, netsnmp_pdu *pdu);
