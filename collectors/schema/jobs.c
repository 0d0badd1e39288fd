#include "collectors/schema/jobs.h"

#include "collectors/schema/schema.h"

/* clang-format off */
static const struct label node_host_labels[] = {
    [NODE_HOST_LABEL_GUID] = {.name = "guid", .is_guid = true},
    [NODE_HOST_LABEL_NODE] = {.name = "node", .unindexed = true},
    [NODE_HOST_LABEL_HOST] = {.name = "host"},
};

static const struct column node_host_columns[] = {
    [NODE_HOST_INFO] = {INFO("The host of an adapter: the first word of its name, in lower case and without the domain.")},
};

const struct table_schema node_host_schema = {
    .prefix = "infiniband_fabric_node_host_",
    .title = "A fabric's hosts",
    LABELS(node_host_labels, 2),
    COLUMNS(node_host_columns),
};

static const struct label host_job_labels[] = {
    [HOST_JOB_LABEL_HOST] = {.name = "host"},
    [HOST_JOB_LABEL_ID] = {.name = "job_id"},
    [HOST_JOB_LABEL_USER] = {.name = "user"},
};

static const struct column host_job_columns[] = {
    [HOST_JOB_INFO] = {INFO("A job of Slurm that runs on a host. The label user is absent if jobs.users is off.")},
};

const struct table_schema host_job_schema = {
    .prefix = "infiniband_fabric_host_job_",
    .title = "Running jobs",
    LABELS(host_job_labels, 2),
    COLUMNS(host_job_columns),
};

static const struct column unmatched_host_columns[] = {
    {GAUGE("unmatched", "1 for a host of Slurm that should be up, and after which no adapter is named.")},
};

const struct table_schema unmatched_host_schema = {
    .prefix = "infiniband_fabric_host_",
    .title = "Slurm's hosts that are not on the fabric",
    .labels = host_job_labels, .label_count = 1, .key_count = 1,
    COLUMNS(unmatched_host_columns),
};

static const struct column slurm_columns[] = {
    [SLURM_ANSWER_TIME] = {
        GAUGE("answer_timestamp_seconds", "When Slurm gave the answer that the jobs are from."), .decimals = 3,
        SNMP(1, UNIX_TIME)},
    [SLURM_RUNNING_JOBS] = {GAUGE("running", "Jobs that run or are suspended."), .snmp_column = 2},
    [SLURM_UNMATCHED_HOSTS] = {
        GAUGE("unmatched_hosts",
              "Hosts of Slurm that should be up, and after which no adapter is named; absent without a complete sweep."),
        .snmp_column = 3},
};

const struct table_schema slurm_schema = {
    .prefix = "ibwatch_jobs_",
    .title = "Slurm's last answer",
    COLUMNS(slurm_columns),
    SNMP_TABLE(48, "Jobs", "Slurm's last answer."),
};
/* clang-format on */
