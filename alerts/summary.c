#include "alerts/summary.h"

#include "alerts/conditions/conditions.h"
#include "alerts/phy_rows.h"
#include "alerts/policy.h"
#include "alerts/template.h"
#include "collectors/base/text.h"
#include "collectors/mad/smp.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/network.h"
#include "collectors/schema/port.h"
#include "collectors/schema/routes.h"

#include <assert.h>

const struct stranded_count stranded_counts[] = {
    {&subnet_schema, SUBNET_LINKS_INACTIVE, "; links that wait to be activated: ", "", ""},
    {&subnet_schema, SUBNET_NODES_UNREACHABLE, "; nodes that have no route: ", "", ""},
    {&node_schema, NODE_HOSTS_CUT_OFF, ", and has cut off ", " host", " hosts"},
    {0},
};

const struct summary_list *summary_list_find(const char *name)
{
    static const struct summary_list lists[] = {
        {"members_down", &bond_member_schema, MEMBER_UP, 0, "bond", "bond", "member", ""},
        {"masters", &manager_schema, MANAGER_STATE, SM_MASTER, "subnet", "subnet", "node", ""},
        {"lid_sharers", &node_schema, NODE_DUPLICATE_LID, 1, "subnet", "subnet", "node", ""},
        {"twins", &end_schema, PORT_PEER_DUPLICATE, 1, "peer_guid", "guid", "node", ""},
        {"failing_parts", &failing_part_schema, PART_FAILING, 1, "collector", "collector", "part",
         " on "},
        {"failed_fans", &fan_schema, FAN_UP, 0, "guid", "guid", "fan", ""},
        {"failed_supplies", &supply_schema, SUPPLY_UP, 0, "guid", "guid", "supply", ""},
    };
    const struct summary_list *list = lists;

    while (strcmp(list->name, name) != 0) {
        list++;
        assert(list < lists + COUNT_OF(lists));
    }
    return list;
}

/* Empty if the table has no such label. */
static const char *label_named(const struct place *at, const char *prefix, const char *name)
{
    const struct table_schema *schema = table_schema(at->table);

    for (unsigned i = 0; i < schema->label_count; i++) {
        const char *rest = text_after(schema->labels[i].name, prefix);

        if (rest && strcmp(rest, name) == 0)
            return label_at(at, i);
    }
    return "";
}

static void put_label(const struct place *at, const char *name, struct buf *out)
{
    text_put_printable(out, label_named(at, "", name));
}

static void put_scaled(const struct place *at, const char *name, const char *format, double factor,
                       struct buf *out)
{
    const struct table_schema *schema = table_schema(at->table);
    unsigned column = 0;

    while (strcmp(schema->columns[column].name, name) != 0) {
        column++;
        assert(column < schema->column_count);
    }
    buf_printf(out, format, (double)value_at(at, column) * factor);
}

static void put_number(const struct place *at, const char *column, struct buf *out)
{
    put_scaled(at, column, "%.0f", 1, out);
}

static void put_giga(const struct place *at, const char *column, struct buf *out)
{
    put_scaled(at, column, "%.4g", 1e-9, out);
}

static void put_gbps(const struct place *at, const char *column, struct buf *out)
{
    put_scaled(at, column, "%.4g", 8e-9, out);
}

/* From the labels `node` and `guid`, after `prefix`. */
static void put_node(const struct place *at, const char *prefix, struct buf *out)
{
    const char *name = label_named(at, prefix, "node");
    const char *guid = label_named(at, prefix, "guid");
    bool is_shared;

    topology_find_name(at->view->topology, name, &is_shared);
    text_put_printable(out, *name ? name : guid);
    /* Neither a factory's name nor a shared one says which node it is. */
    if (*name && (strstr(name, FACTORY_NAME) || is_shared))
        buf_printf(out, " (%s)", guid);
}

static void put_end(const struct place *at, const char *prefix, struct buf *out)
{
    const char *port = label_named(at, prefix, "port");

    put_node(at, prefix, out);
    if (*port)
        buf_printf(out, " port %s", port);
}

/* Without the port that Prometheus's `instance` has. */
static void put_host(const struct place *at, struct buf *out)
{
    const char *instance = at->view->policy->instance;
    const char *colon = strrchr(instance, ':');
    size_t length = out->length;

    text_put_printable(out, instance);
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")])
        out->length = MAX(length, out->length - strlen(colon));
}

static bool is_of_host(const struct place *at)
{
    return table_schema(at->table) == &port_schema;
}

static void fill(const void *context, const char *name, const char *argument, struct buf *out);

static void put_link(const struct place *at, struct buf *out)
{
    if (is_of_host(at))
        template_expand("${host} ${device} port ${port}", fill, at, out);
    else
        put_end(at, "", out);
    if (*label_named(at, "peer_", "guid")) {
        buf_put_str(out, " to ");
        put_end(at, "peer_", out);
    }
}

static void put_name(const struct place *at, struct buf *out)
{
    put_node(at, "", out);
}

static void put_subnet_name(const struct place *at, struct buf *out)
{
    const char *id = label_named(at, "", "subnet");
    const char *name = topology_subnet_name(at->view->topology, id);

    text_put_printable(out, *name ? name : id);
}

static void put_value(const struct place *at, struct buf *out)
{
    buf_printf(out, "%.0f", at->value);
}

/* Ethernet has no such names for its speeds, and a declared rate may be one of several. */
static void put_rate(const struct place *at, struct buf *out)
{
    template_expand(strstr(label_named(at, "", "speed"), "DR")
                        ? "${number:lanes}X ${info:speed} (${gbps:rate_bytes_per_second} Gb/s)"
                        : "${gbps:rate_bytes_per_second} Gb/s",
                    fill, at, out);
}

static void put_expected_rate(const struct place *at, struct buf *out)
{
    template_expand(strstr(label_named(at, "", "expected_link"), "DR")
                        ? "${info:expected_link} (${gbps:expected_rate_bytes_per_second} Gb/s)"
                        : "${gbps:expected_rate_bytes_per_second} Gb/s",
                    fill, at, out);
}

/* Returns how many there are. */
static size_t find_ends(const struct place *at, struct place ends[2])
{
    ends[0] = ends[1] = *at;
    return !is_of_host(at) && place_partner(at, &ends[1]) ? 2 : 1;
}

static void put_saturated(const struct place *at, struct buf *out)
{
    struct place ends[2];
    size_t count = find_ends(at, ends);
    size_t start = out->length;

    for (const unsigned *column = error_counters; *column != PORT_ALL_PMA_COUNTERS; column++) {
        for (const struct place *end = ends; end < ends + count; end++) {
            const char *name = port_schema.columns[*column].name;

            if (!(table_saturated(end->table, end->row) & BIT(*column)))
                continue;
            buf_printf(out, "%s%.*s", out->length > start ? ", " : "",
                       (int)column_stem_length(&port_schema.columns[*column]), name);
            if (!is_of_host(at)) {
                buf_put_str(out, " at ");
                put_end(end, "", out);
            }
        }
    }
}

static void put_cabling_change(const struct place *at, struct buf *out)
{
    struct place ends[2];
    size_t count = find_ends(at, ends);
    const struct place *end = &ends[*label_named(at, "expected_peer_", "guid") ? 0 : count - 1];

    if (is_of_host(at))
        template_expand("${host} ${device} port ${port}", fill, at, out);
    else
        put_end(end, "", out);
    buf_put_str(out, ": expected ");
    put_end(end, "expected_peer_", out);
    buf_put_str(out, ", found ");
    put_end(end, "peer_", out);
}

void summary_write_cabling(const struct place *at, struct buf *out)
{
    if (is_of_host(at))
        template_expand("${host} ${device} port ${port}", fill, at, out);
    else
        put_end(at, "", out);
    buf_put_str(out, " is cabled to ");
    put_end(at, "peer_", out);
}

static void put_stranded(const struct place *at, struct buf *out)
{
    for (const struct stranded_count *kind = stranded_counts; kind->schema; kind++) {
        uint64_t count = kind->schema == table_schema(at->table) ? value_at(at, kind->column) : 0;

        if (!count)
            continue;
        buf_put_str(out, kind->lead);
        buf_put_u64(out, count);
        buf_put_str(out, count == 1 ? kind->singular : kind->plural);
    }
}

static void put_lost_routes(const struct place *at, struct buf *out)
{
    struct place end;

    if (view_find(at->view, &port_routes_schema,
                  KEY(label_at(at, END_LABEL_GUID), label_at(at, END_LABEL_NODE),
                      label_at(at, END_LABEL_PORT)),
                  3, &end) &&
        has_value(&end, PORT_ROUTES_LOST))
        template_expand(LOST_ROUTES "${number:lost_routes}", fill, &end, out);
}

static void put_missing_pkey(const struct place *at, struct buf *out)
{
    if (value_at(at, IPOIB_PKEY_MISSING))
        buf_put_str(out, MISSING_PKEY);
}

static void put_finding(const struct place *at, const char *name, struct buf *out)
{
    struct place found;

    if (!place_finding(at, name, &found))
        return;
    template_expand(is_of_host(at) ? "${quantity} is " : "at ${link}, ${quantity} is ", fill,
                    &found, out);
    buf_printf(out, "%.4g", (double)(int64_t)value_at(&found, 0) / FINDING_SCALE);
    template_expand(*label_named(&found, "", "unit") ? " ${unit}, ${bound}" : ", ${bound}", fill,
                    &found, out);
}

static void put_list(const struct place *at, const char *name, struct buf *out)
{
    const struct summary_list *list = summary_list_find(name);
    const char *wanted = label_named(at, "", list->alert_label);
    struct place item = {at->view, snapshot_table(at->view->snapshot, list->schema), 0, 0};

    for (size_t count = 0; item.row < table_row_count(item.table) && count <= MOST_LISTED;
         item.row++) {
        if (!has_value(&item, list->column) || value_at(&item, list->column) != list->value ||
            strcmp(label_named(&item, "", list->label), wanted) != 0)
            continue;
        buf_put_str(out, count ? ", " : list->lead);
        if (count++ == MOST_LISTED)
            buf_put_str(out, "and more");
        else if (strcmp(list->item, "node") == 0)
            put_end(&item, "", out);
        else
            put_label(&item, list->item, out);
    }
}

static void fill(const void *context, const char *name, const char *argument, struct buf *out)
{
    static const struct {
        const char *name;
        void (*put)(const struct place *at, struct buf *out);
        void (*put_with)(const struct place *at, const char *argument, struct buf *out);
    } phrases[] = {
        {"host", .put = put_host},
        {"name", .put = put_name},
        {"link", .put = put_link},
        {"subnet_name", .put = put_subnet_name},
        {"value", .put = put_value},
        {"rate", .put = put_rate},
        {"expected_rate", .put = put_expected_rate},
        {"saturated", .put = put_saturated},
        {"cabling_change", .put = put_cabling_change},
        {"number", .put_with = put_number},
        {"giga", .put_with = put_giga},
        {"gbps", .put_with = put_gbps},
        {"info", .put_with = put_label},
        {"list", .put_with = put_list},
        {"stranded", .put = put_stranded},
        {"lost_routes", .put = put_lost_routes},
        {"missing_pkey", .put = put_missing_pkey},
        {"finding", .put_with = put_finding},
    };
    const struct place *at = context;

    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        if (strcmp(name, phrases[i].name) != 0)
            continue;
        if (phrases[i].put)
            phrases[i].put(at, out);
        else
            phrases[i].put_with(at, argument, out);
        return;
    }
    if (!policy_put_limit(at->view->policy, name, out))
        put_label(at, name, out);
}

void summary_write(const char *template, const struct place *at, struct buf *out)
{
    struct place leading = place_leading(at);

    template_expand(template, fill, &leading, out);
}
