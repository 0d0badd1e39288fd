/* The pma and sm collectors on scripted replies, folded with what sysfs says. */
#include "collectors/base/clock.h"
#include "collectors/base/link.h"
#include "collectors/mad/pma.h"
#include "collectors/mad/ports.h"
#include "collectors/runner/part.h"
#include "tests/unit/scripted.h"
#include "tests/unit/unit.h"

#include <errno.h>

#define PORT "class/infiniband/hca/ports/1/"
#define SERIES(name, value) "\ninfiniband_" name "{device=\"hca\",port=\"1\"} " #value "\n"
#define SM_INTERVAL_MS (5 * MINUTE_MS)

static struct scripted *fabric;
static struct scripted_node *leaf;
static struct scripted_node *manager;
static uint64_t *counters;
static struct part *parts[COLLECTOR_COUNT];
static uint64_t now_ms = HOUR_MS;
static bool failed;

static void set_up(const char *link_layer)
{
    struct collector_config config = {(char *)scratch_folder(), "/nowhere",
                                      .sm_interval_ms = SM_INTERVAL_MS};

    fabric = scripted_new();
    leaf = scripted_add(fabric, NODE_SWITCH, 8, "leaf01");
    manager = scripted_add(fabric, NODE_ADAPTER, 1, "manager");
    scripted_link(fabric->host, 1, leaf, 7);
    scripted_link(manager, 1, leaf, 1);
    scripted_set_master(fabric, manager, 1);
    counters = fabric->host->ports[1].counters;
    scratch_write(PORT "link_layer", link_layer);
    scratch_write(PORT "gids/0", "fe80:0000:0000:0000:0000:0000:0000:0101\n");

    struct collector_context *context = context_new(&config, mad_ports_new(&fabric->backend));
    for (unsigned id = COLLECTOR_PORTS; id <= COLLECTOR_SM; id++)
        parts[id] = part_new(all_collectors[id], "hca", context);
    context_release(context);
}

/* One turn of `ports` and the other collector. */
static const char *collect(enum collector_id id)
{
    struct part_result own = part_read(parts[id], now_ms);
    const struct snapshot *both[] = {part_read(parts[COLLECTOR_PORTS], now_ms).snapshot,
                                     own.snapshot};
    const struct snapshot *merged = snapshot_merge(both, own.snapshot ? 2 : 1);
    const char *text = render(merged);

    failed = own.failed;
    snapshot_release(merged);
    snapshot_release(both[0]);
    snapshot_release(both[1]);
    return text;
}

/* Each counter gets a value of its own, small enough for four bits or not. */
TEST_TIMES(every_counter_comes_from_its_own_field, 2)
{
    bool wide = _i;

    set_up("InfiniBand");
    fabric->host->pma_capabilities |= CAN_QP1_DROPPED | (wide ? CAN_WIDE_ERRORS : 0);
    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++)
        counters[i] = (wide ? BIT(40) : 0) + (PORT_PMA_COUNTERS - i);

    const struct snapshot *snapshot = part_read(parts[COLLECTOR_PMA], now_ms).snapshot;
    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++) {
        uint64_t value;

        ck_assert(table_get(snapshot_table(snapshot, &port_schema), 0, i, &value));
        ck_assert_uint_eq(value, counters[i] * (i <= PORT_TRANSMIT_BYTES ? 4 : 1));
    }
    snapshot_release(snapshot);
}

TEST(an_old_agent_gives_only_what_it_has)
{
    set_up("InfiniBand");
    fabric->host->pma_capabilities = 0;
    counters[PORT_RECEIVE_BYTES] = BIT(40);

    const char *text = collect(COLLECTOR_PMA);
    assert_contains(text, SERIES("port_receive_bytes_total", 17179869180));
    assert_contains(text, "counter=\"receive_bytes\"} 1");
    assert_lacks(text, "unicast");
    assert_lacks(text, "transmit_wait");
    assert_lacks(text, "qp1_dropped");
}

TEST(extended_traffic_may_come_without_unicast_counts)
{
    set_up("InfiniBand");
    fabric->host->pma_capabilities = CAN_EXTEND_WITHOUT_CASTS;
    counters[PORT_RECEIVE_PACKETS] = BIT(33);

    const char *text = collect(COLLECTOR_PMA);
    assert_contains(text, SERIES("port_receive_packets_total", 8589934592));
    assert_lacks(text, "unicast");
}

TEST(an_agent_that_refuses_what_it_advertised_is_read_narrowly)
{
    set_up("InfiniBand");
    fabric->host->refused_attribute = PMA_PORT_COUNTERS_EXTENDED;
    counters[PORT_RECEIVE_PACKETS] = 9;
    const char *text = collect(COLLECTOR_PMA);
    assert_contains(text, SERIES("port_receive_packets_total", 9));
    ck_assert(!failed);
}

static void saturate_sysfs_but_not_the_agent(void)
{
    set_up("InfiniBand");
    fabric->host->pma_capabilities |= CAN_WIDE_ERRORS;
    counters[PORT_SYMBOL_ERRORS] = 70000;
    counters[PORT_LINK_DOWNED] = 2;
    counters[PORT_UNICAST_RECEIVE_PACKETS] = 1;
    scratch_write(PORT "counters/symbol_error", "65535\n");
    scratch_write(PORT "counters/link_downed", "2\n");
    scratch_write(PORT "counters/unicast_rcv_packets", "500\n");
}

TEST(the_wider_source_wins_and_sysfs_wins_a_tie)
{
    saturate_sysfs_but_not_the_agent();

    const char *text = collect(COLLECTOR_PMA);
    assert_contains(text, SERIES("port_symbol_errors_total", 70000));
    assert_contains(text, SERIES("port_unicast_receive_packets_total", 500));
    assert_lacks(text, "65535");
    assert_lacks(text, "saturated");
}

TEST(a_silent_agent_leaves_a_gap_rather_than_a_jump)
{
    saturate_sysfs_but_not_the_agent();
    collect(COLLECTOR_PMA);
    fabric->host->pma_silent = true;

    const char *text = collect(COLLECTOR_PMA);
    ck_assert(failed);
    assert_lacks(text, "symbol_errors");
    assert_contains(text, SERIES("port_link_downed_total", 2));

    fabric->host->pma_silent = false;
    text = collect(COLLECTOR_PMA);
    assert_contains(text, SERIES("port_symbol_errors_total", 70000));
    ck_assert(!failed);
}

TEST(a_port_that_is_down_is_not_queried_and_keeps_its_sysfs_counters)
{
    saturate_sysfs_but_not_the_agent();
    collect(COLLECTOR_PMA);
    scripted_unlink(fabric->host, 1);
    scratch_write(PORT "counters/link_downed", "3\n");
    fabric->sent = 0;
    const char *text = collect(COLLECTOR_PMA);
    assert_contains(text, SERIES("port_link_downed_total", 3));
    ck_assert_uint_eq(fabric->sent, 0);
    ck_assert(!failed);
}

TEST(a_new_lid_is_followed_and_the_old_one_left_to_its_new_owner)
{
    set_up("InfiniBand");
    counters[PORT_SYMBOL_ERRORS] = 5;
    collect(COLLECTOR_PMA);
    manager->ports[1].lid = fabric->host->ports[1].lid;
    manager->ports[1].counters[PORT_SYMBOL_ERRORS] = 999;
    fabric->host->ports[1].lid = 44;
    const char *text = collect(COLLECTOR_PMA);
    assert_contains(text, SERIES("port_symbol_errors_total", 5));
}

TEST_TIMES(a_port_that_never_answers_is_asked_rarely, 2)
{
    set_up("InfiniBand");
    fabric->host->silent = true;
    for (uint64_t end_ms = now_ms + HOUR_MS; now_ms < end_ms; now_ms += 15 * SECOND_MS)
        collect(_i ? COLLECTOR_SM : COLLECTOR_PMA);
    ck_assert_uint_le(fabric->sent, MAD_ATTEMPTS + 5);
    ck_assert(!failed);
}

TEST(an_ethernet_port_gets_no_mads)
{
    set_up("Ethernet");
    collect(COLLECTOR_PMA);
    const char *text = collect(COLLECTOR_SM);
    assert_lacks(text, "infiniband_sm_");
    ck_assert_uint_eq(fabric->opened, 0);
}

TEST(access_that_is_granted_later_is_picked_up)
{
    set_up("InfiniBand");
    fabric->open_error = -EACCES;
    const char *text = collect(COLLECTOR_PMA);
    assert_lacks(text, "symbol_errors");
    ck_assert(!failed);
    fabric->open_error = 0;
    text = collect(COLLECTOR_PMA);
    assert_contains(text, "symbol_errors");
}

TEST(both_collectors_share_a_port_and_reopen_it_after_a_reset)
{
    set_up("InfiniBand");
    collect(COLLECTOR_PMA);
    collect(COLLECTOR_SM);
    ck_assert_uint_eq(fabric->opened, 1);
    fabric->unplugged = true;
    collect(COLLECTOR_PMA);
    fabric->unplugged = false;
    const char *text = collect(COLLECTOR_PMA);
    assert_contains(text, "symbol_errors");
    text = collect(COLLECTOR_SM);
    assert_contains(text, SERIES("sm_up", 1));
    ck_assert_uint_eq(fabric->opened, 2);
}

TEST(the_master_and_the_far_end_are_named_and_keys_are_not)
{
    set_up("InfiniBand");

    const char *text = collect(COLLECTOR_SM);
    assert_contains(text, "guid=\"0x0000000000000301\",lid=\"3\",node=\"manager\"} 1");
    assert_contains(text, SERIES("sm_up", 1));
    assert_contains(text, SERIES("sm_state", 3));
    assert_contains(text, SERIES("sm_priority", 7));
    assert_contains(text, SERIES("sm_activity_total", 1));
    assert_contains(text, "peer_guid=\"0x0000000000000200\",peer_node=\"leaf01\",peer_port=\"7\",");
    assert_lacks(text, "5ec2e7");
    ck_assert_uint_eq(fabric->sets, 0);
}

TEST(the_sm_is_asked_rarely_and_at_uneven_times)
{
    uint64_t asked_ms = now_ms;
    uint64_t shortest_ms = UINT64_MAX;
    uint64_t longest_ms = 0;

    set_up("InfiniBand");
    collect(COLLECTOR_SM);
    while (fabric->sm_queries < 60) {
        unsigned queries = fabric->sm_queries;
        unsigned sent = fabric->sent_beyond_host;

        now_ms += 15 * SECOND_MS;
        collect(COLLECTOR_SM);
        if (fabric->sm_queries == queries) {
            ck_assert_uint_eq(fabric->sent_beyond_host, sent);
            continue;
        }
        shortest_ms = MIN(shortest_ms, now_ms - asked_ms);
        longest_ms = MAX(longest_ms, now_ms - asked_ms);
        asked_ms = now_ms;
    }
    ck_assert_uint_ge(shortest_ms, SM_INTERVAL_MS / 2);
    ck_assert_uint_le(longest_ms, SM_INTERVAL_MS * 3 / 2);
    ck_assert_uint_gt(longest_ms - shortest_ms, SM_INTERVAL_MS / 3);
}

TEST(a_new_master_is_seen_at_once)
{
    set_up("InfiniBand");
    collect(COLLECTOR_SM);
    scripted_set_master(fabric, leaf, 0);
    const char *text = collect(COLLECTOR_SM);
    assert_contains(text, "guid=\"0x0000000000000200\",lid=\"2\",node=\"leaf01\"} 1");
}

TEST(a_cable_moved_between_two_turns_is_seen_at_once)
{
    set_up("InfiniBand");
    scratch_write(PORT "counters/link_downed", "0\n");
    collect(COLLECTOR_SM);
    scripted_unlink(fabric->host, 1);
    scripted_link(fabric->host, 1, leaf, 4);
    scratch_write(PORT "counters/link_downed", "1\n");
    const char *text = collect(COLLECTOR_SM);
    assert_contains(text, "peer_port=\"4\"");
}

TEST(a_hung_sm_is_down_but_still_named)
{
    set_up("InfiniBand");
    collect(COLLECTOR_SM);
    manager->ports[1].sm_hangs = true;
    now_ms += 2 * SM_INTERVAL_MS;

    const char *text = collect(COLLECTOR_SM);
    assert_contains(text, SERIES("sm_up", 0));
    assert_contains(text, "node=\"manager\"");
    assert_lacks(text, "infiniband_sm_state");
    ck_assert(!failed);

    manager->ports[1].sm_hangs = false;
    now_ms += SM_INTERVAL_MS / 3;
    text = collect(COLLECTOR_SM);
    assert_contains(text, SERIES("sm_up", 1));
}

TEST(a_port_in_init_has_a_far_end_but_no_sm)
{
    set_up("InfiniBand");
    fabric->host->ports[1].state = LINK_INIT;

    const char *text = collect(COLLECTOR_SM);
    assert_contains(text, SERIES("sm_up", 0));
    assert_contains(text, "peer_node=\"leaf01\"");
    ck_assert_uint_eq(fabric->sm_queries, 0);
}

TEST_TIMES(nothing_is_said_of_the_sm_without_a_way_to_ask, 3)
{
    set_up("InfiniBand");
    if (_i == 0)
        scripted_unlink(fabric->host, 1);
    fabric->host->silent = _i == 1;
    fabric->doors[0].transport.can_send_smps = _i != 2;
    const char *text = collect(COLLECTOR_SM);
    assert_lacks(text, "infiniband_sm_");
    ck_assert(!failed);
}

TEST(an_sm_that_has_stepped_down_is_no_master)
{
    set_up("InfiniBand");
    manager->ports[1].sm.state = SM_STANDBY;

    const char *text = collect(COLLECTOR_SM);
    assert_contains(text, SERIES("sm_up", 0));
    assert_contains(text, SERIES("sm_state", 2));
}

TEST(a_port_with_planes_names_its_far_end_and_does_not_ask_by_lid)
{
    set_up("InfiniBand");
    fabric->doors[0].transport.has_planes = true;

    const char *text = collect(COLLECTOR_SM);
    assert_contains(text, "peer_node=\"leaf01\"");
    assert_lacks(text, "infiniband_sm_up");
    ck_assert_uint_eq(fabric->sm_queries, 0);
}
