#include "tests/unit/sweep_rig.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"

#include <stdio.h>
#include <stdlib.h>

struct rig rig;

void rig_add_local_port(unsigned door, struct scripted_node *node)
{
    char path[64];
    char gid[64];

    rig.fabric->doors[door].node = node;
    snprintf(path, sizeof(path), "class/infiniband/hca%u/ports/1/gids/0", door);
    snprintf(gid, sizeof(gid), "fe80:0000:0000:0000:%s", text_of_guid(node->guid + 1).text + 2);
    scratch_write(path, gid);
}

void rig_begin(void)
{
    rig.fabric = scripted_new();
    rig.fabric->latency_ms = 1;
    rig_add_local_port(0, rig.fabric->host);
    rig.mad_ports = mad_ports_new(&rig.fabric->backend);
    rig.now = 1800000000;
    rig.config =
        (struct fabric_config){.node_name_map = "", .topology = "", .m_key_file = "", .shard = ""};
    names_add(&rig.config.counters, "*", 0);
}

void rig_build(unsigned leaves, unsigned spines, unsigned hosts_per_leaf)
{
    rig_begin();

    struct scripted *fabric = rig.fabric;
    for (unsigned i = 0; i < spines; i++)
        rig.spines[i] = scripted_add(fabric, NODE_SWITCH, (uint8_t)leaves, "spine");
    for (unsigned i = 0; i < leaves; i++) {
        rig.leaves[i] =
            scripted_add(fabric, NODE_SWITCH, (uint8_t)(hosts_per_leaf + spines + 2), "leaf");
        for (unsigned j = 0; j < spines; j++)
            scripted_link(rig.leaves[i], (uint8_t)(hosts_per_leaf + 1 + j), rig.spines[j],
                          (uint8_t)(i + 1));
    }
    for (unsigned i = 0; i < leaves * hosts_per_leaf; i++) {
        rig.hosts[i] = i ? scripted_add(fabric, NODE_ADAPTER, 1, "host") : fabric->host;
        scripted_link(rig.leaves[i / hosts_per_leaf], (uint8_t)(i % hosts_per_leaf + 1),
                      rig.hosts[i], 1);
    }
    scripted_set_master(fabric, rig.hosts[1], 1);
}

void rig_restart(void)
{
    struct collector_config host = {.sysfs = (char *)scratch_folder(), .procfs = "/nowhere"};
    struct baseline_config baseline = {.folder.path = (char *)scratch_folder(),
                                       .forget_after_ms = 30 * DAY_MS};
    struct fabric_plan *plan;
    struct error error;

    sweeper_free(rig.sweeper);
    ck_assert_msg(
        fabric_plan_load(&rig.config, &host, &baseline, (struct fabric_use){0}, &plan, &error) == 0,
        "%s", error.text);
    plan->cables = rig.cables;
    plan->routes = rig.routes;
    rig.sweeper = sweeper_new(plan, rig.mad_ports);
}

char *rig_write_topology(bool with_rates)
{
    struct buf text = {0};

    for (const struct scripted_node *node = rig.fabric->nodes; node; node = node->next) {
        buf_printf(&text, "%s %u \"%c-%lx\" # \"%s\"\n",
                   node->type == NODE_SWITCH ? "Switch" : "Ca", node->port_count,
                   node->type == NODE_SWITCH ? 'S' : 'H', node->guid, node->description);
        for (unsigned i = 1; i <= node->port_count; i++) {
            const struct scripted_port *port = &node->ports[i];
            const char *rate = port->link.extended[0] == 2 ? "4xEDR" : "4xHDR";

            if (port->peer)
                buf_printf(&text, "[%u] \"%c-%lx\"[%u] # %s\n", i,
                           port->peer->type == NODE_SWITCH ? 'S' : 'H', port->peer->guid,
                           port->peer_port, with_rates ? rate : "");
        }
    }

    char *path = mem_strdup(scratch_write("topology", buf_str(&text)));
    buf_fini(&text);
    return path;
}

struct sweep_order rig_order(void)
{
    return (struct sweep_order){.is_only_sweep = rig.is_command,
                                .wall_ms = (rig.now + (uint64_t)rig.clock_error) * SECOND_MS,
                                .monotonic_ms = rig.now * SECOND_MS};
}

static void run_sweep(enum walk_depth depth)
{
    bool only_changes = depth == WALK_CHANGES;
    uint64_t started_ms = rig.fabric->now_ms;

    if (!rig.sweeper)
        rig_restart();
    rig.fabric->sent = 0;
    memset(rig.fabric->by_attribute, 0, sizeof(rig.fabric->by_attribute));
    rig.now += only_changes ? 1 : 15;
    rig.runs += !only_changes;

    struct sweep_order order = rig_order();
    order.depth = depth;
    ck_assert_int_eq(sweeper_sweep(rig.sweeper, &order), rig.expected_result);
    rig.took_ms = rig.fabric->now_ms - started_ms;
    sweeper_save(rig.sweeper);
    topology_release(rig.topology);
    rig.topology = sweeper_topology(rig.sweeper);
    snapshot_release(rig.view);
    rig.view = sweeper_describe(rig.sweeper, rig.topology, snapshot_new());
    if (rig.after_sweep)
        rig.after_sweep(rig.expected_result);
    rig.expected_result = 0;
    if (!only_changes)
        sweeper_reset_counters(rig.sweeper);
    ck_assert_uint_le(rig.fabric->most_smps_in_flight, 4);
    ck_assert(rig.config.reset_saturated || rig.fabric->sets == 0);
}

bool knock(void)
{
    return rig.sweeper && sweeper_knock(rig.sweeper, NULL);
}

void sweep(void)
{
    knock();
    run_sweep(WALK_STEADY);
}

void full_sweep(void)
{
    knock();
    run_sweep(WALK_FULL);
}

void sweep_changes(void)
{
    run_sweep(WALK_CHANGES);
}

static int64_t value_in(const struct table_schema *schema, size_t row, unsigned column)
{
    uint64_t value;

    return row != SIZE_MAX && table_get(snapshot_table(rig.view, schema), row, column, &value)
               ? (int64_t)value
               : ABSENT;
}

static size_t find_end(const struct scripted_node *node, unsigned port)
{
    const struct table *ends = snapshot_table(rig.view, &end_schema);
    struct short_text guid = text_of_guid(node->guid);
    size_t row;

    if (!table_find(ends, KEY(guid.text), 1, &row))
        return SIZE_MAX;

    const char *name = table_label(ends, row, END_LABEL_NODE);
    return table_find(ends, KEY(guid.text, name, text_of_number(port).text), 3, &row) ? row
                                                                                      : SIZE_MAX;
}

int64_t end_value(const struct scripted_node *node, unsigned port, enum port_column column)
{
    return value_in(&end_schema, find_end(node, port), column);
}

const char *end_label(const struct scripted_node *node, unsigned port, enum end_label label)
{
    size_t row = find_end(node, port);

    return row == SIZE_MAX ? "no such row"
                           : table_label(snapshot_table(rig.view, &end_schema), row, label);
}

int64_t node_value(const struct scripted_node *node, enum node_column column)
{
    size_t row;
    bool found = table_find(snapshot_table(rig.view, &node_schema),
                            KEY(text_of_guid(node->guid).text), 1, &row);

    return value_in(&node_schema, found ? row : SIZE_MAX, column);
}

int64_t subnet_value(enum subnet_column column)
{
    ck_assert_uint_eq(table_row_count(snapshot_table(rig.view, &subnet_schema)), 1);
    return value_in(&subnet_schema, 0, column);
}

unsigned count_rows(const struct table_schema *schema, unsigned column, uint64_t value)
{
    unsigned count = 0;

    for (size_t row = 0; row < table_row_count(snapshot_table(rig.view, schema)); row++)
        count += value_in(schema, row, column) == (int64_t)value;
    return count;
}

void assert_all_well(void)
{
    unsigned linked = 0;

    for (const struct scripted_node *node = rig.fabric->nodes; node; node = node->next) {
        for (unsigned port = 1; port <= node->port_count; port++) {
            const struct scripted_port *own = &node->ports[port];

            if (!own->peer)
                continue;
            struct short_text peer = text_of_guid(own->peer->guid);
            linked++;
            ck_assert_int_eq(end_value(node, port, PORT_STATE), LINK_ACTIVE);
            ck_assert_str_eq(end_label(node, port, END_LABEL_PEER_GUID), peer.text);
            ck_assert_uint_eq(strtoul(end_label(node, port, END_LABEL_PEER_PORT), NULL, 10),
                              own->peer_port);
            ck_assert_int_eq(end_value(node, port, PORT_SYMBOL_ERRORS),
                             (int64_t)own->counters[PORT_SYMBOL_ERRORS]);
        }
    }
    ck_assert_uint_eq(count_rows(&end_schema, PORT_INFO, 1), linked);
    for (unsigned column = PORT_CABLING_CHANGED; column <= PORT_PEER_DUPLICATE; column++)
        ck_assert_uint_eq(count_rows(&end_schema, column, 1), 0);
    for (unsigned column = NODE_LOST; column <= NODE_DUPLICATE_LID; column++)
        ck_assert_uint_eq(count_rows(&node_schema, column, 1), 0);
    ck_assert_uint_eq(count_rows(&node_schema, NODE_RESPONSIVE, 0), 0);
}

static bool names_all(void *context, const struct accepted_place *place)
{
    (void)context, (void)place;
    return true;
}

void accept_by_name(void)
{
    struct error error;

    ck_assert_int_eq(sweeper_accept(rig.sweeper, &(struct acceptance){.names = names_all}, &error),
                     0);
}
