#include "collectors/base/clock.h"

#include <time.h>

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_MS * NS_PER_MS + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

uint64_t clock_now_ms(void)
{
    return clock_now_ns() / NS_PER_MS;
}

uint64_t clock_wall_ms(void)
{
    return read_ns(CLOCK_REALTIME) / NS_PER_MS;
}

struct timespec clock_timespec(uint64_t ns)
{
    const uint64_t ns_per_second = SECOND_MS * NS_PER_MS;

    return (struct timespec){(time_t)(ns / ns_per_second), (long)(ns % ns_per_second)};
}

void clock_sleep_ms(uint64_t duration_ms)
{
    struct timespec duration = clock_timespec(duration_ms * NS_PER_MS);

    nanosleep(&duration, NULL);
}
