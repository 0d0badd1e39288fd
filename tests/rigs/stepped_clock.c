/* For LD_PRELOAD: moves the wall clock, and no other, by as many seconds as the target of the
 * symbolic link $CLOCK_STEP says. A link can be replaced in one step while the program runs. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    const char *link = clock == CLOCK_REALTIME ? getenv("CLOCK_STEP") : NULL;
    char step[32] = "";

    if (link && readlink(link, step, sizeof(step) - 1) > 0)
        now->tv_sec += strtol(step, NULL, 10);
    return result;
}

int gettimeofday(struct timeval *now, void *zone)
{
    struct timespec exact;
    int result = clock_gettime(CLOCK_REALTIME, &exact);

    (void)zone;
    TIMESPEC_TO_TIMEVAL(now, &exact);
    return result;
}

time_t time(time_t *seconds)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    if (seconds)
        *seconds = now.tv_sec;
    return now.tv_sec;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
