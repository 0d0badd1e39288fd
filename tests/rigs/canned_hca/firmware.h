/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* Counts the calls that would reach the firmware, and adds files that mlx5 has in sysfs. */
#pragma once

#include <rdma/ib_verbs.h>

/* The verbs that cost a real adapter at least one firmware command. */
enum costly_verb {
    PROCESS_MAD,
    QUERY_PORT,
    QUERY_PKEY,
    QUERY_GID,
    QUERY_DEVICE,
    GET_HW_STATS,
    COSTLY_VERBS
};

void firmware_count(enum costly_verb verb);

extern const struct ib_device_ops firmware_files;
