#include "exporter/active/isolate.h"

#include "collectors/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 100, REAPING_MS = 500 };

static _Noreturn void be_child(const struct isolated_work *work, int result_fd)
{
    int nowhere = open("/dev/null", O_WRONLY);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A child that cannot be killed must not keep a reader of our output waiting. */
    if (nowhere >= 0) {
        dup2(nowhere, STDOUT_FILENO);
        dup2(nowhere, STDERR_FILENO);
    }
    work->run(work->order, work->result);
    _exit(write(result_fd, work->result, work->result_size) < 0);
}

static int await_result(const struct isolated_work *work, int fd)
{
    const uint64_t start_ms = clock_now_ms();

    for (uint64_t elapsed_ms = 0; elapsed_ms < work->limit_ms;
         elapsed_ms = clock_now_ms() - start_ms) {
        if (work->tick)
            work->tick(work->context, elapsed_ms);
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, TICK_MS) > 0)
            return read(fd, work->result, work->result_size) == (ssize_t)work->result_size
                       ? 0
                       : -ECHILD;
    }
    return -ETIME;
}

/* A child that is stuck in the kernel is left behind. */
static void end_child(pid_t child)
{
    const uint64_t end_ms = clock_now_ms() + REAPING_MS;

    kill(child, SIGKILL);
    while (waitpid(child, NULL, WNOHANG) == 0 && clock_now_ms() < end_ms)
        clock_sleep_ms(1);
}

int isolate(const struct isolated_work *work)
{
    int fds[2];

    if (pipe(fds))
        return -errno;

    pid_t child = fork();
    int err = child < 0 ? -errno : 0;
    if (child == 0)
        be_child(work, fds[1]);
    close(fds[1]);
    if (child > 0) {
        err = await_result(work, fds[0]);
        end_child(child);
    }
    close(fds[0]);
    return err;
}
