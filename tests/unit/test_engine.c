#include "collectors/mad/pma.h"
#include "tests/unit/scripted.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <pthread.h>

enum { RETRY_BUDGET_MS = MAD_ATTEMPTS * MAD_TIMEOUT_MS, SWITCH_PORTS = 100 };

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
    engine = mad_engine_new(&fabric->doors[0].transport, max_per_second, &shared);
    leaf_pma.destination = mad_by_lid(ROUTE_PERFORMANCE, leaf->ports[0].lid);
}

static void count_reply(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct tally *tally = context;

    (void)batch;
    if (reply->error) {
        tally->bad++;
        tally->error = reply->error;
    } else if (reply->question.attribute != PMA_PORT_COUNTERS ||
               get_bits(reply->data, 32, 16) == reply->question.port) {
        tally->good++;
    }
}

static struct tally read_ports(struct mad_target *target, unsigned count)
{
    struct tally tally = {0};
    struct mad_batch batch;

    mad_batch_init(&batch);
    for (unsigned port = 1; port <= count; port++)
        mad_batch_ask(&batch, target, QUESTION(PMA_PORT_COUNTERS, port), count_reply, &tally);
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
        targets[1][port].destination = mad_by_lid(ROUTE_PERFORMANCE, node->ports[1].lid);
        mad_batch_ask(&batch, &targets[0][port], QUESTION(SMP_NODE_INFO, 0), count_reply, &tally);
        mad_batch_ask(&batch, &targets[1][port], QUESTION(PMA_CLASS_PORT_INFO, 0), count_reply,
                      &tally);
    }
    mad_engine_run(engine, &batch);
    ck_assert_uint_eq(tally.good, 2UL * (SWITCH_PORTS - 2));
    ck_assert_uint_eq(fabric->most_smps_in_flight, 4);
    ck_assert_uint_eq(fabric->most_in_flight, MAD_SMP_WINDOW + MAD_PERFORMANCE_WINDOW);
}

TEST(the_rate_is_capped)
{
    set_up(100);
    uint64_t started_ms = fabric->now_ms;
    ck_assert_uint_eq(read_ports(&leaf_pma, 51).good, 51);
    ck_assert_uint_ge(fabric->now_ms - started_ms, 500);
    ck_assert_uint_le(fabric->now_ms - started_ms, 520);
}

/* The kernel reports some losses and not others. */
TEST_TIMES(a_lost_request_is_sent_again, 2)
{
    set_up(MAD_MAX_PER_SECOND);
    fabric->kernel_reports_timeouts = _i;
    leaf->lose_next = 2;
    ck_assert_uint_eq(read_ports(&leaf_pma, 1).good, 1);
    ck_assert_uint_eq(shared.counts[MAD_SENT], 3);
    ck_assert_uint_eq(shared.counts[MAD_TIMEOUTS], 2);
}

TEST(a_silent_agent_costs_one_retry_budget_and_then_one_attempt)
{
    set_up(MAD_MAX_PER_SECOND);
    leaf->silent = true;
    uint64_t started_ms = fabric->now_ms;
    struct tally tally = read_ports(&leaf_pma, 100);
    ck_assert_uint_eq(tally.bad, 100);
    ck_assert_int_eq(tally.error, -ETIMEDOUT);
    ck_assert_uint_eq(fabric->now_ms - started_ms, RETRY_BUDGET_MS);

    leaf->asked = 0;
    ck_assert_uint_eq(read_ports(&leaf_pma, 100).bad, 100);
    ck_assert_uint_eq(leaf->asked, 1);

    leaf->silent = false;
    ck_assert_uint_eq(read_ports(&leaf_pma, 100).good, 100);
    ck_assert(!leaf_pma.silent);
}

TEST(late_replies_are_not_taken_for_later_requests)
{
    set_up(MAD_MAX_PER_SECOND);
    leaf->extra_latency_ms = RETRY_BUDGET_MS + 100;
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
        mad_batch_ask(&batch, &leaf_pma, QUESTION(PMA_PORT_COUNTERS, port), unplug, &tally);
    mad_engine_run(engine, &batch);
    ck_assert_uint_eq(tally.good, 1);
    ck_assert_uint_eq(tally.bad, 49);
    ck_assert_int_eq(tally.error, -ENODEV);
    ck_assert(mad_engine_is_broken(engine));
    ck_assert_uint_lt(fabric->now_ms, 1000 + MAD_TIMEOUT_MS);
}

/* The scripted fabric is for one thread at a time. */
static pthread_mutex_t fabric_lock = PTHREAD_MUTEX_INITIALIZER;
static struct mad_transport unlocked;

static int send_locked(struct mad_transport *self, const struct mad_address *to,
                       const uint8_t mad[MAD_SIZE], unsigned timeout_ms)
{
    pthread_mutex_lock(&fabric_lock);
    int result = unlocked.send(self, to, mad, timeout_ms);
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
