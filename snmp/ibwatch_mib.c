#include "snmp/ibwatch_mib.h"

#include "collectors/schema/agent.h"
#include "collectors/schema/schema.h"

/* clang-format off */
static const struct column storm_columns[] = {
    [STORM_FIRED] = {
        GAUGE("fired", "Alerts that have fired without a notification since the last ibwAlertStorm."),
        .snmp_column = 1},
    [STORM_RESOLVED] = {
        GAUGE("resolved", "Alerts that have resolved without a notification since the last ibwAlertStorm."),
        .snmp_column = 2},
};

const struct notification_kind all_notifications[NOTIFICATION_KINDS] = {
    [NOTIFY_FIRING] = {1, "ibwAlertFiring",
        "An alert has begun to fire. The objects have the index of the alert's row in ibwAlertTable.",
        &alert_schema, 4},
    [NOTIFY_RESOLVED] = {2, "ibwAlertResolved",
        "An alert has resolved. The objects have the same index as when the alert fired.",
        &alert_schema, 4},
    [NOTIFY_STORM] = {3, "ibwAlertStorm",
        "Too many alerts have changed to send a notification for each. ibwAlertTable lists all firing alerts.",
        &storm_schema, 2},
};
/* clang-format on */

const struct table_schema storm_schema = {
    .title = "Storms",
    COLUMNS(storm_columns),
    SNMP_TABLE(23, "Storm", "What ibwAlertStorm carries."),
};

struct mib *ibwatch_mib_new(struct mib_source source)
{
    struct mib *mib = mib_new(source);

    for (const struct table_schema *const *schema = all_schemas; *schema; schema++)
        if ((*schema)->snmp_table)
            mib_add_table(mib, *schema);
    mib_add_table(mib, &alert_schema);
    mib_add_table(mib, &storm_schema);
    return mib;
}
