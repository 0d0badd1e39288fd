/* What IBWATCH-MIB holds: the registry's tables, the alerts, and the notifications. */
#pragma once

#include "snmp/mib.h"

struct mib *ibwatch_mib_new(struct mib_source source);

/* The changes that a storm has kept from being sent one by one. Only a notification has these. */
enum storm_column { STORM_FIRED, STORM_RESOLVED };

extern const struct table_schema storm_schema;

enum notification_id { NOTIFY_FIRING, NOTIFY_RESOLVED, NOTIFY_STORM, NOTIFICATION_KINDS };

struct notification_kind {
    uint32_t number;
    const char *name;
    const char *help;
    const struct table_schema *schema; /* it carries one row of this, */
    uint32_t last_column;              /* up to this column */
};

extern const struct notification_kind all_notifications[NOTIFICATION_KINDS];

static inline bool notification_carries(const struct notification_kind *kind,
                                        const struct mib_object *object)
{
    return object->schema == kind->schema && object->number <= kind->last_column;
}
