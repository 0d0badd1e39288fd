#include "collectors/base/clock.h"
#include "collectors/runner/runner.h"
#include "collectors/schema/port.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

/* Devices "a" and "b" count their readings. While `blocking`, "a" waits for `release`. */
static struct {
    atomic_uint readings[2];
    atomic_bool blocking;
    atomic_bool failing;
    atomic_bool has_b;
    sem_t entered;
    sem_t release;
} host = {.has_b = true};

static struct registry *registry;
static struct runner *runner;

static void list_fakes(const struct collector_config *config, struct names *parts)
{
    (void)config;
    names_add(parts, "a", 1);
    if (host.has_b)
        names_add(parts, "b", 1);
}

static int read_fake(const struct reading *reading, void *state)
{
    unsigned count = ++host.readings[*reading->name - 'a'];

    (void)state;
    if (*reading->name == 'a' && host.blocking) {
        sem_post(&host.entered);
        sem_wait(&host.release);
    }
    row_set(snapshot_add_row(reading->out, &port_schema, KEY(reading->name, "1")), PORT_LANES,
            count);
    return host.failing ? -EIO : 0;
}

static struct runner_config config_with(uint64_t max_age_ms, uint64_t timeout_ms)
{
    return (struct runner_config){
        .enabled = {true},
        .interval_ms = HOUR_MS,
        .max_age_ms = max_age_ms,
        .timeout_ms = timeout_ms,
        .collectors = {.sysfs = "/nowhere", .procfs = "/nowhere"},
    };
}

static void set_up(uint64_t max_age_ms, uint64_t timeout_ms)
{
    static const struct collector fake = {"fake", "nothing", .list = list_fakes, .read = read_fake};
    static const struct collector *const collectors[COLLECTOR_COUNT] = {&fake};
    struct runner_config config = config_with(max_age_ms, timeout_ms);

    sem_init(&host.entered, 0, 0);
    sem_init(&host.release, 0, 0);
    registry = registry_new();
    runner = runner_new(collectors, registry, NULL, &config);
}

static void *refresh(void *unused)
{
    runner_refresh(runner, ALL_SOURCES);
    return unused;
}

static const char *scrape(void)
{
    refresh(NULL);

    const struct snapshot *view = registry_acquire(registry, ALL_SOURCES);
    const char *text = render(view);
    snapshot_release(view);
    return text;
}

static void tear_down(void)
{
    ck_assert(runner_stop(runner));
    registry_free(registry);
}

TEST(young_data_is_not_read_again)
{
    set_up(HOUR_MS, MINUTE_MS);
    ck_assert(!runner_is_ready(runner));
    scrape();
    ck_assert(runner_is_ready(runner));
    const char *text = scrape();
    assert_contains(text, "runs_total{collector=\"fake\"} 1\n");
    ck_assert_uint_eq(host.readings[0], 1);
    tear_down();
}

TEST(without_a_maximum_age_every_scrape_reads_and_sees_devices_go)
{
    set_up(0, MINUTE_MS);
    scrape();
    const char *text = scrape();
    assert_contains(text, "{device=\"b\",port=\"1\"} 2\n");
    host.has_b = false;
    text = scrape();
    assert_contains(text, "{device=\"a\",port=\"1\"} 3\n");
    assert_lacks(text, "\"b\"");
    tear_down();
}

TEST(scrapes_that_wait_together_share_one_reading)
{
    pthread_t scrapers[8];

    set_up(HOUR_MS, MINUTE_MS);
    host.blocking = true;
    for (size_t i = 0; i < COUNT_OF(scrapers); i++)
        pthread_create(&scrapers[i], NULL, refresh, NULL);
    sem_wait(&host.entered);
    sem_post(&host.release);
    for (size_t i = 0; i < COUNT_OF(scrapers); i++)
        pthread_join(scrapers[i], NULL);
    ck_assert_uint_eq(host.readings[0], 1);
    tear_down();
}

TEST(a_stuck_device_is_withdrawn_holds_one_worker_and_comes_back)
{
    set_up(0, SECOND_MS);
    scrape();
    host.blocking = true;
    for (int i = 0; i < 5; i++) {
        const char *text = scrape();

        assert_lacks(text, "{device=\"a\"");
        assert_contains(text, "{device=\"b\"");
        assert_contains(text, "part_failing{collector=\"fake\",part=\"a\"} 1\n");
        assert_lacks(text, "part=\"b\"");
        assert_contains(text, "success{collector=\"fake\"} 0\n");
        assert_contains(text, "overdue_reads{collector=\"fake\"} 1\n");
    }
    ck_assert_uint_eq(host.readings[0], 2);
    ck_assert_uint_eq(host.readings[1], 6);

    host.blocking = false;
    sem_post(&host.release);
    while (!strstr(scrape(), "success{collector=\"fake\"} 1\n"))
        sched_yield();
    const char *text = scrape();
    assert_contains(text, "{device=\"a\"");
    assert_lacks(text, "part_failing");
    tear_down();
}

TEST(a_slow_device_is_served_from_its_last_reading_without_a_wait)
{
    set_up(0, SECOND_MS);
    host.blocking = true;
    scrape();
    sem_post(&host.release);

    /* Its second reading blocks too, and nothing releases that until the end. */
    while (!strstr(scrape(), "{device=\"a\",port=\"1\"} 1\n") || host.readings[0] < 2)
        sched_yield();
    const char *text = scrape();
    assert_contains(text, "{device=\"a\",port=\"1\"} 1\n");
    assert_contains(text, "success{collector=\"fake\"} 1\n");
    host.blocking = false;
    sem_post(&host.release);
    tear_down();
}

TEST(a_failure_shows_beside_the_data_that_was_read)
{
    set_up(0, MINUTE_MS);
    host.failing = true;
    const char *text = scrape();
    assert_contains(text, "success{collector=\"fake\"} 0\n");
    assert_contains(text, "\"a\"");
    tear_down();
}

TEST(a_collector_can_be_turned_off_and_on)
{
    struct runner_config config = config_with(HOUR_MS, MINUTE_MS);

    set_up(HOUR_MS, MINUTE_MS);
    scrape();
    config.enabled[0] = false;
    runner_configure(runner, &config);
    ck_assert_str_eq(scrape(), "");
    config.enabled[0] = true;
    runner_configure(runner, &config);
    const char *text = scrape();
    assert_contains(text, "{device=\"a\",port=\"1\"} 2\n");
    tear_down();
}
