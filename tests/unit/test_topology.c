/* The published topology, as a reader of it sees it. */
#include "tests/unit/sweep_rig.h"

static const struct topology_port *port_of(const struct scripted_node *node, unsigned number)
{
    return node_port(topology_find_node(rig.topology, node->guid), number);
}

TEST(a_topology_does_not_change_with_later_sweeps)
{
    rig_build(2, 1, 3);
    rig.hosts[4]->ports[1].counters[PORT_SYMBOL_ERRORS] = 7;
    sweep();

    const struct topology *held = topology_acquire(rig.topology);
    const struct topology_port *port = port_of(rig.hosts[4], 1);
    rig.hosts[4]->ports[1].counters[PORT_SYMBOL_ERRORS] = 9;
    sweep();
    scripted_unlink(rig.hosts[4], 1);
    rig_restart();
    sweep();
    ck_assert_uint_eq(port->state, LINK_ACTIVE);
    ck_assert_uint_eq(counter_value(port->counters, PORT_SYMBOL_ERRORS), 7);
    ck_assert_uint_eq(port->peer->node->info.guid, rig.leaves[1]->guid);
    topology_release(held);
}

TEST(an_outline_keeps_the_cabling_and_lets_the_figures_go)
{
    rig_build(2, 1, 3);
    sweep();

    const struct topology *held = topology_acquire_outline(rig.topology);
    const struct topology_port *port = port_of(rig.hosts[4], 1);
    scripted_unlink(rig.hosts[4], 1);
    sweep();
    ck_assert_uint_eq(held->references, 0);
    ck_assert_uint_eq(port->state, LINK_ACTIVE);
    ck_assert_uint_eq(port->peer->node->info.guid, rig.leaves[1]->guid);
    topology_release_outline(held);
}

TEST(each_port_says_how_it_is_known)
{
    rig_build(2, 1, 3);
    sweep();
    rig.leaves[1]->silent = true;
    sweep();
    ck_assert_uint_eq(port_of(rig.spines[0], 2)->sighting, PORT_SEEN);
    ck_assert_uint_eq(port_of(rig.leaves[1], 4)->sighting, PORT_SEEN_FROM_FAR_END);
    ck_assert_uint_eq(port_of(rig.hosts[4], 1)->sighting, PORT_UNSEEN);
    ck_assert(!rig.topology->subnets[0].is_whole);
    ck_assert(topology_is_complete(rig.topology));
}

TEST(rows_and_ports_correspond_in_a_shard)
{
    rig_build(3, 2, 12);
    rig.config.shard = "1/3";
    sweep();

    const struct table *ends = snapshot_table(rig.view, &end_schema);
    ck_assert_uint_gt(table_row_count(ends), 0);
    ck_assert_uint_lt(table_row_count(ends), rig.topology->port_count);
    for (size_t row = 0; row < table_row_count(ends); row++) {
        const struct topology_port *port = rig.topology->port_of_row[row];

        ck_assert_str_eq(table_label(ends, row, END_LABEL_GUID),
                         text_of_guid(port->node->info.guid).text);
        ck_assert_str_eq(table_label(ends, row, END_LABEL_PORT), text_of_number(port->number).text);
    }
}

TEST(a_node_is_found_by_guid_and_name_and_its_route_leads_to_it)
{
    bool is_shared;

    rig_build(3, 2, 3);
    COPY_TEXT(rig.hosts[7]->description, "wanted");
    sweep();
    sweep();

    const struct topology_node *wanted = topology_find_node(rig.topology, rig.hosts[7]->guid);
    ck_assert_ptr_eq(topology_find_name(rig.topology, "wanted", &is_shared), wanted);
    ck_assert(!is_shared);
    ck_assert(topology_find_name(rig.topology, "leaf", &is_shared) && is_shared);

    for (const struct scripted_node *node = rig.fabric->nodes; node; node = node->next) {
        const struct scripted_node *at = rig.fabric->host;
        struct mad_path path;

        ck_assert(topology_route(topology_find_node(rig.topology, node->guid), &path));
        for (unsigned hop = 0; hop < path.hops; hop++)
            at = at->ports[path.ports[hop]].peer;
        ck_assert_ptr_eq(at, node);
    }
}

static void lose_a_reading(void)
{
    rig.hosts[4]->silent = true;
    sweep();
    rig.hosts[4]->silent = false;
}

static void flap_between_sweeps(void)
{
    rig.leaves[1]->ports[2].counters[PORT_LINK_DOWNED]++;
}

static void retrain(void)
{
    rig.leaves[1]->ports[2].link.width[0] = rig.hosts[4]->ports[1].link.width[0] = 1;
}

static void recable(void)
{
    scripted_link(rig.leaves[1], 2, rig.hosts[5], 1);
    scripted_link(rig.leaves[1], 3, rig.hosts[4], 1);
}

static void (*const events[])(void) = {full_sweep, lose_a_reading, flap_between_sweeps, retrain,
                                       recable};

TEST_EACH(the_generation_changes_only_with_the_link, events)
{
    rig_build(2, 1, 3);
    sweep();

    uint32_t before = port_of(rig.hosts[4], 1)->generation;
    events[_i]();
    sweep();
    sweep();
    ck_assert_int_eq(port_of(rig.hosts[4], 1)->generation != before, _i >= 2);
}

/* However long the sweep takes to get to the port, or to end after it. */
TEST(a_rate_goes_by_the_time_at_which_its_port_was_read)
{
    double rate;

    rig_build(2, 1, 3);
    sweep();

    uint64_t first_ms = counter_read_ms(port_of(rig.hosts[2], 1)->counters);
    rig.hosts[2]->ports[1].counters[PORT_TRANSMIT_BYTES] = 1000000;
    rig.hosts[5]->silent = true;
    rig.fabric->now_ms += 10000;
    sweep();

    const struct counter_reading *reading = port_of(rig.hosts[2], 1)->counters;
    ck_assert_uint_lt(counter_read_ms(reading), rig.fabric->now_ms - MAD_USUAL_TIMEOUT_MS / 2);
    ck_assert(counter_rate(reading, BIT(PORT_TRANSMIT_BYTES), &rate));
    ck_assert_double_eq_tol(rate, 1e9 / (double)(counter_read_ms(reading) - first_ms), 0.01);
}
