#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "exporter/active/ping_verdict.h"
#include "tests/unit/unit.h"

enum { METHOD = 3, STATUS = 5, NAME = 40, TIMEOUT_MS = 1000 };

/* How the host with each LID behaves. Those above are silent. */
enum { SERVER = 1, KERNEL, LOSSY, REPEATER, LATE, SLOW, SILENT };

/* Its clock moves only while it waits in vain. */
static struct {
    struct mad_transport transport;
    uint64_t now_ms;
    uint8_t replies[8][MAD_SIZE];
    size_t reply_count;
    uint8_t held[MAD_SIZE];
    unsigned asked[SILENT];
    int failure;
} wire;

static void queue(const uint8_t *reply)
{
    memcpy(wire.replies[wire.reply_count++], reply, MAD_SIZE);
}

static int take_request(struct mad_transport *self, const struct mad_address *to,
                        const uint8_t mad[MAD_SIZE], unsigned attempt_ms, unsigned attempts)
{
    uint8_t reply[MAD_SIZE];

    (void)self;
    ck_assert(attempt_ms == TIMEOUT_MS && attempts == 1);
    if (to->lid >= SILENT)
        return 0;

    unsigned earlier = wire.asked[to->lid]++;
    memcpy(reply, mad, MAD_SIZE);
    reply[METHOD] = 0x81;
    reply[STATUS] = to->lid == SERVER ? 0 : 0x0c;
    memset(reply + NAME, '\033', MAD_SIZE - NAME);
    if (to->lid == SLOW)
        clock_sleep_ms(2);
    if (to->lid == REPEATER)
        queue(reply);
    if (to->lid == LATE && earlier)
        queue(wire.held);
    if (to->lid == LATE)
        memcpy(wire.held, reply, MAD_SIZE);
    else if (to->lid != LOSSY || earlier != 1)
        queue(reply);
    return 0;
}

static int give_reply(struct mad_transport *self, uint8_t mad[MAD_SIZE], unsigned timeout_ms)
{
    (void)self;
    if (wire.failure)
        return wire.failure;
    if (!wire.reply_count) {
        wire.now_ms += timeout_ms;
        return -EAGAIN;
    }
    memcpy(mad, wire.replies[--wire.reply_count], MAD_SIZE);
    return MAD_SIZE;
}

static uint64_t tell_time(struct mad_transport *self)
{
    (void)self;
    return wire.now_ms;
}

static int ping_all(struct ping_tally *tallies, size_t count, unsigned rounds)
{
    struct ping_tally **each = mem_alloc(count, sizeof(void *));

    wire.transport =
        (struct mad_transport){.send = take_request, .receive = give_reply, .now_ms = tell_time};
    for (size_t i = 0; i < count; i++)
        each[i] = &tallies[i];

    int err =
        ping_ports(&wire.transport,
                   &(struct ping_order){.rounds = rounds, .timeout_ms = TIMEOUT_MS}, each, count);
    free(each);
    return err;
}

static const struct {
    uint16_t lid;
    bool is_limited_member;
    enum result_status status;
    const char *part;
} hosts[] = {
    {SERVER, false, RESULT_OK, "\"server\": \"\\\\x1b\\\\x1b"},
    {KERNEL, false, RESULT_OK, "\"sent\": 4, \"received\": 4, \"lossPercent\": 0.0"},
    {LOSSY, false, RESULT_WARNING, "\"received\": 3, \"lossPercent\": 25.0"},
    {REPEATER, false, RESULT_OK, "\"received\": 4"},
    {LATE, false, RESULT_CRITICAL, "\"received\": 0"},
    {SILENT, false, RESULT_CRITICAL, "\"lossPercent\": 100.0, \"status\""},
    {SILENT, true, RESULT_UNKNOWN, "limited member"},
};

TEST_EACH(each_ping_counts_once_and_decides_the_verdict, hosts)
{
    const struct topology_node node = {.info.type = NODE_ADAPTER, .name = "node007"};
    const struct topology_port port = {.node = &node,
                                       .subnet = &(struct topology_subnet){0},
                                       .lid = hosts[_i].lid,
                                       .sighting = PORT_SEEN,
                                       .state = LINK_ACTIVE};
    struct pinged_port pinged = {
        &port, {.lid = port.lid}, {1, true, hosts[_i].is_limited_member}, 0};
    struct results results = {0};

    ck_assert_int_eq(ping_all(&pinged.tally, 1, 4), 0);
    ping_judge(&pinged, &results);
    ck_assert_uint_eq(results.counts[hosts[_i].status], 1);
    ck_assert_uint_eq(strlen(pinged.tally.server), port.lid == SERVER ? 64 : 0);

    char *text = json_dumps(results.rows, 0);
    assert_contains(text, hosts[_i].part);
    free(text);
    json_decref(results.rows);
}

TEST(a_port_that_is_not_seen_is_unknown_and_has_no_loss)
{
    const struct topology_node node = {.info.type = NODE_ADAPTER, .name = "node007"};
    const struct topology_port port = {
        .node = &node, .subnet = &(struct topology_subnet){0}, .sighting = PORT_UNSEEN};
    struct results results = {0};

    ck_assert(!port_can_be_pinged(&port));
    ping_judge(&(struct pinged_port){.port = &port}, &results);
    ck_assert_uint_eq(results.counts[RESULT_UNKNOWN], 1);

    const json_t *row = json_array_get(results.rows, 0);
    assert_contains(json_string_value(json_object_get(row, "reason")), "cannot be seen");
    ck_assert_ptr_null(json_object_get(row, "lossPercent"));
    json_decref(results.rows);
}

TEST(a_time_lies_between_the_hosts_delay_and_the_whole_run)
{
    struct ping_tally tally = {.lid = SLOW};
    const uint64_t start_ns = clock_now_ns();

    ck_assert_int_eq(ping_all(&tally, 1, 3), 0);
    ck_assert_uint_ge(tally.least_ns, 2 * NS_PER_MS);
    ck_assert_uint_le(tally.sum_ns, clock_now_ns() - start_ns);
    ck_assert(tally.least_ns <= tally.sum_ns / 3 && tally.sum_ns / 3 <= tally.most_ns);
    ck_assert_uint_eq(wire.now_ms, (uint64_t)2 * PING_ROUND_MS);
}

TEST(ten_thousand_silent_ports_share_one_time_out)
{
    enum { PORTS = 10000 };
    struct ping_tally *tallies = mem_alloc(PORTS + 1, sizeof(*tallies));

    for (size_t i = 0; i < PORTS; i++)
        tallies[i].lid = (uint16_t)(SILENT + i);
    tallies[PORTS].lid = KERNEL;
    ck_assert_int_eq(ping_all(tallies, PORTS + 1, 2), 0);
    ck_assert_uint_eq(wire.now_ms, (uint64_t)2 * (PORTS + TIMEOUT_MS));
    ck_assert(tallies[0].sent == 2 && tallies[0].received == 0 && tallies[PORTS].received == 2);
    free(tallies);
}

TEST(a_local_port_that_fails_ends_the_pings)
{
    struct ping_tally tally = {.lid = KERNEL};

    wire.failure = -EIO;
    ck_assert_int_eq(ping_all(&tally, 1, 3), -EIO);
    ck_assert_uint_eq(tally.sent, 1);
}
