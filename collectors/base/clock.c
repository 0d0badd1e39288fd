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

void clock_sleep_ms(uint64_t duration_ms)
{
    nanosleep(&(struct timespec){(time_t)(duration_ms / SECOND_MS),
                                 (long)(duration_ms % SECOND_MS * NS_PER_MS)},
              NULL);
}
