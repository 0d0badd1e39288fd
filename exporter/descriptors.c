#include "exporter/descriptors.h"

#include "collectors/host/sysfs.h"

#include <sys/resource.h>

enum {
    /* Each costs the kernel a page, so not all of a very large host's files stay open. */
    MOST_KEPT_DESCRIPTORS = 8192,
    /* Left for connections, umad ports, sockets and files that are open for a moment. */
    RESERVED_DESCRIPTORS = 768,
};

void descriptors_budget(void)
{
    struct rlimit limit;
    rlim_t wanted = MOST_KEPT_DESCRIPTORS + RESERVED_DESCRIPTORS;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;

    struct rlimit raised = {MIN(wanted, limit.rlim_max), limit.rlim_max};
    if (limit.rlim_cur < raised.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;

    rlim_t usable = MIN(limit.rlim_cur, wanted);
    sysfs_set_descriptor_budget((unsigned)(usable - MIN(usable, RESERVED_DESCRIPTORS)));
}
