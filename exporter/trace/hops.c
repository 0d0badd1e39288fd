#include "exporter/trace/hops.h"

#include "alerts/rule.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/schema/port.h"
#include "exporter/api/rates.h"
#include "exporter/api/rows.h"

json_t *hop_place(const struct topology_node *node, unsigned port)
{
    return json_pack("{ss so so*}", "guid", text_of_guid(node->info.guid).text, "node",
                     json_of_printable(node->name), "port", port ? json_integer(port) : NULL);
}

static enum severity severity_of(json_t *alert)
{
    return json_object_get(alert, "silencedBy")
               ? SEVERITY_INFO
               : severity_parse(json_text_under(alert, "labels", "severity"));
}

static int compare_alerts(const void *left, const void *right)
{
    return (int)severity_of(*(json_t *const *)right) - (int)severity_of(*(json_t *const *)left);
}

/* The worst comes first. */
static json_t *alerts_on(json_t *report, const char *cable)
{
    char *key = mem_format("cable/%s", cable);
    json_t *alerts = json_array();
    json_t *position;
    size_t i;

    json_array_foreach(json_object_get(json_object_get(report, "concerns"), key), i, position)
        json_array_append(alerts, json_array_get(json_object_get(report, "alerts"),
                                                 (size_t)json_integer_value(position)));
    free(key);
    json_array_sort(alerts, compare_alerts);
    return alerts;
}

static bool is_counted(const struct topology_port *port)
{
    return port && port->is_published && port->counters_are_current;
}

/* Errors are those of both ends, as either end may see a bad cable. Only the sender waits. */
static void add_counters(json_t *hop, const struct table *ends, const struct topology_port *exit)
{
    const struct topology_port *const ports[] = {exit, port_partner(exit)};
    uint64_t errors = 0;
    double errors_per_second = 0;
    uint64_t value;

    for (size_t i = 0; i < COUNT_OF(ports); i++) {
        if (is_counted(ports[i]) && rate_total(ends, ports[i]->row, RATE_ERRORS, &value)) {
            errors += MIN(value, INT64_MAX - errors);
            json_object_set_new(hop, "errors", json_integer((json_int_t)errors));
        }
        if (is_counted(ports[i]) && rate_of(ports[i]->counters, RATE_ERRORS, &value)) {
            errors_per_second += (double)value / 1000;
            json_object_set_new(hop, "errors_per_second", json_real(errors_per_second));
        }
    }
    if (!is_counted(exit))
        return;
    json_add_value(hop, ends, exit->row, PORT_STALLED);
    if (rate_of(exit->counters, RATE_WAIT_TICKS, &value))
        json_object_set_new(hop, "transmit_wait_ticks_per_second", json_real((double)value / 1000));
}

/* Without an alert, only a link that is seen to work is called ok. */
static const char *health_of(const struct topology_port *exit, json_t *alerts)
{
    bool is_seen_to_work =
        exit->state >= LINK_ACTIVE && (is_counted(exit) || is_counted(port_partner(exit)));
    enum severity worst = severity_of(json_array_get(alerts, 0));

    if (worst >= SEVERITY_WARNING || (worst && is_seen_to_work))
        return severity_name(worst);
    return is_seen_to_work ? "ok" : "unknown";
}

static json_t *describe_hop(const struct topology_port *exit, const struct table *ends,
                            json_t *report)
{
    static const char *const states[] = {"unknown", "down", "init", "armed", "active"};
    const struct topology_port *side = port_side_a(exit);
    const struct port_text cable = port_text(side->node->info.guid, side->number);
    const struct link_mode mode = exit->link.active;
    json_t *hop = hop_place(exit->node, exit->number);
    json_t *alerts = alerts_on(report, cable.text);

    if (exit->peer)
        json_object_set_new(hop, "peer", hop_place(exit->peer->node, exit->peer->number));
    json_object_set_new(hop, "cable", json_string(cable.text));
    json_object_set_new(hop, "state", json_string(states[MIN(exit->state, LINK_ACTIVE)]));
    if (link_mode_rate(mode)) {
        json_object_set_new(hop, "link", json_string(link_mode_text(mode).text));
        json_object_set_new(hop, "rate_bytes_per_second",
                            json_integer((json_int_t)link_mode_rate(mode)));
    }
    add_counters(hop, ends, exit);
    json_object_set_new(hop, "health", json_string(health_of(exit, alerts)));
    json_object_set_new(hop, "alerts", alerts);
    return hop;
}

json_t *hops_describe(const struct route *route, const struct topology *topology, json_t *report)
{
    const struct table *ends = snapshot_table(topology->tables, &end_schema);
    json_t *hops = json_array();

    for (size_t i = 0; i < route->count; i++)
        json_array_append_new(hops, describe_hop(route->exits[i], ends, report));
    return hops;
}
