/* When what has gone is forgotten. */
#include "collectors/base/clock.h"
#include "collectors/baseline/ageing.h"
#include "tests/unit/unit.h"

#define START_MS (1800000000 * SECOND_MS)

static struct ageing ageing;
static uint64_t gone_since;

static bool is_due(uint64_t running_ms, int64_t step_days, uint64_t forget_after_ms)
{
    bool changed = false;

    if (ageing_tick(&ageing, START_MS + running_ms + (uint64_t)step_days * DAY_MS, running_ms))
        ageing_follow_step(&ageing, &gone_since, &changed);
    return ageing_is_due(&ageing, &gone_since, forget_after_ms, &changed);
}

static const int64_t steps_days[] = {0, 1, 31, 400, -1, -400};

TEST_EACH(a_step_makes_the_wait_neither_shorter_nor_longer, steps_days)
{
    ck_assert(!is_due(0, 0, 30 * DAY_MS));
    ck_assert(!is_due(10 * DAY_MS, steps_days[_i], 30 * DAY_MS));
    ck_assert(!is_due(30 * DAY_MS - SECOND_MS, steps_days[_i], 30 * DAY_MS));
    ck_assert(is_due(30 * DAY_MS, steps_days[_i], 30 * DAY_MS));
    ck_assert_str_eq(ageing_text(&ageing, gone_since).text, "30 days");
}

static const struct {
    uint64_t forget_after_ms;
    int64_t days_later;
    bool is_due;
} restarts[] = {
    {30 * DAY_MS, 30, true},    {30 * DAY_MS, 60, true}, {30 * DAY_MS, 61, false},
    {30 * DAY_MS, -400, false}, {SECOND_MS, 1, true},    {SECOND_MS, 2, false},
};

TEST_EACH(an_age_that_overshoots_starts_the_wait_again, restarts)
{
    uint64_t forget_after_ms = restarts[_i].forget_after_ms;

    ck_assert(!is_due(0, 0, forget_after_ms));
    ageing = (struct ageing){0};
    ck_assert_int_eq(is_due(0, restarts[_i].days_later, forget_after_ms), restarts[_i].is_due);
    ck_assert(
        is_due(forget_after_ms * !restarts[_i].is_due, restarts[_i].days_later, forget_after_ms));
}

TEST(reading_two_clocks_a_moment_apart_is_no_step)
{
    ck_assert(!ageing_tick(&ageing, START_MS, 5000));
    ck_assert(!ageing_tick(&ageing, START_MS + 15900, 20000));
    ck_assert(!ageing_tick(&ageing, START_MS + 29100, 35000));
}
