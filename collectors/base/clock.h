#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define SECOND_MS UINT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* Monotonic: every age, deadline and interval uses these, so a step of the clock moves none. */
uint64_t clock_now_ns(void);
uint64_t clock_now_ms(void);

struct timespec clock_timespec(uint64_t ns);
void clock_sleep_ms(uint64_t duration_ms);

/* Since 1970, for what is shown or stored. */
uint64_t clock_wall_ms(void);
