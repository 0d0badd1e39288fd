#include "alerts/phy_rows.h"

#include "alerts/summary.h"
#include "collectors/schema/port.h"

bool place_phy_row(const struct place *at, const struct table_pair *tables, const char *more,
                   struct place *found)
{
    const struct table_schema *own = table_schema(at->table);
    bool is_of_host = own == &port_schema;
    const struct table_schema *schema = is_of_host ? tables->of_host : tables->of_fabric;
    const char *key[4] = {label_at(at, 0)};
    unsigned count = 1;

    if (!view_find(at->view, schema, key, 1, found))
        return false;
    /* The collector learns a node's new name a moment after the sweep. */
    if (!is_of_host)
        key[count++] = label_at(found, END_LABEL_NODE);
    if (schema_find_label(own, "port") == (int)count) {
        key[count] = label_at(at, count);
        count++;
    }
    if (more)
        key[count++] = more;
    return view_find(at->view, schema, key, count, found);
}

bool phy_has_doubt(const struct place *at, enum doubt_column doubt)
{
    struct place found;

    return view_awaits(at->view, PHY_NAME) ||
           (place_phy_row(at, &doubt_tables, NULL, &found) && has_value(&found, doubt));
}

/* Returns how many there are, in the order of their rows. */
static size_t find_ends(const struct place *at, struct place ends[2])
{
    const struct table_schema *schema = table_schema(at->table);
    struct place far;

    ends[0] = *at;
    if (schema != &end_schema || !place_partner(at, &far))
        return schema == &end_schema || schema == &port_schema || schema == &end_finding_schema;
    ends[far.row < at->row] = *at;
    ends[far.row >= at->row] = far;
    return 2;
}

bool place_finding(const struct place *at, const char *finding, struct place *found)
{
    struct place ends[2];

    for (size_t i = 0, count = find_ends(at, ends); i < count; i++)
        if (place_phy_row(&ends[i], &finding_tables, finding, found))
            return true;
    return false;
}

/* With the fabric collector, the host's own cable is read as part of the fabric. */
static size_t find_noted_ends(const struct place *at, struct place ends[2])
{
    struct place end;

    return find_ends(
        table_schema(at->table) == &port_schema && place_in_fabric(at, &end) ? &end : at, ends);
}

static void put_module(const struct place *module, struct buf *out)
{
    text_put_printable(out, detail_at(module, MODULE_LABEL_PART));
    buf_put_str(out, ", serial ");
    text_put_printable(out, detail_at(module, MODULE_LABEL_SERIAL));
    if (!has_value(module, MODULE_LENGTH))
        return;
    buf_put_str(out, ", ");
    buf_put_decimal(out, (int64_t)value_at(module, MODULE_LENGTH), 1);
    buf_put_str(out, " m");
}

void put_cable_note(const struct place *at, struct buf *out)
{
    struct place ends[2];
    struct place modules[2];
    size_t count = 0;

    for (size_t i = 0, end_count = find_noted_ends(at, ends); i < end_count; i++)
        count += place_phy_row(&ends[i], &module_tables, NULL, &modules[count]) ||
                 place_phy_row(&ends[i], &last_module_tables, NULL, &modules[count]);

    int order = count < 2 ? 0
                          : strcmp(detail_at(&modules[0], MODULE_LABEL_SERIAL),
                                   detail_at(&modules[1], MODULE_LABEL_SERIAL));
    if (count > 0)
        put_module(&modules[order > 0], out);
    if (order != 0) {
        buf_put_str(out, "; ");
        put_module(&modules[order < 0], out);
    }
}

void put_cause_note(const struct place *at, struct buf *out)
{
    struct place ends[2];
    struct place cause;
    size_t start = out->length;

    for (size_t i = 0, count = find_noted_ends(at, ends); i < count; i++) {
        if (!place_phy_row(&ends[i], &cause_tables, NULL, &cause))
            continue;
        buf_put_str(out, out->length > start ? " " : "");
        if (table_schema(cause.table) == cause_tables.of_fabric)
            summary_write("At ${link}: ", &cause, out);
        text_put_printable(out, detail_at(&cause, 0));
    }
}
