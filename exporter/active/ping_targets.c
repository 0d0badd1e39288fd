#include "exporter/active/ping_targets.h"

#include "collectors/base/json.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_LISTED_NAMES = 65536, MOST_MISSING_NAMES = 8 };

bool ping_targets_include(const struct reach *reach, const struct topology_port *port)
{
    const struct spot *spot = reach_find(reach, SPOT_END, port->node->info.guid, port->number);

    if (!spot || node_is_aggregator(port->node))
        return false;
    if (port_is_on_switch(port))
        return port->peer_is_silent && !port->peer;
    return !spot->is_far_end || !port->peer || port_is_on_switch(port->peer);
}

static bool matches_a_host(struct survey *survey, struct name *target)
{
    const struct topology *topology = survey->view.topology;
    struct reach reach = {0};
    bool matches = false;

    reach_follow(&reach, &survey->view, &(struct names){target, 1, 1});
    for (size_t i = 0; i < reach_size(&reach) && !matches; i++) {
        const struct spot *spot = reach_spot(&reach, i);

        matches = spot->kind == SPOT_END &&
                  ping_targets_include(
                      &reach, node_port(topology_find_node(topology, spot->id), spot->port));
    }
    reach_fini(&reach);
    return matches;
}

struct host_key {
    char text[64];
};

/* The name up to the first of `ends`, in lower case. */
static struct host_key key_of(const char *name, const char *ends)
{
    struct host_key key = {""};

    for (size_t i = 0; i + 1 < sizeof(key.text) && !strchr(ends, name[i]); i++)
        key.text[i] = (char)tolower((unsigned char)name[i]);
    return key;
}

static void put_keys(json_t *hosts, struct host_key name, unsigned port)
{
    char with_port[sizeof(name.text) + sizeof(":4294967295")];

    snprintf(with_port, sizeof(with_port), "%s:%u", name.text, port);
    json_object_set(hosts, name.text, json_true());
    json_object_set(hosts, with_port, json_true());
}

/* As a set, which spares most names of a long hostlist a search through all nodes. */
static json_t *hosts_reached(const struct survey *survey)
{
    const struct topology *topology = survey->view.topology;
    json_t *hosts = json_object();

    for (size_t i = 0; i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        if (!ping_targets_include(&survey->reach, port))
            continue;
        put_keys(hosts, key_of(port->node->name, " ."), port->number);
        put_keys(hosts, key_of(port->node->name, " "), port->number);
        put_keys(hosts, key_of(port->node->name, ""), port->number);
    }
    return hosts;
}

static void put_missing_names(struct survey *survey, json_t *hosts, const struct names *names,
                              struct buf *out)
{
    size_t missing = 0;

    for (size_t i = 0; i < names->count && missing <= MOST_MISSING_NAMES; i++) {
        if (json_object_get(hosts, key_of(names->items[i].text, "").text) ||
            matches_a_host(survey, &names->items[i]))
            continue;
        if (++missing > MOST_MISSING_NAMES)
            buf_put_str(out, " and more");
        else
            buf_printf(out, "%s%.80s", missing > 1 ? ", " : "no host is known as ",
                       names->items[i].text);
    }
}

static void put_gap(struct survey *survey, json_t *hosts, struct name *target, struct buf *out)
{
    struct names names = {0};
    bool is_list = pattern_expand(target->text, MOST_LISTED_NAMES, &names);

    if (!matches_a_host(survey, target))
        buf_put_str(out, "matches no host, now or in the baseline");
    else if (names.count > 1)
        put_missing_names(survey, hosts, &names, out);
    if (!survey->sees_whole_fabric && (out->length || !is_list))
        buf_printf(out, "%sthe whole fabric cannot be seen from here", out->length ? "; " : "");
    names_fini(&names);
}

void ping_targets_note_gaps(struct survey *survey, struct results *results)
{
    json_t *hosts = hosts_reached(survey);

    for (size_t i = 0; i < survey->targets.count; i++) {
        struct name *target = &survey->targets.items[i];
        struct buf gap = {0};

        put_gap(survey, hosts, target, &gap);
        if (gap.length)
            results_add(results, json_pack("{so}", "node", json_of_printable(target->text)),
                        RESULT_UNKNOWN, buf_str(&gap));
        buf_fini(&gap);
    }
    json_decref(hosts);
}
