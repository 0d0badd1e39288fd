/* Slurm's jobs, and the hosts by which they are joined to the fabric. */
#pragma once

#include "collectors/registry/descriptor.h"

/* Keyed as the fabric's nodes are. */
enum node_host_column { NODE_HOST_INFO };
enum node_host_label { NODE_HOST_LABEL_GUID, NODE_HOST_LABEL_NODE, NODE_HOST_LABEL_HOST };

extern const struct table_schema node_host_schema;

/* Keyed by host and job. */
enum host_job_column { HOST_JOB_INFO };
enum host_job_label { HOST_JOB_LABEL_HOST, HOST_JOB_LABEL_ID, HOST_JOB_LABEL_USER };

extern const struct table_schema host_job_schema;

/* Keyed by host, with one column. */
extern const struct table_schema unmatched_host_schema;

enum slurm_column { SLURM_ANSWER_TIME, SLURM_RUNNING_JOBS, SLURM_UNMATCHED_HOSTS };

extern const struct table_schema slurm_schema;
