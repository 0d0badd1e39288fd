/* What a topology file replaces of a baseline, and what it leaves. */
#include "collectors/base/mem.h"
#include "tests/unit/alert_rig.h"

static void build(void)
{
    rig_build(3, 2, 3);
    alerts_begin();
    settle();
}

static void restart_with(char *topology)
{
    rig.config.topology = topology;
    alerts_restart();
    settle();
}

TEST(the_file_of_another_plane_is_foreign_although_it_lists_the_same_hosts)
{
    struct buf text = {0};

    build();
    buf_printf(&text, "Switch 36 \"S-abc\"\n");
    for (unsigned i = 0; i < 9; i++)
        buf_printf(&text, "[%u] \"H-%lx\"[2]\n", i + 1, rig.hosts[i]->guid);
    scripted_unlink_all(rig.leaves[2]);
    settle();
    restart_with(mem_strdup(scratch_write("topology", buf_str(&text))));
    buf_fini(&text);
    ck_assert_uint_eq(count_firing("TopologyFileMismatch"), 1);
    ck_assert_uint_eq(count_firing("SwitchLost"), 1);
}

TEST(the_file_of_one_plane_leaves_the_other_s_baseline)
{
    build();

    char *first_plane = rig_write_topology(true);
    struct scripted_node *own = scripted_add(rig.fabric, NODE_ADAPTER, 1, "own");
    struct scripted_node *near = scripted_add(rig.fabric, NODE_SWITCH, 8, "near");
    struct scripted_node *far = scripted_add(rig.fabric, NODE_SWITCH, 8, "far");
    rig_add_local_port(1, own);
    scripted_link(near, 1, own, 1);
    scripted_link(near, 2, far, 1);
    scripted_set_master(rig.fabric, own, 1);
    settle();
    scripted_unlink_all(far);
    settle();
    restart_with(first_plane);
    ck_assert_uint_eq(count_firing("SwitchLost"), 1);
    ck_assert_uint_eq(count_faults(), 1);
}

TEST(a_cable_that_the_file_leaves_out_is_forgotten)
{
    build();
    scripted_unlink_all(rig.hosts[4]);
    settle();
    ck_assert_uint_eq(count_faults(), 1);
    restart_with(rig_write_topology(true));
    ck_assert_uint_eq(count_faults(), 0);
}

TEST(a_file_says_nothing_of_subnet_managers)
{
    build();

    struct scripted_port *standby = &rig.hosts[4]->ports[1];
    standby->has_sm = true;
    standby->sm = (struct sm_info){rig.hosts[4]->guid + 1, .priority = 1, .state = SM_STANDBY};
    full_sweep();
    standby->has_sm = false;
    restart_with(rig_write_topology(true));
    assert_contains(firing(), "warning NoStandbySM: ");
}

TEST_TIMES(a_file_saved_after_a_link_fell_ends_no_warning_and_no_acceptance, 2)
{
    struct error error;

    build();
    rig.hosts[4]->ports[1].link.extended[0] = rig.leaves[1]->ports[2].link.extended[0] = 2;
    settle();
    if (_i)
        ck_assert_int_eq(sweeper_accept(rig.sweeper, &(struct acceptance){0}, &error), 0);
    restart_with(rig_write_topology(true));
    ck_assert_uint_eq(count_firing("LinkDegraded"), !_i);
}
