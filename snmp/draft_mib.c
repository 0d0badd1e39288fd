#include "snmp/draft_mib.h"

#include "collectors/base/text.h"
#include "collectors/host/device.h"
#include "collectors/schema/port.h"
#include "collectors/schema/schema.h"

/* The mandatory columns, each in the place of the port's counter that it holds. */
static const struct column columns[PORT_PMA_COUNTERS] = {
    [PORT_SYMBOL_ERRORS] = {SNMP(2, COUNTER32)},
    [PORT_LINK_ERROR_RECOVERIES] = {SNMP(3, COUNTER32)},
    [PORT_LINK_DOWNED] = {SNMP(4, COUNTER32)},
    [PORT_RECEIVE_REMOTE_PHYSICAL_ERRORS] = {SNMP(7, COUNTER32)},
    [PORT_RECEIVE_CONSTRAINT_ERRORS] = {SNMP(8, COUNTER32)},
    [PORT_LOCAL_LINK_INTEGRITY_ERRORS] = {SNMP(13, COUNTER32)},
    [PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS] = {SNMP(14, COUNTER32)},
    [PORT_VL15_DROPPED] = {SNMP(15, COUNTER32)},
};

static const struct label labels[] = {{.name = "ifIndex", .numeric = true}};
static const struct table_schema port_stat_schema = {LABELS(labels, 1), COLUMNS(columns),
                                                     .snmp_table = 1};

static void add_port(struct table *table, const struct table *ports, size_t port)
{
    uint64_t value;

    if (!table_get(ports, port, PORT_IF_INDEX, &value) ||
        !is_infiniband(table_label(ports, port, PORT_LABEL_LINK_LAYER)))
        return;

    struct row row = table_add_row(table, KEY(text_of_number(value).text));
    for (unsigned column = 0; column < COUNT_OF(columns); column++)
        if (columns[column].snmp_column && table_get(ports, port, column, &value))
            row_set(row, column, value);
}

/* Made for each request, as a host has few ports. */
static const struct table *acquire(void *context, const struct table_schema *schema)
{
    const struct mib_source *source = context;
    const struct table *ports = source->acquire(source->context, &port_schema);
    struct table *table = table_new(schema);

    for (size_t port = 0; port < table_row_count(ports); port++)
        add_port(table, ports, port);
    table_release(ports);
    table_seal(table);
    return table;
}

struct mib *draft_mib_new(struct mib_source *source)
{
    struct mib *mib = mib_new((struct mib_source){acquire, source});

    mib_add_table(mib, &port_stat_schema);
    return mib;
}
