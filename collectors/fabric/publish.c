#include "collectors/fabric/publish.h"

#include "collectors/fabric/congestion.h"
#include "collectors/fabric/hosts.h"
#include "collectors/fabric/stalls.h"
#include "collectors/schema/compact.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/jobs.h"
#include "collectors/schema/port.h"

#include <math.h>

static struct short_text subnet_label(const struct topology_subnet *subnet)
{
    return subnet ? text_of_guid(subnet->id) : (struct short_text){""};
}

/* Three labels in a row: GUID, node and port. */
static void set_port_labels(struct row row, unsigned first, const struct topology_port *port)
{
    row_set_label(row, first, text_of_guid(port->node->info.guid).text);
    row_set_label(row, first + 1, port->node->name);
    row_set_label(row, first + 2, text_of_number(port->number).text);
}

static void set_link(struct row row, const struct topology_port *port)
{
    struct link_mode mode = port->link.active;

    if (port->sighting == PORT_UNSEEN)
        return;
    row_set(row, PORT_STATE, port->state);
    if (port->sighting == PORT_SEEN || port_is_up(port))
        row_set(row, PORT_PHYSICAL_STATE, port->physical_state);
    if (port->lid)
        row_set_label(row, END_LABEL_LID, text_of_number(port->lid).text);
    if (port->lid && port->lmc)
        row_set_label(row, END_LABEL_LMC, text_of_number(port->lmc).text);
    if (!port_is_up(port))
        return;
    row_set_label(row, END_LABEL_SPEED, link_speed_name(mode.speed));
    if (mode.lanes)
        row_set(row, PORT_LANES, mode.lanes);
    if (link_mode_rate(mode))
        row_set(row, PORT_RATE, link_mode_rate(mode));
}

static void set_verdicts(struct row row, const struct topology_port *port)
{
    if (link_mode_rate(port->expected))
        row_set(row, PORT_EXPECTED_RATE, link_mode_rate(port->expected));
    row_set_label(row, END_LABEL_EXPECTED_LINK, link_mode_text(port->expected).text);
    if (link_mode_rate(port->unused)) {
        row_set(row, PORT_UNDERUSED, 1);
        row_set_label(row, END_LABEL_POSSIBLE_LINK, link_mode_text(port->unused).text);
    }
    row_flag(row, PORT_LIMITED, port->is_limited);
    row_flag(row, PORT_CABLING_CHANGED, port->is_recabled);
    row_flag(row, PORT_DISPLACED, port->is_displaced);
    row_flag(row, PORT_PEER_UNRESPONSIVE, port->peer_is_silent);
    row_flag(row, PORT_PEER_DUPLICATE, port->peer_is_duplicate);
    row_flag(row, PORT_SWITCH_LOST, port->has_lost_switch);
    row_flag(row, PORT_UNCONFIGURED, port->is_unconfigured);
    if (port->is_recabled && port->usual_peer)
        set_port_labels(row, END_LABEL_EXPECTED_PEER, port->usual_peer);
}

static void set_counters(struct row row, const struct topology_port *port, uint64_t wanted)
{
    const struct counter_masks *masks = counter_masks(port->counters);
    double stalled;

    for (uint64_t left = masks->present & wanted; left; left &= left - 1) {
        unsigned i = (unsigned)__builtin_ctzll(left);

        row_set_register(row, i, counter_value(port->counters, i), masks->wide & BIT(i));
    }
    if ((wanted & BIT(PORT_TRANSMIT_WAIT)) && port_stalled_ratio(port, &stalled))
        row_set(row, PORT_STALLED, (uint64_t)llround(stalled * STALLED_SCALE));
    if (port->counters && port->fell_wall_ms)
        row_set(row, PORT_DISCONTINUITY, port->fell_wall_ms);
    if (port->counters && port->outside_clears)
        row_set(row, PORT_CLEARS, port->outside_clears);
}

/* From the values alone, Prometheus could not tell how much was counted between two clears. */
static void add_accumulated(const struct topology_port *port, uint64_t wanted,
                            const char *const *key, struct snapshot *out)
{
    const struct counter_masks *masks = counter_masks(port->counters);

    for (uint64_t left = masks->present & masks->cleared & wanted; left; left &= left - 1) {
        unsigned i = (unsigned)__builtin_ctzll(left);
        const struct column *column = &end_schema.columns[i];
        char stem[64];

        text_copy(stem, column_stem_length(column) + 1, column->name);
        row_set(snapshot_add_row(out, &accumulated_schema, KEY(key[0], key[1], key[2], stem)), 0,
                counter_accumulated(port->counters, i) * MAX(column->scale, 1));
    }
}

static void add_end(const struct topology *topology, const struct topology_port *port,
                    const char *guid, struct snapshot *out)
{
    struct short_text number = text_of_number(port->number);
    const char *const key[] = {guid, port->node->name, number.text};
    struct row row = snapshot_add_row(out, &end_schema, key);

    row_set(row, PORT_INFO, 1);
    row_set_label(row, END_LABEL_SUBNET, subnet_label(port->subnet).text);
    row_set_label(row, END_LABEL_LINK_LAYER, "InfiniBand");
    if (port->guid)
        row_set_label(row, END_LABEL_PORT_GUID, text_of_guid(port->guid).text);
    if (port->peer) {
        set_port_labels(row, END_LABEL_PEER_GUID, port->peer);
        row_set_label(row, END_LABEL_PEER_KIND, node_kind(port->peer->node->info.type));
    }
    row_set_label(row, END_LABEL_CABLE,
                  port_text(port_side_a(port)->node->info.guid, port_side_a(port)->number).text);
    row_set_label(row, END_LABEL_SIDE, port_side_a(port) == port ? "a" : "b");
    set_link(row, port);
    set_verdicts(row, port);
    set_counters(row, port, topology->counters);
    add_accumulated(port, topology->counters, key, out);
}

static void add_node(const struct topology_node *node, const char *guid, struct snapshot *out)
{
    struct row row = snapshot_add_row(out, &node_schema, KEY(guid, node->name));

    row_set(row, NODE_INFO, 1);
    row_set_label(row, NODE_LABEL_SUBNET, subnet_label(node->subnet).text);
    row_set_label(row, NODE_LABEL_KIND, node_kind(node->info.type));
    row_set_label(row, NODE_LABEL_DESCRIPTION, node->description.text);
    if (node->info.port_guid) {
        row_set_label(row, NODE_LABEL_VENDOR, text_of_hex(node->info.vendor_id, 1).text);
        row_set_label(row, NODE_LABEL_DEVICE_ID, text_of_hex(node->info.device_id, 1).text);
        row_set_label(row, NODE_LABEL_SYSTEM_GUID, text_of_guid(node->info.system_guid).text);
    }
    if (node->port_zero != PORT_ZERO_UNKNOWN)
        row_set_label(row, NODE_LABEL_PORT_ZERO,
                      node->port_zero == PORT_ZERO_ENHANCED ? "enhanced" : "base");
    if (node->info.port_count)
        row_set(row, NODE_PORTS, node->info.port_count);
    if (node->presence != NODE_UNSEEN && node->presence != NODE_IS_LOST)
        row_set(row, NODE_RESPONSIVE, node->presence != NODE_SILENT);
    row_flag(row, NODE_UNREACHABLE, node->presence == NODE_OUT_OF_REACH);
    if (node->cut_off_by)
        row_set_label(row, NODE_LABEL_CUT_OFF_BY, text_of_guid(node->cut_off_by->info.guid).text);
    if (node->presence == NODE_IS_LOST)
        row_set(row, NODE_HOSTS_CUT_OFF, node->hosts_cut_off);
    row_flag(row, NODE_LOST, node->presence == NODE_IS_LOST);
    row_flag(row, NODE_DUPLICATE_GUID, node->has_duplicate_guid);
    row_flag(row, NODE_DUPLICATE_LID, node->has_duplicate_lid);
}

static void add_host(const struct topology_node *node, const char *guid, struct snapshot *out)
{
    struct buf host = {0};

    if (node_put_host(node, &host)) {
        struct row row = snapshot_add_row(out, &node_host_schema, KEY(guid, node->name));

        row_set(row, NODE_HOST_INFO, 1);
        row_set_label(row, NODE_HOST_LABEL_HOST, buf_str(&host));
    }
    buf_fini(&host);
}

static void add_manager(const struct topology_manager *manager, uint64_t *counts,
                        struct snapshot *out)
{
    const struct topology_node *node = manager->node;
    struct row row =
        snapshot_add_row(out, &manager_schema,
                         KEY(subnet_label(manager->subnet).text, text_of_guid(node->info.guid).text,
                             node->name, text_of_number(manager->port).text));

    counts[SUBNET_STANDBY_KNOWN] |= manager->has_stood_by;
    row_set(row, MANAGER_INFO, 1);
    if (manager->port_guid)
        row_set_label(row, MANAGER_LABEL_PORT_GUID, text_of_guid(manager->port_guid).text);
    if (lid_is_unicast(manager->lid))
        row_set_label(row, MANAGER_LABEL_LID, text_of_number(manager->lid).text);
    if (manager->was_looked_for)
        row_set(row, MANAGER_UP, manager->has_answered);
    if (!manager->has_answered)
        return;
    row_set(row, MANAGER_STATE, manager->info.state);
    row_set(row, MANAGER_PRIORITY, manager->info.priority);
    row_set(row, MANAGER_ACTIVITY, manager->info.activity);
    counts[SUBNET_MASTERS] += manager->info.state == SM_MASTER;
    counts[SUBNET_STANDBYS] += manager->info.state == SM_STANDBY;
}

/* Each cable counts once. The port that a cable has been moved from is no cable of its own. */
static void count_cable(const struct topology_port *port, uint64_t *counts)
{
    if (port_side_a(port) != port ||
        (port->is_recabled && !port_is_up(port) && !port->is_displaced))
        return;
    if (port->sighting == PORT_UNSEEN)
        counts[SUBNET_LINKS_UNKNOWN]++;
    else
        counts[port_is_up(port) ? SUBNET_LINKS_UP : SUBNET_LINKS_DOWN]++;
    counts[SUBNET_LINKS_INACTIVE] += port_is_up(port) && port->state < LINK_ACTIVE;
}

/* Returns whether the subnet has a port. */
static bool count_members(const struct topology *topology, const struct topology_subnet *subnet,
                          uint64_t *counts)
{
    static const enum subnet_column column_of_type[] = {[NODE_ADAPTER] = SUBNET_ADAPTERS,
                                                        [NODE_SWITCH] = SUBNET_SWITCHES,
                                                        [NODE_ROUTER] = SUBNET_ROUTERS};
    const struct topology_node *counted = NULL;
    bool has_ports = false;

    for (size_t i = 0; i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        if (port->subnet != subnet)
            continue;
        has_ports = true;
        count_cable(port, counts);
        if (port->node != counted && port_is_up(port)) {
            counted = port->node;
            counts[column_of_type[counted->info.type]]++;
            counts[SUBNET_NODES_UNREACHABLE] += counted->presence == NODE_OUT_OF_REACH;
        }
    }
    return has_ports;
}

static void add_subnet(const struct topology *topology, const struct topology_subnet *subnet,
                       struct snapshot *out)
{
    const uint64_t remembered = BIT(SUBNET_INFO) | BIT(SUBNET_COLLECTED) |
                                BIT(SUBNET_STANDBY_KNOWN) | BIT(SUBNET_MASTER_CHANGES);
    uint64_t counts[SUBNET_COLUMNS] = {[SUBNET_INFO] = 1,
                                       [SUBNET_COLLECTED] = subnet->is_collected,
                                       [SUBNET_MASTER_CHANGES] = subnet->master_changes};

    for (size_t i = 0; i < topology->manager_count; i++)
        if (topology->managers[i].subnet == subnet)
            add_manager(&topology->managers[i], counts, out);
    if (!count_members(topology, subnet, counts) && !subnet->is_collected)
        return;

    struct row row = snapshot_add_row(out, &subnet_schema, KEY(subnet_label(subnet).text));
    row_set_label(row, SUBNET_LABEL_NAME, subnet->name);
    for (unsigned i = 0; i < SUBNET_COLUMNS; i++) {
        bool in_doubt =
            subnet->may_hide_manager && !counts[i] && (i == SUBNET_MASTERS || i == SUBNET_STANDBYS);

        if ((subnet->is_collected && !in_doubt) || (remembered & BIT(i)))
            row_set(row, i, counts[i]);
    }
    if (!subnet->is_collected)
        return;
    row_set_label(row, SUBNET_LABEL_PREFIX, text_of_guid(subnet->prefix).text);
    row_set_label(row, SUBNET_LABEL_DEVICE, subnet->device);
    row_set_label(row, SUBNET_LABEL_PORT, text_of_number(subnet->port).text);
}

const struct snapshot *publish_tables(const struct topology *topology)
{
    struct snapshot *out = snapshot_new();

    for (size_t i = 0; i < topology->node_count; i++) {
        const struct topology_node *node = &topology->nodes[i];
        struct short_text guid = text_of_guid(node->info.guid);

        for (size_t j = 0; j < node->port_count; j++)
            if (node->ports[j].is_published)
                add_end(topology, &node->ports[j], guid.text, out);
        if (node->is_published) {
            add_node(node, guid.text, out);
            add_host(node, guid.text, out);
        }
    }
    for (size_t i = 0; topology->has_subnets && i < topology->subnet_count; i++)
        add_subnet(topology, &topology->subnets[i], out);
    congestion_publish(topology, out);
    snapshot_seal(out);
    return out;
}

/* The sum must not fall when one of its counters is cleared or goes unread, as Prometheus would
 * take all the rest for new errors. */
static void add_other_errors(const struct topology_port *port, uint64_t wanted,
                             struct snapshot *out)
{
    const struct counter_masks *masks = counter_masks(port->counters);
    uint64_t sum = 0;

    if (!(masks->present & wanted))
        return;
    for (uint64_t left = masks->known & wanted; left; left &= left - 1) {
        unsigned i = (unsigned)__builtin_ctzll(left);

        sum += counter_accumulated(port->counters, i);
    }
    row_set(snapshot_add_row(out, &other_errors_schema,
                             KEY(text_of_guid(port->node->info.guid).text, port->node->name,
                                 text_of_number(port->number).text)),
            0, sum);
}

void publish_compact(const struct topology *topology, struct snapshot *out)
{
    row_set(snapshot_add_row(out, &compact_schema, NULL), 0, 1);
    for (size_t i = 0; i < topology->port_count; i++)
        if (topology->ports[i].is_published)
            add_other_errors(&topology->ports[i], topology->counters & OTHER_ERRORS, out);
}
