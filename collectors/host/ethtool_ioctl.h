/* The ethtool requests that any user may make. Each takes the kernel's network lock and may block.
 * All return 0 or -errno. */
#pragma once

#include "collectors/base/macros.h"

#include <stdbool.h>

/* Returns a descriptor for the requests, or -errno. */
int ethtool_socket(void);

/* -ENODEV unless the interface of that name in our network namespace has this index and address:
 * the sysfs that named it may be another namespace's. */
MUST_CHECK int ethtool_check_identity(int fd, const char *netdev, uint64_t index,
                                      const char *address);

MUST_CHECK int ethtool_get_pause(int fd, const char *netdev, bool *receive, bool *transmit);

/* Calls `each` for every statistic. The names are fetched with the values every time, because
 * moving PFC to another priority changes them without changing their number. */
MUST_CHECK int ethtool_get_statistics(int fd, const char *netdev,
                                      void (*each)(void *context, const char *name, uint64_t value),
                                      void *context);
