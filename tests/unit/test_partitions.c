/* The partitions collector over time, on the sweep rig. */
#include "collectors/partitions/collector.h"
#include "collectors/partitions/memory.h"
#include "collectors/schema/partitions.h"
#include "tests/unit/alert_rig.h"

enum { FULL = 0xffff, LIMITED = 0x7fff, STORAGE = 0x8010, PKEY_TABLE = 0x16, SWEEP_MS = 15000 };

static struct roster roster;
static struct state_folder state;
static void (*evaluate)(int result);
static uint64_t turn_ms;
static unsigned tables_read;
static unsigned most_faults;

static void take_turn(int result)
{
    struct snapshot *series = snapshot_new();
    uint64_t began_ms = rig.fabric->now_ms += SWEEP_MS;

    roster_follow_fabric(&roster, rig.topology, began_ms);
    roster_publish(&roster, began_ms, series);
    snapshot_seal(series);
    turn_ms = rig.fabric->now_ms - began_ms;
    tables_read += rig.fabric->by_attribute[1][PKEY_TABLE];

    const struct snapshot *parts[] = {rig.view, series};
    rig.view = snapshot_merge(parts, COUNT_OF(parts));
    snapshot_release(parts[0]);
    snapshot_release(parts[1]);
    evaluate(result);
    most_faults = MAX(most_faults, count_firing("PartitionMismatch"));
}

static void give_keys(struct scripted_node *node, uint16_t first, uint16_t second)
{
    node->ports[1].pkeys[0] = first;
    node->ports[1].pkeys[1] = second;
}

static void declare(const char *rules)
{
    static char path[256];

    COPY_TEXT(path, scratch_write("partitions.conf", rules));
    roster.file = path;
}

static void begin(unsigned leaves, unsigned hosts_per_leaf)
{
    static char path[256];

    rig_build(leaves, 2, hosts_per_leaf);
    for (unsigned i = 0; i < leaves * hosts_per_leaf; i++)
        give_keys(rig.hosts[i], i == 1 ? FULL : LIMITED, STORAGE);
    COPY_TEXT(path, scratch_write("keys/empty", ""));
    *strrchr(path, '/') = '\0';
    state.path = path;
    roster_init(&roster, &partitions_group, rig.mad_ports);
    roster.file = "";
    roster_configure(&roster, 30 * MINUTE_MS, false, rig.fabric->now_ms);
    partitions_group.configure(&roster, &state);
    alerts_begin();
    evaluate = rig.after_sweep;
    rig.after_sweep = take_turn;
}

static void pass_minutes(unsigned minutes)
{
    for (unsigned i = 0; i < 4 * minutes; i++)
        sweep();
}

static unsigned unknown_ports(void)
{
    return count_rows(&port_pkeys_schema, VERDICT_UNKNOWN, 1);
}

/* With remembered keys or a file; the old master stays as a standby, or its process has ended. */
TEST_TIMES(a_failover_is_no_mismatch, 4)
{
    begin(2, 3);
    if (_i & 1)
        declare("0x10 : ALL=full ;");
    pass_minutes(2);
    rig.hosts[1]->ports[1].has_sm = _i & 2;
    rig.hosts[1]->ports[1].sm.state = SM_STANDBY;
    scripted_set_master(rig.fabric, rig.hosts[2], 1);
    give_keys(rig.hosts[1], LIMITED, STORAGE);
    give_keys(rig.hosts[2], FULL, STORAGE);
    pass_minutes(2);
    ck_assert_uint_eq(unknown_ports(), 0);
    accept_by_name();
    pass_minutes(2);
    ck_assert_uint_eq(unknown_ports(), 0);
    ck_assert_uint_eq(most_faults, 0);
}

TEST(a_master_with_another_file_is_noticed_long_before_the_interval)
{
    begin(2, 3);
    pass_minutes(2);
    rig.hosts[1]->ports[1].sm.state = SM_STANDBY;
    scripted_set_master(rig.fabric, rig.hosts[2], 1);
    for (unsigned i = 0; i < 6; i++)
        give_keys(rig.hosts[i], i == 2 ? FULL : LIMITED, 0);
    pass_minutes(2);
    ck_assert_uint_eq(most_faults, 1);
    assert_contains(firing(), "0x0010 is missing at 6 ports");
}

static bool is_node(void *node, const struct accepted_place *place)
{
    return place->guids[0] == ((struct scripted_node *)node)->guid;
}

TEST(a_spare_should_get_the_keys_of_its_predecessor_until_that_is_accepted)
{
    begin(2, 3);
    pass_minutes(2);

    struct scripted_node *spare = scripted_add(rig.fabric, NODE_ADAPTER, 1, "spare");
    scripted_unlink_all(rig.hosts[5]);
    scripted_link(rig.leaves[1], 3, spare, 1);
    give_keys(spare, LIMITED, 0);
    pass_minutes(2);
    assert_contains(firing(),
                    "spare port 1 has P_Keys that are not as remembered: 0x0010 is missing");

    struct error error;
    ck_assert_int_eq(pkey_memory_accept(
                         &state, &(struct acceptance){.names = is_node, .context = spare}, &error),
                     0);
    pass_minutes(1);
    ck_assert_uint_eq(count_firing("PartitionMismatch"), 0);
    ck_assert_uint_eq(unknown_ports(), 0);
}

TEST(a_large_fabric_is_read_in_short_turns_and_then_left_alone)
{
    begin(16, 32);
    rig.fabric->latency_ms = 10;
    sweep();
    ck_assert_uint_gt(unknown_ports(), 400);
    for (unsigned i = 0; i < 12; i++) {
        sweep();
        ck_assert_uint_le(turn_ms, 2100);
    }
    ck_assert_uint_eq(unknown_ports(), 0);
    partitions_group.configure(&roster, &state); /* as at a reload */
    pass_minutes(5);
    ck_assert_uint_eq(tables_read, 512);
}

TEST(an_edited_file_is_not_held_against_earlier_readings)
{
    begin(8, 32);
    rig.fabric->latency_ms = 10;
    declare("0x10 : ALL=full ;");
    pass_minutes(2);
    declare("0x020 : ALL=full ;");
    for (unsigned i = 0; i < 256; i++)
        rig.hosts[i]->ports[1].pkeys[1] = 0x8020;
    pass_minutes(2);
    ck_assert_uint_eq(unknown_ports(), 0);
    ck_assert_uint_eq(most_faults, 0);
}

TEST(a_slow_sa_is_asked_over_several_turns)
{
    begin(2, 3);
    for (uint16_t i = 2; i < 30; i++)
        rig.hosts[0]->ports[1].pkeys[i] = 0x8100 + i;
    rig.hosts[1]->extra_latency_ms = 300;
    sweep();
    ck_assert_uint_eq(rig.fabric->sa_queries, 17);
    ck_assert_uint_eq(count_rows(&group_schema, VERDICT_UNKNOWN, 1), 13);
    pass_minutes(1);
    ck_assert_uint_eq(rig.fabric->sa_queries, 30);
    ck_assert_uint_eq(count_rows(&group_schema, GROUP_MTU, 2048), 30);
}

TEST(each_subnet_has_its_own_master_and_verdict)
{
    begin(2, 3);

    struct scripted_node *other = scripted_add(rig.fabric, NODE_SWITCH, 4, "other");
    for (uint8_t port = 1; port <= 4; port++) {
        struct scripted_node *host = scripted_add(rig.fabric, NODE_ADAPTER, 1, "far");

        scripted_link(other, port, host, 1);
        give_keys(host, port == 1 ? FULL : LIMITED, 0);
    }
    rig_add_local_port(1, other->ports[1].peer);
    scripted_set_master(rig.fabric, other->ports[1].peer, 1);
    declare("0x10 : ALL=full ;");
    pass_minutes(2);
    ck_assert_uint_eq(most_faults, 1);
    assert_contains(firing(),
                    "not as declared: 0x0010 is missing at 4 ports, such as far port 1\n");
    ck_assert_uint_eq(count_rows(&partition_schema, PARTITION_MEMBERS, 6), 2);
    ck_assert_uint_eq(count_rows(&partition_schema, PARTITION_MEMBERS, 4), 1);
}

static void stop_at_first_table(const struct scripted_node *to, const uint8_t *mad)
{
    (void)to;
    if (mad[1] == CLASS_DIRECTED && mad[17] == PKEY_TABLE)
        partitions_interrupt(&roster);
}

TEST(stopping_ends_a_reading_with_the_question_under_way)
{
    begin(2, 3);
    rig.fabric->before_request = stop_at_first_table;
    sweep();
    ck_assert_uint_eq(tables_read, 1);
    ck_assert_uint_eq(rig.fabric->sa_queries, 0);
    ck_assert_uint_eq(unknown_ports(), 5);
}
