/* ibwatch's own health. */
#pragma once

#include "collectors/registry/descriptor.h"

enum collector_column {
    COLLECTOR_SUCCESS,
    COLLECTOR_AVAILABLE,
    COLLECTOR_DURATION,
    COLLECTOR_RUNS,
    COLLECTOR_READ_ERRORS,
    COLLECTOR_OVERDUE,
};

extern const struct table_schema collector_schema;

/* Keyed by collector and part, which is a device or an interface. It has rows only for those that
 * fail, with the value 1. */
enum failing_part_column { PART_FAILING };

extern const struct table_schema failing_part_schema;

enum mad_column { MAD_SENT, MAD_TIMEOUTS, MAD_BUSY, MAD_REFUSED, MAD_COLUMNS };

extern const struct table_schema mad_schema;

/* Keyed by file. The last two are flags. */
enum state_column { STATE_STORED, STATE_LOST, STATE_UNWRITABLE };

extern const struct table_schema state_schema;

enum evaluation_column { EVALUATIONS, EVALUATION_DURATION };

extern const struct table_schema evaluation_schema;

/* Keyed by severity. */
enum alert_count_column { ALERTS_PENDING, ALERTS_FIRING, ALERTS_SILENCED, ALERT_COUNTS };

extern const struct table_schema alert_count_schema;

/* The alerts that fire. Their texts are no metrics, so only SNMP has this table. */
enum alert_label {
    ALERT_LABEL_FINGERPRINT,
    ALERT_LABEL_NAME,
    ALERT_LABEL_SEVERITY,
    ALERT_LABEL_SUBJECT,
    ALERT_LABEL_SUMMARY,
    ALERT_LABEL_ADVICE,
    ALERT_LABEL_CABLE,
    ALERT_LABEL_CAUSE,
    ALERT_LABEL_SILENCE_REASON,
    ALERT_LABEL_JOBS,
};
enum alert_column { ALERT_ACTIVE_TIME, ALERT_SILENCED, ALERT_SILENCE_END };

extern const struct table_schema alert_schema;

/* Keyed by kind and receiver. */
enum sink_column { SINK_UP, SINK_DELIVERED, SINK_FAILURES, SINK_DROPPED, SINK_QUEUED };

extern const struct table_schema sink_schema;

enum build_column { BUILD_INFO };
enum build_label { BUILD_LABEL_VERSION };

extern const struct table_schema build_schema;

enum http_column { HTTP_CONNECTIONS, HTTP_CONNECTIONS_CUT, HTTP_DENIED };

extern const struct table_schema http_schema;

enum process_column {
    PROCESS_CPU,
    PROCESS_RESIDENT_MEMORY,
    PROCESS_VIRTUAL_MEMORY,
    PROCESS_OPEN_FDS,
    PROCESS_MAX_FDS,
    PROCESS_THREADS,
    PROCESS_START_TIME,
};

extern const struct table_schema process_schema;
