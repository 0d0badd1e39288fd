/* When sweeps and polls are due. */
#include "collectors/base/clock.h"
#include "collectors/fabric/pace.h"
#include "tests/unit/unit.h"

#define AT(ms) ((uint64_t)(ms)*NS_PER_MS)

static struct pace pace_with_polls(uint64_t state_interval_ms)
{
    return pace_of_plan(&(struct fabric_plan){.interval_ms = 15 * SECOND_MS,
                                              .discovery_interval_ms = 30 * SECOND_MS,
                                              .state_interval_ms = state_interval_ms});
}

TEST(the_first_sweep_is_full_and_then_one_in_each_discovery_interval)
{
    struct pace pace = pace_with_polls(0);

    ck_assert_int_eq(pace_begin_sweep(&pace, AT(1000)), WALK_FULL);
    ck_assert_uint_eq(pace.sweep_due_ns, AT(16000));
    ck_assert_int_eq(pace_begin_sweep(&pace, AT(16000)), WALK_STEADY);
    ck_assert_int_eq(pace_begin_sweep(&pace, AT(31000)), WALK_FULL);
}

TEST(a_walk_after_a_knock_starts_no_polls_that_are_off)
{
    struct pace pace = pace_with_polls(0);

    pace_begin_sweep(&pace, 0);
    pace_note_walk(&pace, AT(100), AT(200));
    ck_assert_uint_eq(pace.poll_due_ns, UINT64_MAX);
}

TEST(polls_take_a_fifth_of_the_time_and_their_walks_half)
{
    struct pace pace = pace_with_polls(SECOND_MS);

    pace_begin_sweep(&pace, 0);
    ck_assert_uint_eq(pace.poll_due_ns, AT(1000));
    pace_note_poll(&pace, AT(1000), AT(1100));
    pace_note_walk(&pace, AT(1100), AT(1200));
    ck_assert_uint_eq(pace.poll_due_ns, AT(2000));
    pace_note_poll(&pace, AT(2000), AT(2400));
    ck_assert_uint_eq(pace.poll_due_ns, AT(4000));
    pace_note_walk(&pace, AT(2400), AT(3400));
    ck_assert_uint_eq(pace.poll_due_ns, AT(4400));
}
