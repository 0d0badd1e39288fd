#include "tests/unit/traffic_rig.h"

#include "collectors/fabric/routes.h"

#include <stdio.h>

enum { SWEEP_MS = 15000, TOP_LID = 255, BYTES_FOR_TICK = 8 };

#define HDR_BYTES_IN_SWEEP (25e9 * SWEEP_MS / 1000)

static struct {
    unsigned leaves, spines, hosts_per_leaf;
    struct load {
        struct scripted_port *port;
        double sending, stalled;
    } loads[512];
    size_t load_count;
    bool is_adaptive;
} traffic;

static unsigned exit_of_leaf(unsigned leaf, unsigned host)
{
    return host / traffic.hosts_per_leaf == leaf
               ? 1 + host % traffic.hosts_per_leaf
               : 1 + traffic.hosts_per_leaf + host % traffic.spines;
}

static const struct routes *read_tables(void *context)
{
    const struct forwarding_table *tables[COUNT_OF(rig.leaves) + COUNT_OF(rig.spines)] = {0};
    unsigned count = traffic.leaves + traffic.spines;

    (void)context;
    for (unsigned i = 0; i < count; i++) {
        bool is_leaf = i < traffic.leaves;
        struct forwarding_table *table = forwarding_table_new(
            is_leaf ? rig.leaves[i]->guid : rig.spines[i - traffic.leaves]->guid, TOP_LID);

        memset(table->exits, EXIT_NONE, TOP_LID + 1);
        for (unsigned host = 0; host < traffic.leaves * traffic.hosts_per_leaf; host++)
            table->exits[rig.hosts[host]->ports[1].lid] =
                (uint8_t)(is_leaf ? exit_of_leaf(i, host) : 1 + host / traffic.hosts_per_leaf);
        /* From one spine to another, the route goes down to the first leaf and up again. */
        for (unsigned spine = 0; spine < traffic.spines; spine++)
            table->exits[rig.spines[spine]->ports[0].lid] =
                (uint8_t)(is_leaf ? 1 + traffic.hosts_per_leaf + spine
                                  : spine != i - traffic.leaves);
        table->is_adaptive = traffic.is_adaptive;
        tables[i] = table;
    }

    const struct routes *routes = routes_new(tables, count);
    while (count--)
        forwarding_table_release(tables[count]);
    return routes;
}

static void equip(struct scripted_node **nodes, unsigned count, const char *name)
{
    for (unsigned i = 0; i < count; i++) {
        snprintf(nodes[i]->description, sizeof(nodes[i]->description), "%s%u", name, i);
        nodes[i]->pma_capabilities |= CAN_EXTEND | CAN_TRANSMIT_WAIT | CAN_WIDE_ERRORS;
        if (nodes[i]->type == NODE_SWITCH)
            nodes[i]->device_id = QUANTUM;
    }
}

void traffic_build(unsigned leaves, unsigned spines, unsigned hosts_per_leaf, enum tables tables)
{
    rig_build(leaves, spines, hosts_per_leaf);
    rig.fabric->latency_ms = 0; /* so that readings are exactly a sweep apart */
    traffic.leaves = leaves;
    traffic.spines = spines;
    traffic.hosts_per_leaf = hosts_per_leaf;
    traffic.is_adaptive = tables == ADAPTIVE_TABLES;
    equip(rig.leaves, leaves, "leaf");
    equip(rig.spines, spines, "spine");
    equip(rig.hosts, leaves * hosts_per_leaf, "node");
    rig.routes.last_read = tables == NO_TABLES ? NULL : read_tables;
    rig.hosts[0]->ports[1].has_sm = true;
    rig.hosts[0]->ports[1].sm =
        (struct sm_info){.guid = rig.hosts[0]->guid + 1, .state = SM_STANDBY};
    alerts_begin();
}

static struct load *load_of(struct scripted_node *node, unsigned port)
{
    for (size_t i = 0; i < traffic.load_count; i++)
        if (traffic.loads[i].port == &node->ports[port])
            return &traffic.loads[i];
    ck_assert_uint_lt(traffic.load_count, COUNT_OF(traffic.loads));
    traffic.loads[traffic.load_count] = (struct load){.port = &node->ports[port]};
    return &traffic.loads[traffic.load_count++];
}

void traffic_set(struct scripted_node *node, unsigned port, double sending, double stalled)
{
    *load_of(node, port) = (struct load){&node->ports[port], sending, stalled};
}

static void push(struct scripted_node *node, unsigned port, double share)
{
    double sending = load_of(node, port)->sending + share;

    traffic_set(node, port, sending, MAX(1 - sending, 0));
}

void traffic_push(unsigned from, unsigned to, double share)
{
    unsigned first = from / traffic.hosts_per_leaf;
    unsigned last = to / traffic.hosts_per_leaf;

    if (first != last) {
        push(rig.leaves[first], exit_of_leaf(first, to), share);
        push(rig.spines[to % traffic.spines], 1 + last, share);
    }
    push(rig.leaves[last], exit_of_leaf(last, to), share);
}

void traffic_stop(void)
{
    traffic.load_count = 0;
}

void traffic_run(void)
{
    for (int round = 0; round < 3; round++) {
        for (const struct load *load = traffic.loads; load < traffic.loads + traffic.load_count;
             load++) {
            load->port->counters[PORT_TRANSMIT_BYTES] +=
                (uint64_t)(load->sending * HDR_BYTES_IN_SWEEP / 4);
            load->port->counters[PORT_TRANSMIT_WAIT] +=
                (uint64_t)(load->stalled * HDR_BYTES_IN_SWEEP / BYTES_FOR_TICK);
        }
        rig.fabric->now_ms += SWEEP_MS - rig.took_ms;
        sweep();
    }
}
