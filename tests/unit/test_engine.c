#include "collectors/mad/pma.h"
#include "tests/unit/scripted.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <pthread.h>

enum { TIMEOUT_MS = 900, SWITCH_PORTS = 100 };

static struct scripted *fabric;
static struct scripted_node *leaf;
static struct mad_shared shared;
static struct mad_engine *engine;
static struct mad_target leaf_pma;

struct tally {
    unsigned good;
    unsigned bad;
    int error;
};

/* Each port's symbol errors are its number, which shows that a reply reached its own request. */
static void set_up(unsigned max_per_second)
{
    fabric = scripted_new();
    leaf = scripted_add(fabric, NODE_SWITCH, SWITCH_PORTS, "leaf");
    scripted_link(fabric->host, 1, leaf, 1);
    for (unsigned port = 1; port <= SWITCH_PORTS; port++)
        leaf->ports[port].counters[PORT_SYMBOL_ERRORS] = port;
    fabric->latency_ms = 1;
    shared.timeout_ms = TIMEOUT_MS;
    engine = mad_engine_new(&fabric->doors[0].transport, max_per_second, &shared);
    leaf_pma.destination = mad_by_lid(CLASS_PERFORMANCE, leaf->ports[0].lid);
}

static void count_reply(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct tally *tally = context;

    (void)batch;
    if (reply->error) {
        tally->bad++;
        tally->error = reply->error;
    } else if (reply->question.attribute != PMA_PORT_COUNTERS ||
               get_bits(reply->data, 32, 16) == reply->question.payload[1]) {
        tally->good++;
    }
}

static struct tally read_ports(struct mad_target *target, unsigned count)
{
    struct tally tally = {0};
    struct mad_batch batch;

    mad_batch_init(&batch);
    for (unsigned port = 1; port <= count; port++)
        mad_batch_ask(&batch, target, PMA_QUESTION(PMA_PORT_COUNTERS, port), count_reply, &tally);
    mad_engine_run(engine, &batch);
    return tally;
}

TEST(one_agent_gets_no_more_than_its_window)
{
    set_up(MAD_MAX_PER_SECOND);
    ck_assert_uint_eq(read_ports(&leaf_pma, 100).good, 100);
    ck_assert_uint_eq(leaf->most_in_flight, MAD_TARGET_WINDOW);
    ck_assert_uint_eq(fabric->sent, 100);
    ck_assert_uint_eq(fabric->sets, 0);
}

TEST(many_agents_fill_the_windows_and_no_more)
{
    static struct mad_target targets[2][SWITCH_PORTS];
    struct tally tally = {0};
    struct mad_batch batch;

    set_up(MAD_MAX_PER_SECOND);
    mad_batch_init(&batch);
    for (unsigned port = 2; port < SWITCH_PORTS; port++) {
        struct scripted_node *node = scripted_add(fabric, NODE_ADAPTER, 1, "node");

        scripted_link(leaf, (uint8_t)port, node, 1);
        targets[0][port].destination = mad_by_path(&(struct mad_path){2, {1, (uint8_t)port}});
        targets[0][port].node = node->guid;
        targets[1][port].destination = mad_by_lid(CLASS_PERFORMANCE, node->ports[1].lid);
        mad_batch_ask(&batch, &targets[0][port], QUESTION(SMP_NODE_INFO, 0), count_reply, &tally);
        mad_batch_ask(&batch, &targets[1][port], PMA_QUESTION(PMA_CLASS_PORT_INFO, 0), count_reply,
                      &tally);
    }
    mad_engine_run(engine, &batch);
    ck_assert_uint_eq(tally.good, 2UL * (SWITCH_PORTS - 2));
    ck_assert_uint_eq(fabric->most_smps_in_flight, 4);
    ck_assert_uint_eq(fabric->most_in_flight, MAD_SMP_WINDOW + MAD_GENERAL_WINDOW);
}

TEST(the_rate_is_capped)
{
    set_up(100);
    uint64_t started_ms = fabric->now_ms;
    ck_assert_uint_eq(read_ports(&leaf_pma, 51).good, 51);
    ck_assert_uint_ge(fabric->now_ms - started_ms, 500);
    ck_assert_uint_le(fabric->now_ms - started_ms, 520);
}

TEST_TIMES(a_lost_request_is_sent_again, LOSSES_KINDS)
{
    set_up(MAD_MAX_PER_SECOND);
    fabric->losses = _i;
    leaf->lose_next = 2;
    ck_assert_uint_eq(read_ports(&leaf_pma, 1).good, 1);
    ck_assert_uint_eq(shared.counts[MAD_SENT], 3);
    ck_assert_uint_eq(shared.counts[MAD_TIMEOUTS], 2);
}

TEST(a_silent_agent_costs_one_time_out_and_then_one_attempt)
{
    set_up(MAD_MAX_PER_SECOND);
    leaf->silent = true;
    uint64_t started_ms = fabric->now_ms;
    struct tally tally = read_ports(&leaf_pma, 100);
    ck_assert_uint_eq(tally.bad, 100);
    ck_assert_int_eq(tally.error, -ETIMEDOUT);
    ck_assert_uint_eq(fabric->now_ms - started_ms, TIMEOUT_MS);

    leaf->asked = 0;
    ck_assert_uint_eq(read_ports(&leaf_pma, 100).bad, 100);
    ck_assert_uint_eq(leaf->asked, 1);

    leaf_pma.is_waited_for_briefly = true;
    started_ms = fabric->now_ms;
    ck_assert_uint_eq(read_ports(&leaf_pma, 100).bad, 100);
    ck_assert_uint_eq(fabric->now_ms - started_ms, TIMEOUT_MS / MAD_BRIEF_SHARE);

    leaf->silent = false;
    ck_assert_uint_eq(read_ports(&leaf_pma, 100).good, 100);
    ck_assert(!leaf_pma.silent);
}

/* Also from an agent that has been silent. */
TEST_TIMES(a_reply_counts_until_the_time_out, 2)
{
    set_up(MAD_MAX_PER_SECOND);
    leaf_pma.silent = _i;
    leaf->extra_latency_ms = TIMEOUT_MS - 10;
    ck_assert_uint_eq(read_ports(&leaf_pma, 8).good, 8);
}

TEST(an_ignored_optional_attribute_costs_one_time_out_and_no_other_request)
{
    struct tally tally = {0};
    struct mad_batch batch;

    set_up(MAD_MAX_PER_SECOND);
    leaf->ignored_attribute = PMA_DISCARD_DETAILS;
    mad_batch_init(&batch);
    for (unsigned port = 1; port <= 40; port++) {
        mad_batch_ask(&batch, &leaf_pma,
                      PMA_QUESTION(PMA_DISCARD_DETAILS, port, .is_optional = true), count_reply,
                      &tally);
        mad_batch_ask(&batch, &leaf_pma, PMA_QUESTION(PMA_PORT_COUNTERS, port), count_reply,
                      &tally);
    }
    mad_engine_run(engine, &batch);
    ck_assert_uint_eq(tally.good, 40);
    ck_assert_uint_eq(tally.bad, 40);
    ck_assert_uint_lt(fabric->now_ms, 1000 + 2 * TIMEOUT_MS);
    ck_assert(!leaf_pma.silent);
}

static void note_priority(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    (void)batch;
    buf_put_char(context, (char)('0' + reply->question.priority));
}

TEST(the_most_urgent_request_leaves_first)
{
    static struct mad_target targets[PRIORITY_COUNT];
    struct buf order = {0};
    struct mad_batch batch;

    set_up(100); /* one at a time */
    mad_batch_init(&batch);
    for (unsigned i = PRIORITY_COUNT; i-- > 0;) {
        targets[i].destination = mad_by_path(&(struct mad_path){1, {1}});
        for (unsigned port = 1; port <= MAD_SMP_WINDOW; port++)
            mad_batch_ask(&batch, &targets[i], QUESTION(SMP_PORT_INFO, port, .priority = i),
                          note_priority, &order);
    }
    mad_engine_run(engine, &batch);
    ck_assert_int_eq(order.data[0], '0');
    ck_assert_int_eq(order.data[order.length - 1], '2');
    buf_fini(&order);
}

TEST(a_request_carries_its_modifier_and_payload_and_only_a_clear_is_a_set)
{
    enum { GET = 1, SET = 2 };
    struct mad_destination agents[] = {mad_by_lid(CLASS_PERFORMANCE, 1),
                                       mad_by_lid(CLASS_SUBNET, 1),
                                       mad_by_path(&(struct mad_path){0})};
    uint8_t mad[MAD_SIZE];

    for (size_t i = 0; i < COUNT_OF(agents); i++) {
        for (uint16_t attribute = 0; attribute < 0x100; attribute++) {
            packet_build(mad, &agents[i],
                         &QUESTION(attribute, 0x89abcdef, .payload = (const uint8_t[]){5, 6},
                                   .payload_length = 2, .clear = 1),
                         1, 0);
            ck_assert_uint_eq(mad[1], agents[i].class);
            ck_assert_uint_eq(mad[3], i == 0 && attribute == PMA_PORT_COUNTERS ? SET : GET);
            ck_assert_uint_eq(get_bits(mad, 160, 32), 0x89abcdef);
            ck_assert_uint_eq(get_bits(mad, 512, 16), 0x0506);
        }
    }
}

TEST(late_replies_are_not_taken_for_later_requests)
{
    set_up(MAD_MAX_PER_SECOND);
    fabric->losses = LOSSES_UNREPORTED;
    leaf->extra_latency_ms = TIMEOUT_MS + 100;
    ck_assert_uint_eq(read_ports(&leaf_pma, 4).bad, 4);
    leaf->extra_latency_ms = 100;
    ck_assert_uint_eq(read_ports(&leaf_pma, 100).good, 100);
}

TEST(repeated_replies_are_dropped)
{
    set_up(MAD_MAX_PER_SECOND);
    fabric->repeats_replies = true;
    struct tally tally = read_ports(&leaf_pma, 100);
    ck_assert_uint_eq(tally.good, 100);
    ck_assert_uint_eq(tally.bad, 0);
}

TEST(busy_is_waited_out_but_not_for_ever)
{
    set_up(MAD_MAX_PER_SECOND);
    leaf->busy_next = 3;
    ck_assert_uint_eq(read_ports(&leaf_pma, 1).good, 1);
    ck_assert_uint_eq(shared.counts[MAD_BUSY], 3);
    leaf->busy_next = 1000;
    ck_assert_int_eq(read_ports(&leaf_pma, 1).error, -EBUSY);
    ck_assert_uint_gt(leaf->busy_next, 990);
}

TEST(a_redirection_is_followed_and_remembered)
{
    set_up(MAD_MAX_PER_SECOND);
    leaf->redirects = true;
    ck_assert_uint_eq(read_ports(&leaf_pma, 1).good, 1);
    ck_assert_uint_eq(read_ports(&leaf_pma, 10).good, 10);
    ck_assert_uint_eq(fabric->sent, 12);
    leaf->redirects_for_ever = true;
    ck_assert_int_eq(read_ports(&leaf_pma, 1).error, -EREMOTE);
}

TEST(refusals_and_short_replies_are_errors_without_retries)
{
    set_up(MAD_MAX_PER_SECOND);
    leaf->truncate_next = 1;
    ck_assert_int_eq(read_ports(&leaf_pma, 1).error, -EBADMSG);
    leaf->refused_attribute = PMA_PORT_COUNTERS;
    ck_assert_int_eq(read_ports(&leaf_pma, 1).error, -EOPNOTSUPP);
    ck_assert_uint_eq(fabric->sent, 2);
    ck_assert_uint_eq(shared.counts[MAD_REFUSED], 2);
}

static void unplug(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    fabric->unplugged = true;
    count_reply(batch, context, reply);
}

TEST(an_unplugged_adapter_fails_everything_at_once)
{
    struct tally tally = {0};
    struct mad_batch batch;

    set_up(MAD_MAX_PER_SECOND);
    mad_batch_init(&batch);
    for (uint8_t port = 1; port <= 50; port++)
        mad_batch_ask(&batch, &leaf_pma, PMA_QUESTION(PMA_PORT_COUNTERS, port), unplug, &tally);
    mad_engine_run(engine, &batch);
    ck_assert_uint_eq(tally.good, 1);
    ck_assert_uint_eq(tally.bad, 49);
    ck_assert_int_eq(tally.error, -ENODEV);
    ck_assert(mad_engine_is_broken(engine));
    ck_assert_uint_lt(fabric->now_ms, 1000 + TIMEOUT_MS / MAD_ATTEMPTS);
}

/* The scripted fabric is for one thread at a time. */
static pthread_mutex_t fabric_lock = PTHREAD_MUTEX_INITIALIZER;
static struct mad_transport unlocked;

static int send_locked(struct mad_transport *self, const struct mad_address *to,
                       const uint8_t mad[MAD_SIZE], unsigned attempt_ms, unsigned attempts)
{
    pthread_mutex_lock(&fabric_lock);
    int result = unlocked.send(self, to, mad, attempt_ms, attempts);
    pthread_mutex_unlock(&fabric_lock);
    return result;
}

static int receive_locked(struct mad_transport *self, uint8_t mad[MAD_SIZE], unsigned timeout_ms)
{
    pthread_mutex_lock(&fabric_lock);
    int result = unlocked.receive(self, mad, timeout_ms);
    pthread_mutex_unlock(&fabric_lock);
    return result;
}

static uint64_t slow_time(struct mad_transport *self)
{
    static atomic_uint_fast64_t calls;

    (void)self;
    return calls++ / 50;
}

static void *read_repeatedly(void *good)
{
    struct mad_target target = {.destination = leaf_pma.destination};

    for (int round = 0; round < 20; round++)
        *(unsigned *)good += read_ports(&target, 50).good;
    return NULL;
}

TEST(threads_share_one_engine)
{
    pthread_t threads[3];
    unsigned good[COUNT_OF(threads)] = {0};

    set_up(MAD_MAX_PER_SECOND);
    unlocked = fabric->doors[0].transport;
    fabric->doors[0].transport.send = send_locked;
    fabric->doors[0].transport.receive = receive_locked;
    fabric->doors[0].transport.now_ms = slow_time;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, read_repeatedly, &good[i]);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
        ck_assert_uint_eq(good[i], 1000);
    }
}
