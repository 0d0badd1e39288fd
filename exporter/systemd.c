/* The protocol is one datagram, and stable; libsystemd would bring several libraries along. */
#include "exporter/systemd.h"

#include "collectors/base/log.h"
#include "collectors/base/parse.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

void systemd_notify(const char *state)
{
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (!path || (*path != '/' && *path != '@') || strlen(path) >= sizeof(address.sun_path))
        return;
    memcpy(address.sun_path, path, strlen(path));
    if (*path == '@')
        address.sun_path[0] = '\0';

    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || sendto(fd, state, strlen(state), MSG_NOSIGNAL, (const struct sockaddr *)&address,
                         (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path))) < 0)
        log_warning("cannot tell systemd %s: %s", state, strerror(errno));
    if (fd >= 0)
        close(fd);
}

uint64_t systemd_watchdog_interval_ms(void)
{
    const char *limit = getenv("WATCHDOG_USEC");
    const char *watched = getenv("WATCHDOG_PID");
    uint64_t limit_us;
    uint64_t pid;

    if (!limit || !parse_u64(limit, &limit_us) || !limit_us ||
        (watched && (!parse_u64(watched, &pid) || pid != (uint64_t)getpid())))
        return 0;
    return MAX(limit_us / 1000 / 2, 1);
}
