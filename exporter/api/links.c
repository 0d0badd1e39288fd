#include "exporter/api/links.h"

#include "collectors/base/json.h"
#include "collectors/base/link.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/schema/congestion.h"
#include "collectors/schema/port.h"
#include "exporter/api/concerns.h"
#include "exporter/api/congestion.h"
#include "exporter/api/rows.h"

#include <ctype.h>

static const char *const link_scope_names[] = {"auto", "host", "fabric", NULL};
const char *const link_order_names[] = {"errors", "congestion", "throughput",
                                        "flaps",  "stalled",    NULL};

static int choose(const char *const *names, const char *value, unsigned *chosen,
                  struct error *error)
{
    struct buf list = {0};

    if (parse_choice(value, names, chosen))
        return 0;
    for (size_t i = 0; names[i]; i++)
        buf_printf(&list, "%s%s", !i ? "" : names[i + 1] ? ", " : " or ", names[i]);

    int err = error_set(error, "expected %s", buf_str(&list));
    buf_fini(&list);
    return err;
}

int link_query_set(struct link_query *query, const char *name, const char *value,
                   struct error *error)
{
    uint64_t limit = 0;
    int err = 0;

    if (strcmp(name, "scope") == 0) {
        err = choose(link_scope_names, value, &query->scope, error);
    } else if (strcmp(name, "sort") == 0) {
        err = choose(link_order_names, value, &query->order, error);
    } else if (strcmp(name, "filter") == 0) {
        COPY_TEXT(query->filter, value);
        if (strlen(value) > LONGEST_FILTER)
            err = error_set(error, "longer than the limit of %d bytes", LONGEST_FILTER);
    } else if (strcmp(name, "errors-only") == 0) {
        if (!parse_bool(*value ? value : "true", &query->errors_only))
            err = error_set(error, "expected true or false");
    } else if (strcmp(name, "limit") == 0) {
        if (!parse_u64(value, &limit) || limit < 1 || limit > MOST_LINKS)
            err = error_set(error, "expected a number from 1 to %d", MOST_LINKS);
        query->limit = (size_t)limit;
    } else {
        err = error_set(error, "not one of scope, sort, filter, errors-only and limit");
    }
    return err ? error_set(error, "%.40s: %s", name, error->text) : 0;
}

void link_query_format(const struct link_query *query, struct buf *out)
{
    buf_printf(out,
               "scope=%s&sort=%s&errors-only=%d&limit=%zu&filter=", link_scope_names[query->scope],
               link_order_names[query->order], query->errors_only, query->limit);
    for (const char *at = query->filter; *at; at++)
        buf_printf(out, isalnum((unsigned char)*at) ? "%c" : "%%%02x", (unsigned char)*at);
}

struct link_source {
    json_t *report; /* the alerts, with their concerns */
    const struct table *ports;
    const struct counter_reading **readings; /* by row, of a host's ports */
    const struct topology *topology;         /* or else the fabric's */
};

/* NULL if the port was not read in the last sweep. */
static const struct counter_reading *reading_of(const struct link_source *source, size_t row)
{
    if (!source->topology)
        return source->readings ? source->readings[row] : NULL;

    const struct topology_port *port = source->topology->port_of_row[row];
    return port->counters_are_current ? port->counters : NULL;
}

struct link {
    size_t ends[2];
    size_t end_count; /* that have a row */
    enum severity severity;
    uint64_t ranks[5]; /* the first that differs decides, the higher first */
};

/* Empty unless the link is in a subnet that has a name. */
static const char *subnet_name(const struct link_source *source, size_t row)
{
    return source->topology ? topology_subnet_name(source->topology, table_label(source->ports, row,
                                                                                 END_LABEL_SUBNET))
                            : "";
}

static bool matches(const struct link_source *source, size_t row, const char *filter)
{
    const struct table *ports = source->ports;
    static const unsigned of_host[] = {PORT_LABEL_DEVICE, PORT_LABEL_NETDEV, PORT_LABEL_PEER_NODE,
                                       PORT_LABEL_PEER_GUID};
    static const unsigned of_fabric[] = {END_LABEL_NODE, END_LABEL_GUID, END_LABEL_PEER_NODE,
                                         END_LABEL_PEER_GUID};

    for (size_t i = 0; i < COUNT_OF(of_host); i++)
        if (strcasestr(table_label(ports, row, is_of_fabric(ports) ? of_fabric[i] : of_host[i]),
                       filter))
            return true;
    return strcasecmp(subnet_name(source, row), filter) == 0;
}

static bool is_faulty(const struct link *link)
{
    return link->severity >= SEVERITY_WARNING;
}

/* Without an alert, only a link that is seen to work is called ok. */
static const char *health_of(const struct table *ports, const struct link *link)
{
    bool is_judged = is_of_fabric(ports) || !table_value(ports, link->ends[0], PORT_SECONDARY);

    if (link->severity)
        return severity_name(link->severity);
    return is_judged && table_value(ports, link->ends[0], PORT_STATE) >= LINK_ACTIVE ? "ok"
                                                                                     : "unknown";
}

/* Of both ends together, as top shows them: the rate, or with `in_total` the count. */
static uint64_t sum_of_ends(const struct link_source *source, const struct link *link,
                            enum rate_column column, bool in_total)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < link->end_count; i++) {
        uint64_t value;

        if (in_total)
            rate_total(source->ports, link->ends[i], column, &value);
        else
            rate_of(reading_of(source, link->ends[i]), column, &value);
        sum += MIN(value, UINT64_MAX - sum);
    }
    return sum;
}

/* The end with the higher value, or else the only end that has one. Both ends count the same
 * link-down, and each direction stalls by itself, so neither figure is a sum. */
static size_t higher_end(const struct table *ports, const struct link *link, unsigned column)
{
    size_t one = link->ends[0];
    size_t other = link->ends[link->end_count - 1];
    uint64_t value;

    return table_get(ports, one, column, &value) && value >= table_value(ports, other, column)
               ? one
               : other;
}

static uint64_t higher_value(const struct table *ports, const struct link *link, unsigned column)
{
    return table_value(ports, higher_end(ports, link, column), column);
}

static uint64_t busiest_direction(const struct link_source *source, const struct link *link)
{
    uint64_t most = 0;

    for (size_t i = 0; i < link->end_count; i++) {
        for (enum rate_column column = RATE_TRANSMIT_BYTES; column <= RATE_RECEIVE_BYTES;
             column++) {
            uint64_t rate;

            rate_of(reading_of(source, link->ends[i]), column, &rate);
            most = MAX(most, rate);
        }
    }
    return most;
}

/* A root may hardly wait itself, so it ranks by the ports that it holds up. */
static uint64_t rank_as_root(const struct link_source *source, const struct link *link)
{
    uint64_t most = 0;

    for (size_t i = 0; source->topology && i < link->end_count; i++) {
        struct blame blame = blame_of_end(source->topology->tables, link->ends[i]);

        if (blame.role == BLAME_ROOT)
            most = MAX(most, 1 + table_value(blame.roots, blame.root, ROOT_VICTIMS));
    }
    return most;
}

static void rank(const struct link_source *source, enum link_order order, struct link *link)
{
    if (order == BY_ERRORS) {
        link->ranks[0] = sum_of_ends(source, link, RATE_ERRORS, false);
        link->ranks[1] = is_faulty(link);
        link->ranks[2] = sum_of_ends(source, link, RATE_ERRORS, true);
        link->ranks[3] = higher_value(source->ports, link, PORT_LINK_DOWNED);
    } else if (order == BY_FLAPS) {
        link->ranks[0] = higher_value(source->ports, link, PORT_LINK_DOWNED);
        link->ranks[1] = is_faulty(link);
    } else if (order == BY_STALLED) {
        link->ranks[0] = higher_value(source->ports, link, PORT_STALLED);
        link->ranks[1] = sum_of_ends(source, link, RATE_WAIT_TICKS, false);
    } else if (order == BY_CONGESTION) {
        link->ranks[0] = sum_of_ends(source, link, RATE_DISCARDS, false);
        link->ranks[1] = rank_as_root(source, link);
        link->ranks[2] = higher_value(source->ports, link, PORT_STALLED);
        link->ranks[3] = sum_of_ends(source, link, RATE_WAIT_TICKS, false);
        link->ranks[4] = sum_of_ends(source, link, RATE_DISCARDS, true);
    } else {
        link->ranks[0] = busiest_direction(source, link);
    }
}

static int compare_links(const void *left, const void *right)
{
    const struct link *one = left;
    const struct link *other = right;

    for (size_t i = 0; i < COUNT_OF(one->ranks); i++)
        if (one->ranks[i] != other->ranks[i])
            return one->ranks[i] > other->ranks[i] ? -1 : 1;
    return one->ends[0] < other->ends[0] ? -1 : 1;
}

/* Returns how many there are before the query's choice. */
static size_t select_links(const struct link_source *source, const struct link_query *query,
                           struct link *links, size_t *count)
{
    const struct table *ports = source->ports;
    size_t total = 0;

    for (size_t row = 0; row < table_row_count(ports); row++) {
        const struct topology_port *port =
            source->topology ? source->topology->port_of_row[row] : NULL;
        const struct topology_port *far = port ? port_partner(port) : NULL;

        if (port && port_side_a(port) != port)
            continue;
        total++;
        if (!matches(source, row, query->filter))
            continue;

        struct link link = {{row}, 1, concerns_severity(source->report, ports, row), {0}};
        if (far && far->is_published)
            link.ends[link.end_count++] = far->row;
        if (query->errors_only && !is_faulty(&link) &&
            !sum_of_ends(source, &link, RATE_ERRORS, true) &&
            !higher_value(ports, &link, PORT_LINK_DOWNED))
            continue;
        rank(source, (enum link_order)query->order, &link);
        links[(*count)++] = link;
    }
    return total;
}

static json_t *describe_end(const struct link_source *source, size_t row)
{
    const struct table *ports = source->ports;
    json_t *end = is_of_fabric(ports) ? json_of_end(ports, row, END_LABEL_GUID) : json_object();
    json_t *per_second = json_object();
    json_t *counters = json_object();
    uint64_t errors;
    uint64_t rate;

    if (!is_of_fabric(ports)) {
        json_add_label(end, NULL, ports, row, PORT_LABEL_DEVICE);
        json_add_label(end, NULL, ports, row, PORT_LABEL_PORT);
    }
    for (enum rate_column column = 0; column < RATE_COUNT; column++)
        if (rate_of(reading_of(source, row), column, &rate))
            json_object_set_new(per_second, rate_name(column), json_real((double)rate / 1000));
    for (unsigned column = 0; column < PORT_ALL_PMA_COUNTERS; column++)
        json_add_value(counters, ports, row, column);
    if (rate_total(ports, row, RATE_ERRORS, &errors))
        json_object_set_new(end, "errors", json_integer((json_int_t)MIN(errors, INT64_MAX)));
    json_add_value(end, ports, row, PORT_STALLED);
    json_object_set_new(end, "per_second", per_second);
    json_object_set_new(end, "counters", counters);
    return end;
}

static json_t *describe_link(const struct link_source *source, const struct link *link)
{
    const struct table *ports = source->ports;
    size_t row = link->ends[0];
    unsigned peer = is_of_fabric(ports) ? END_LABEL_PEER_GUID : PORT_LABEL_PEER_GUID;
    json_t *ends = json_pack("[o]", describe_end(source, row));
    json_t *object = json_pack("{so ss sb ss}", "ends", ends, "state", port_state_name(ports, row),
                               "faulty", is_faulty(link), "health", health_of(ports, link));
    uint64_t flaps;

    if (link->end_count > 1)
        json_array_append_new(ends, describe_end(source, link->ends[1]));
    else if (*table_label(ports, row, peer))
        json_array_append_new(ends, json_of_end(ports, row, peer));
    if (is_of_fabric(ports))
        json_add_label(object, NULL, ports, row, END_LABEL_CABLE);
    if (*subnet_name(source, row))
        json_object_set_new(object, "subnet_name", json_of_printable(subnet_name(source, row)));
    json_add_label(object, NULL, ports, row,
                   is_of_fabric(ports) ? END_LABEL_SPEED : PORT_LABEL_SPEED);
    for (unsigned column = PORT_LANES; column <= PORT_EXPECTED_RATE; column++)
        json_add_value(object, ports, row, column);
    if (table_get(ports, higher_end(ports, link, PORT_LINK_DOWNED), PORT_LINK_DOWNED, &flaps))
        json_object_set_new(object, "flaps", json_integer((json_int_t)MIN(flaps, INT64_MAX)));
    json_add_value(object, ports, higher_end(ports, link, PORT_STALLED), PORT_STALLED);

    json_t *congestion =
        source->topology ? congestion_of_link(source->topology->tables, link->ends, link->end_count)
                         : NULL;
    if (congestion)
        json_object_set_new(object, "congestion", congestion);
    return object;
}

static json_t *links_json(const struct link_source *source, enum link_scope scope,
                          const struct link_query *query)
{
    struct link *links = mem_alloc(table_row_count(source->ports), sizeof(*links));
    json_t *list = json_array();
    size_t count = 0;
    size_t total = select_links(source, query, links, &count);

    qsort(links, count, sizeof(*links), compare_links);
    for (size_t i = 0; i < MIN(count, query->limit); i++)
        json_array_append_new(list, describe_link(source, &links[i]));
    free(links);
    return json_pack("{ss sI sI so so*}", "scope", link_scope_names[scope], "total",
                     (json_int_t)total, "matching", (json_int_t)count, "links", list, "roots",
                     source->topology ? congestion_roots(source->topology->tables) : NULL);
}

json_t *links_of_host(const struct counter_table *ports, json_t *report,
                      const struct link_query *query)
{
    return links_json(&(struct link_source){report, ports->table, ports->readings, NULL},
                      LINKS_OF_HOST, query);
}

json_t *links_of_fabric(const struct topology *topology, json_t *report,
                        const struct link_query *query)
{
    struct link_source source = {0};

    if (topology)
        source = (struct link_source){report, snapshot_table(topology->tables, &end_schema), NULL,
                                      topology};
    return links_json(&source, LINKS_OF_FABRIC, query);
}
