/* The local ports that a sweep starts from. */
#include "collectors/base/clock.h"
#include "tests/unit/sweep_rig.h"

#include <errno.h>

static int sweep_result(void)
{
    struct sweep_order order = rig_order();

    return sweeper_sweep(rig.sweeper, &order);
}

TEST(a_sweep_that_is_cut_off_from_the_fabric_fails)
{
    rig_build(1, 1, 2);
    sweep();
    scripted_unlink(rig.fabric->host, 1);
    ck_assert_int_eq(sweep_result(), -ENETDOWN);
    scripted_link(rig.fabric->host, 1, rig.leaves[0], 1);
    ck_assert_int_eq(sweep_result(), 0);
}

TEST(back_to_back_a_pulled_cable_hides_nothing_once_it_is_known)
{
    rig_build(1, 1, 2);
    scripted_unlink(rig.hosts[0], 1);
    scripted_unlink(rig.hosts[1], 1);
    rig_restart();
    ck_assert_int_eq(sweep_result(), -ENETDOWN);
    scripted_link(rig.hosts[0], 1, rig.hosts[1], 1);
    sweep();
    scripted_unlink(rig.hosts[0], 1);
    ck_assert_int_eq(sweep_result(), 0);
}

TEST(a_local_port_that_ignores_us_is_left_alone_for_a_while)
{
    rig_build(1, 1, 2);

    struct scripted_node *guarded = scripted_add(rig.fabric, NODE_ADAPTER, 1, "guarded");
    guarded->silent = true;
    rig_add_local_port(1, guarded);
    sweep();
    sweep();

    unsigned asked = guarded->asked;
    sweep();
    ck_assert_uint_eq(guarded->asked, asked);
    rig.fabric->now_ms += MINUTE_MS;
    sweep();
    ck_assert_uint_gt(guarded->asked, asked);
}

TEST(the_only_port_with_a_link_is_always_tried)
{
    rig_build(1, 1, 2);
    rig_add_local_port(1, scripted_add(rig.fabric, NODE_ADAPTER, 1, "uncabled"));
    rig.fabric->host->silent = true;
    rig_restart();
    for (int round = 0; round < 3; round++)
        ck_assert_int_eq(sweep_result(), -ENETDOWN);
    rig.fabric->host->silent = false;
    ck_assert_int_eq(sweep_result(), 0);
}
