/* What ibsim cannot give a trace: adaptive routing, stale entries, and several subnets. */
#include "exporter/trace/recheck.h"
#include "tests/unit/sweep_rig.h"

enum { AR_IGNORED, AR_REFUSED, AR_OFF, AR_ON };

/* Two hosts on one of NVIDIA's switches. */
static struct {
    int (*receive)(struct mad_transport *self, uint8_t mad[MAD_SIZE], unsigned timeout_ms);
    unsigned adaptivity;
    uint16_t top;
    unsigned blocks_read;
    uint8_t gaps[2]; /* for each host, a bit for each reading in which its entry is missing */
} script;

static uint16_t lid_of(unsigned host)
{
    return rig.hosts[host]->ports[1].lid;
}

static int receive_with_tables(struct mad_transport *self, uint8_t mad[MAD_SIZE],
                               unsigned timeout_ms)
{
    int length = script.receive(self, mad, timeout_ms);
    uint64_t attribute = length == MAD_SIZE && mad[1] == 0x81 ? get_bits(mad, 128, 16) : 0;
    uint8_t *data = mad + 64;

    if (attribute == 0x0011)
        put_bits(data, 296, 24, 0x0002c9);
    if (attribute == 0x0012)
        put_bits(data, 48, 16, script.top);
    if (attribute == 0x0019) {
        for (uint8_t host = 0; host < 2; host++)
            data[lid_of(host)] = script.gaps[host] & BIT(script.blocks_read) ? EXIT_NONE : host + 1;
        script.blocks_read++;
    }
    if (attribute == 0xff20)
        data[3] = script.adaptivity == AR_ON;
    if (attribute == 0x0019 || (attribute == 0xff20 && script.adaptivity != AR_REFUSED))
        put_bits(mad, 32, 16, 0x8000);
    return length;
}

static void build(void)
{
    rig_build(1, 0, 2);
    script.receive = rig.fabric->doors[0].transport.receive;
    script.blocks_read = script.gaps[0] = script.gaps[1] = 0;
    script.top = MAX(lid_of(0), lid_of(1));
    rig.fabric->doors[0].transport.receive = receive_with_tables;
    sweep();
}

static struct lookup look_up(void)
{
    struct trace_end ends[2];

    for (unsigned i = 0; i < 2; i++)
        ends[i] = (struct trace_end){
            .port = node_port(topology_find_node(rig.topology, rig.hosts[i]->guid), 1),
            .lid = lid_of(i)};
    return recheck_routes(rig.mad_ports, rig.topology, ends, 0);
}

TEST_TIMES(adaptive_routing_is_on_off_or_unknown, AR_ON + 1)
{
    build();
    script.adaptivity = (unsigned)_i;
    if (_i == AR_IGNORED)
        rig.leaves[0]->ignored_attribute = 0xff20;

    uint64_t started_ms = rig.fabric->now_ms;
    struct lookup found = look_up();
    for (size_t i = 0; i < 2; i++) {
        ck_assert_int_eq(found.routes[i].end, ROUTE_DELIVERED);
        ck_assert_int_eq(found.routes[i].is_adaptive, _i == AR_ON);
    }
    ck_assert_int_eq(found.may_be_adaptive, _i == AR_IGNORED);
    ck_assert_uint_eq(found.questions, 3);
    ck_assert_uint_lt(rig.fabric->now_ms - started_ms, MAD_USUAL_TIMEOUT_MS / 3);
}

TEST(an_entry_above_the_top_does_not_count)
{
    build();
    ck_assert_uint_gt(lid_of(1), lid_of(0));
    script.top = lid_of(0);

    struct lookup found = look_up();
    ck_assert_int_eq(found.routes[0].end, ROUTE_NO_ENTRY);
    ck_assert_int_eq(found.routes[1].end, ROUTE_DELIVERED);
}

TEST(a_break_counts_only_if_both_readings_find_it)
{
    build();
    script.gaps[1] = BIT(0) | BIT(2) | BIT(3);
    script.gaps[0] = BIT(1);

    struct lookup found = look_up();
    ck_assert_int_eq(found.routes[0].end, ROUTE_DELIVERED);
    ck_assert_int_eq(found.routes[1].end, ROUTE_DELIVERED);
    ck_assert_uint_eq(found.questions, 6);
    ck_assert_int_eq(look_up().routes[0].end, ROUTE_NO_ENTRY);
}

TEST(a_silent_switch_is_asked_once_and_leaves_both_routes_unknown)
{
    build();
    rig.leaves[0]->silent = true;

    struct lookup found = look_up();
    ck_assert_int_eq(found.routes[0].end, ROUTE_UNKNOWN);
    ck_assert_int_eq(found.routes[1].end, ROUTE_UNKNOWN);
    ck_assert_uint_eq(found.questions, 1);
}

TEST(adapters_are_chosen_that_share_a_subnet)
{
    rig_build(1, 0, 3);

    struct scripted_node *storage = scripted_add(rig.fabric, NODE_SWITCH, 4, "storage");
    const char *const names[] = {"own mlx5_1", "gpu mlx5_1", "disk mlx5_0"};
    struct scripted_node *adapters[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        adapters[i] = scripted_add(rig.fabric, NODE_ADAPTER, 1, names[i]);
        scripted_link(storage, (uint8_t)(i + 1), adapters[i], 1);
    }
    COPY_TEXT(rig.hosts[2]->description, "gpu mlx5_0");
    rig_add_local_port(1, adapters[0]);
    sweep();

    const struct alert_input input = {.snapshot = rig.view, .topology = rig.topology};
    struct trace_end ends[2];
    struct error error;
    ck_assert_int_eq(trace_ends_find(ends, &input, (const char *[]){"gpu", "disk"}, &error), 0);
    ck_assert_str_eq(ends[0].port->node->name, "gpu mlx5_1");
    trace_ends_fini(ends);
    ck_assert_int_eq(trace_ends_find(ends, &input, (const char *[]){"gpu mlx5_0", "disk"}, &error),
                     -EINVAL);
    assert_contains(error.text, "share no subnet");
    trace_ends_fini(ends);
}
