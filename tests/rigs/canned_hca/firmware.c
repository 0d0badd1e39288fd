// SPDX-License-Identifier: MIT OR GPL-2.0
#include "firmware.h"

#include <linux/module.h>

static atomic_t calls[COSTLY_VERBS];

static int show_calls(char *text, const struct kernel_param *parameter)
{
    static const char *const names[] = {"process_mad", "query_port",   "query_pkey",
                                        "query_gid",   "query_device", "get_hw_stats"};
    int length = 0;

    for (int verb = 0; verb < COSTLY_VERBS; verb++)
        length += sprintf(text + length, "%s %d\n", names[verb], atomic_read(&calls[verb]));
    return length;
}

module_param_call(calls, NULL, show_calls, NULL, 0444);
MODULE_PARM_DESC(calls, "How often each costly verb has been called");

void firmware_count(enum costly_verb verb)
{
    atomic_inc(&calls[verb]);
}

static struct rdma_hw_stats *alloc_hw_port_stats(struct ib_device *device, u32 port)
{
    static const struct rdma_stat_desc names[] = {{"out_of_buffer"}};

    /* Without a lifespan, the kernel's cache does not hide a reading that soon follows another. */
    return rdma_alloc_hw_stats_struct(names, ARRAY_SIZE(names), 0);
}

static int get_hw_stats(struct ib_device *device, struct rdma_hw_stats *stats, u32 port, int index)
{
    firmware_count(GET_HW_STATS);
    return stats->num_counters;
}

/* node_exporter takes no device without it. */
static ssize_t board_id_show(struct device *device, struct device_attribute *attribute, char *text)
{
    return sysfs_emit(text, "CANNED\n");
}

static DEVICE_ATTR_RO(board_id);
static struct attribute *identity_files[] = {&dev_attr_board_id.attr, NULL};
static const struct attribute_group identity = {.attrs = identity_files};

const struct ib_device_ops firmware_files = {
    .alloc_hw_port_stats = alloc_hw_port_stats,
    .get_hw_stats = get_hw_stats,
    .device_group = &identity,
};
