/* The rules of a counter's rise. */
#include "collectors/base/macros.h"
#include "collectors/counters/reading.h"
#include "tests/unit/unit.h"

enum { COLUMN = 5, CEILING = 65535, UNREAD = -1, CLEAR = -2, UNCONFIRMED_CLEAR = -3, NO_RATE = -1 };

static const struct {
    int64_t steps[5]; /* ended by 0, and a second apart */
    uint64_t rise;    /* from the first reading to the last */
    double rate;
    bool has_fallen;
} stories[] = {
    {{100}, 0, NO_RATE, false},
    {{100, 100}, 0, 0, false},
    {{100, 130, 150}, 50, 20, false},
    {{100, 30}, 0, NO_RATE, true},
    {{100, 130, 10, 15}, 35, 5, false},
    {{100, UNREAD, 150}, 50, NO_RATE, false},
    {{100, UNREAD, 50}, 0, NO_RATE, true},
    {{65000, CEILING}, 535, 535, false},
    {{CEILING, 900000}, 0, NO_RATE, false},
    {{CEILING, UNREAD, 900000, 900005}, 5, 5, false},
    {{55000, CLEAR, 55000}, 55000, 55000, false},
    {{CEILING, CLEAR, CEILING, CLEAR, 7}, CEILING + 7, 7, false},
    {{55000, UNCONFIRMED_CLEAR, 9}, 9, 9, false},
    {{55000, UNCONFIRMED_CLEAR, 55009}, 9, 9, false},
    {{55000, UNCONFIRMED_CLEAR, 55009, 3}, 9, NO_RATE, true},
};

static const struct counter_reading *take_step(const struct counter_reading *last, int64_t step)
{
    static uint64_t now_ms;
    uint64_t values[COLUMN + 1] = {[0] = 1, [COLUMN] = (uint64_t)step};

    if (step == CLEAR || step == UNCONFIRMED_CLEAR)
        return counter_reading_after_clear(last, BIT(COLUMN), step == CLEAR);
    return counter_reading_next(last, &(struct counter_sample){
                                          .at_ms = now_ms += 1000,
                                          .present = BIT(0) | (step == UNREAD ? 0 : BIT(COLUMN)),
                                          .full = step == CEILING ? BIT(COLUMN) : 0,
                                          .values = values,
                                      });
}

TEST_EACH(a_rise_knows_of_ceilings_gaps_and_clears, stories)
{
    const int64_t *steps = stories[_i].steps;
    const struct counter_reading *first = take_step(NULL, steps[0]);
    const struct counter_reading *last = counter_reading_acquire(first);
    double rate = NO_RATE;

    for (size_t i = 1; i < COUNT_OF(stories[_i].steps) && steps[i]; i++) {
        const struct counter_reading *next = take_step(last, steps[i]);

        counter_reading_release(last);
        last = next;
    }
    ck_assert_uint_eq(counter_rise_between(first, last, COLUMN), stories[_i].rise);
    ck_assert_int_eq(counter_rate(last, BIT(COLUMN), &rate), stories[_i].rate != NO_RATE);
    ck_assert_double_eq(rate, stories[_i].rate);
    ck_assert_uint_eq(counter_masks(last)->fallen, stories[_i].has_fallen ? BIT(COLUMN) : 0);
    ck_assert_uint_eq(counter_value(last, 0), 1);
    counter_reading_release(first);
    counter_reading_release(last);
}
