#include "collectors/schema/agent.h"

#include "collectors/schema/schema.h"

/* clang-format off */
static const struct column collector_columns[] = {
    [COLLECTOR_SUCCESS] = {
        GAUGE("success", "0 if part of the last run failed or is overdue."), .snmp_column = 2},
    [COLLECTOR_AVAILABLE] = {
        GAUGE("available", "0 if the collector has nothing to read, which is not a failure."),
        .snmp_column = 3},
    [COLLECTOR_DURATION] = {
        GAUGE("duration_seconds", "Time the last run spent reading, over all devices."), .decimals = 6,
        SNMP(4, MICROSECONDS)},
    [COLLECTOR_RUNS] = {COUNTER("runs", "Runs of the collector."), .snmp_column = 5},
    [COLLECTOR_READ_ERRORS] = {
        COUNTER("read_errors", "Values that could not be read or parsed."), .snmp_column = 6},
    [COLLECTOR_OVERDUE] = {
        GAUGE("overdue_reads", "Devices left out because they did not answer in time."),
        .snmp_column = 7},
};

static const struct column failing_part_columns[] = {
    [PART_FAILING] = {
        GAUGE("failing", "1 for a device or interface whose last reading failed or is overdue.")},
};

static const struct column mad_columns[] = {
    [MAD_SENT] = {
        COUNTER("sent", "Management datagrams sent, retries included."), .snmp_column = 1},
    [MAD_TIMEOUTS] = {
        COUNTER("timeouts", "Management datagrams that got no reply."), .snmp_column = 2},
    [MAD_BUSY] = {COUNTER("busy", "Replies with the status busy."), .snmp_column = 3},
    [MAD_REFUSED] = {
        COUNTER("refused", "Replies with an error status, or malformed."), .snmp_column = 4},
};

static const struct column state_columns[] = {
    [STATE_STORED] = {
        GAUGE("stored", "0 if the state is only in memory, or a copy of the state file is damaged.")},
    [STATE_LOST] = {
        GAUGE("lost",
              "1 while the state file has, or may have, contents that could not be loaded; otherwise absent.")},
    [STATE_UNWRITABLE] = {
        GAUGE("unwritable", "1 while a fault prevents writing the state file or a copy; otherwise absent.")},
};

static const struct column evaluation_columns[] = {
    [EVALUATIONS] = {COUNTER("evaluations", "Times the rules were evaluated.")},
    [EVALUATION_DURATION] = {GAUGE("evaluation_duration_seconds", "Duration of the last evaluation."), .decimals = 6},
};

static const struct column alert_count_columns[] = {
    [ALERTS_PENDING] = {
        GAUGE("pending", "Alerts whose condition is true, but has not yet lasted for the hold time."), .snmp_column = 2},
    [ALERTS_FIRING] = {GAUGE("firing", "Alerts that are firing, and are not silenced."), .snmp_column = 3},
    [ALERTS_SILENCED] = {GAUGE("silenced", "Alerts that are pending or firing under a silence."), .snmp_column = 4},
};

static const struct column sink_columns[] = {
    [SINK_UP] = {
        GAUGE("up", "0 while a failed request is being retried; absent before the first request."),
        .snmp_column = 3},
    [SINK_DELIVERED] = {
        COUNTER("delivered_alerts", "Alerts that the receiver accepted, resends included."),
        .snmp_column = 4},
    [SINK_FAILURES] = {COUNTER("failed_requests", "Requests that failed."), .snmp_column = 5},
    [SINK_DROPPED] = {
        COUNTER("dropped_alerts", "Alerts that the receiver refused, or that undid each other in a full queue."),
        .snmp_column = 6},
    [SINK_QUEUED] = {
        GAUGE("queued_alerts", "Alert changes that are waiting to be delivered."), .snmp_column = 7},
};

static const struct column build_columns[] = {
    [BUILD_INFO] = {INFO("Version of ibwatch.")},
};

static const struct column http_columns[] = {
    [HTTP_CONNECTIONS] = {GAUGE("connections", "Open HTTP connections.")},
    [HTTP_CONNECTIONS_CUT] = {COUNTER("connections_cut",
              "Connections closed because they were slow, or to make room for new connections.")},
    [HTTP_DENIED] = {COUNTER("denied_requests", "Requests without a valid password or certificate.")},
};

static const struct column process_columns[] = {
    [PROCESS_CPU] = {COUNTER("cpu_seconds", "User and system CPU time."), .decimals = 6},
    [PROCESS_RESIDENT_MEMORY] = {GAUGE("resident_memory_bytes", "Resident memory.")},
    [PROCESS_VIRTUAL_MEMORY] = {GAUGE("virtual_memory_bytes", "Virtual memory.")},
    [PROCESS_OPEN_FDS] = {GAUGE("open_fds", "Open file descriptors.")},
    [PROCESS_MAX_FDS] = {GAUGE("max_fds", "Limit on open file descriptors.")},
    [PROCESS_THREADS] = {GAUGE("threads", "Threads.")},
    [PROCESS_START_TIME] = {GAUGE("start_time_seconds", "When the daemon started."), .decimals = 3},
};
/* clang-format on */

static const struct label collector_labels[] = {
    {.name = "collector", SNMP_LABEL(1, "The collector, such as ports or fabric.")},
};

const struct table_schema collector_schema = {
    .prefix = "ibwatch_collector_",
    .title = "Collectors",
    LABELS(collector_labels, 1),
    COLUMNS(collector_columns),
    SNMP_TABLE(2, "Collector", "A collector that is turned on."),
};

static const struct label failing_part_labels[] = {{.name = "collector"}, {.name = "part"}};

const struct table_schema failing_part_schema = {
    .prefix = "ibwatch_collector_part_",
    .title = "What collectors fail to read",
    LABELS(failing_part_labels, 2),
    COLUMNS(failing_part_columns),
};

const struct table_schema mad_schema = {
    .prefix = "ibwatch_mad_",
    .title = "Management datagrams",
    COLUMNS(mad_columns),
    SNMP_TABLE(21, "Mad", "The queries that the agent sends onto the fabric."),
};

static const struct label state_labels[] = {{.name = "file"}};

const struct table_schema state_schema = {
    .prefix = "ibwatch_state_",
    .title = "State files",
    LABELS(state_labels, 1),
    COLUMNS(state_columns),
};

const struct table_schema evaluation_schema = {
    .prefix = "ibwatch_rule_",
    .title = "The alert engine",
    COLUMNS(evaluation_columns),
};

static const struct label alert_count_labels[] = {
    {.name = "severity", SNMP_LABEL(1, "The severity: critical, warning or info.")},
};

const struct table_schema alert_count_schema = {
    .prefix = "ibwatch_alerts_",
    .title = "The agent's alerts",
    LABELS(alert_count_labels, 1),
    COLUMNS(alert_count_columns),
    SNMP_TABLE(19, "AlertCount", "The number of alerts of one severity."),
};

static const struct label alert_labels[] = {
    [ALERT_LABEL_FINGERPRINT] =
        {.name = "fingerprint",
         .is_guid = true,
         SNMP_LABEL(
             6, "A hash of the alert's labels, which stays the same until the alert resolves.")},
    [ALERT_LABEL_NAME] = {.name = "name", SNMP_LABEL(1, "The rule, such as InfiniBandLinkDown.")},
    [ALERT_LABEL_SEVERITY] = {.name = "severity",
                              SNMP_LABEL(2, "The alert's severity: critical, warning or info.")},
    [ALERT_LABEL_SUBJECT] = {.name = "subject",
                             SNMP_LABEL(3,
                                        "What the alert is about, such as both ends of a cable.")},
    [ALERT_LABEL_SUMMARY] = {.name = "summary", SNMP_LABEL(4, "What is wrong, in one sentence.")},
    [ALERT_LABEL_ADVICE] = {.name = "advice", SNMP_LABEL(5, "What to do about the alert.")},
    [ALERT_LABEL_CABLE] =
        {.name = "cable",
         SNMP_LABEL(8, "Part number, serial number and length of the link's cable, if known.")},
    [ALERT_LABEL_CAUSE] =
        {.name = "cause",
         SNMP_LABEL(9, "What the firmware knows of the cause of a link's fault, if anything.")},
    [ALERT_LABEL_SILENCE_REASON] =
        {.name = "silence_reason",
         SNMP_LABEL(12, "The reason that was given for the alert's silence, if any.")},
    [ALERT_LABEL_JOBS] =
        {.name = "jobs",
         SNMP_LABEL(13, "The running Slurm jobs that use what the alert is about, if known.")},
};

static const struct column alert_columns[] = {
    [ALERT_ACTIVE_TIME] = {GAUGE("active_timestamp_seconds",
                                 "When the alert's condition became true."),
                           .decimals = 3, SNMP(7, UNIX_TIME)},
    [ALERT_SILENCED] = {GAUGE("silenced", "1 while a silence covers the alert."), SNMP(10, FLAG)},
    [ALERT_SILENCE_END] = {GAUGE("silence_end_timestamp_seconds", "When the alert's silence ends."),
                           .decimals = 3, SNMP(11, UNIX_TIME)},
};

const struct table_schema alert_schema = {
    .title = "Active alerts",
    LABELS(alert_labels, 1),
    COLUMNS(alert_columns),
    SNMP_TABLE(18, "Alert", "A firing alert."),
};

static const struct label sink_labels[] = {
    {.name = "sink",
     SNMP_LABEL(1, "The kind of receiver: alertmanager, webhook, slack, smtp or syslog.")},
    {.name = "receiver", SNMP_LABEL(2, "The receiver's host and port, or its socket.")},
};

const struct table_schema sink_schema = {
    .prefix = "ibwatch_sink_",
    .title = "Receivers of alerts",
    LABELS(sink_labels, 2),
    COLUMNS(sink_columns),
    SNMP_TABLE(20, "Sink", "A receiver that the agent sends alerts to."),
};

static const struct label build_labels[] = {
    [BUILD_LABEL_VERSION] = {.name = "version", SNMP_LABEL(1, "The version of ibwatch.")}};

const struct table_schema build_schema = {
    .prefix = "ibwatch_build_",
    .title = "The build",
    LABELS(build_labels, 0),
    COLUMNS(build_columns),
    SNMP_TABLE(1, "Agent", "The agent itself."),
};

const struct table_schema http_schema = {
    .prefix = "ibwatch_http_",
    .title = "The HTTP server",
    COLUMNS(http_columns),
};

const struct table_schema process_schema = {
    .prefix = "process_",
    .title = "The daemon's process",
    COLUMNS(process_columns),
};
