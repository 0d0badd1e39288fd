#include "alerts/delivery/transport.h"
#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/baseline/expected_ports.h"
#include "collectors/baseline/host.h"
#include "collectors/schema/port.h"
#include "exporter/config/settings.h"
#include "exporter/http/listener.h"
#include "snmp/mib.h"

#include <assert.h>

enum { LONGEST_SUBNET_NAME = 64 };

static const char *check_not_empty(const char *value)
{
    return *value ? NULL : "a path";
}

static const char *check_address(const char *value)
{
    struct listen_address address;

    return listen_address_parse(value, &address)
               ? NULL
               : "an address such as :10315, 127.0.0.1:10315, localhost:10315 or [::1]:10315";
}

/* A regular expression would silently match no device. */
static const char *check_pattern(const char *value)
{
    bool is_regex = *value == '^' || strpbrk(value, "$|(+\\") || strstr(value, ".*");

    if (is_regex)
        return "a shell pattern such as mlx5_[8-11] or smi*, not a regular expression";
    if (pattern_has_falling_range(value))
        return RISING_RANGES;
    if (strchr(value, '[') && !strchr(value, ']'))
        return "a ] to close the [";
    return strchr(value, ' ') ? "patterns with commas between them, not spaces" : NULL;
}

static const char *check_agentx(const char *value)
{
    return *value ? subagent_check_library() : NULL;
}

static const char *check_root(const char *value)
{
    struct mib_oid root;

    return mib_parse_root(value, &root) ? NULL : "an OID of 2 to 32 numbers, such as 1.3.6.1.4.1.1";
}

static const char *check_shard(const char *value)
{
    struct shard shard;

    return shard_parse(value, &shard) ? NULL
                                      : "K/N, with K from 0 to N-1 and N up to 256, such as 0/4";
}

static const char *check_counters(const char *value)
{
    return port_counters_matching(value)
               ? NULL
               : "a counter such as symbol_errors, or a pattern such as *_bytes";
}

static const char *check_rate(const char *value)
{
    return *value != '=' && expected_rate_mbps(assignment_value(value))
               ? NULL
               : "Gb/s such as 400, or a pattern and Gb/s such as mlx5_[0-3]=400";
}

static const char *check_link_layer(const char *value)
{
    unsigned layer;

    return *value != '=' && parse_choice(assignment_value(value), link_layer_names, &layer)
               ? check_pattern(value)
               : "InfiniBand or Ethernet, or a pattern and one of them such as mlx5_[0-3]=Ethernet";
}

static const char *check_role(const char *value)
{
    unsigned role;

    return assignment_target_length(value) &&
                   parse_choice(assignment_value(value), port_role_names, &role)
               ? check_pattern(value)
               : "a pattern and a role such as mlx5_[8-11]=nvswitch_bridge. The other roles are "
                 "cable, virtual_function, representor, cloud_front_end, plane and socket_direct";
}

static const char *check_ports(const char *value)
{
    return expected_ports_item_is_valid(value)
               ? check_pattern(value)
               : "a number of ports up to 65536, or names such as mlx5_0 or mlx5_0:1";
}

static const char *check_subnet_name(const char *value)
{
    const char *equals = strchr(value, '=');
    size_t device_length = strcspn(value, ":= ");
    const char *end = value + device_length;
    uint64_t port = 1;
    bool has_good_port = true;

    if (*end == ':') {
        end++;
        has_good_port = parse_digits(&end, 10, &port) && port >= 1 && port <= UINT8_MAX;
    }
    return device_length && has_good_port && end == equals && equals[1] &&
                   strlen(equals + 1) <= LONGEST_SUBNET_NAME
               ? NULL
               : "DEVICE[:PORT]=NAME with a name of 1 to 64 bytes, such as mlx5_0:1=compute";
}

static const char *check_sender(const char *value)
{
    return *value ? smtp_check_mailbox(value) : NULL;
}

static const char *const fabric_series_names[] = {
    [SERIES_FULL] = "full", [SERIES_COMPACT] = "compact", NULL};
static const char *const ipoib_modes[] = {[IPOIB_MODE_ANY] = "any",
                                          [IPOIB_MODE_DATAGRAM] = "datagram",
                                          [IPOIB_MODE_CONNECTED] = "connected",
                                          NULL};

#define AT(field) .offset = offsetof(struct settings, field)
#define SWITCH(field, value) .type = SETTING_SWITCH, AT(field), .fallback = (value)
#define NUMBER(field, value, least, most)                                                          \
    .type = SETTING_NUMBER, AT(field), .fallback = (value), .minimum = (least), .maximum = (most)
#define DURATION(field, value, least, most)                                                        \
    .type = SETTING_DURATION, AT(field), .fallback = (value), .minimum = (least), .maximum = (most)
#define SIZE(field, value, least, most)                                                            \
    .type = SETTING_SIZE, AT(field), .fallback = (value), .minimum = (least), .maximum = (most)
#define TEXT(field, value, what)                                                                   \
    .type = SETTING_TEXT, AT(field), .fallback = (value), .placeholder = (what)
#define LIST(field, value, what)                                                                   \
    .type = SETTING_LIST, AT(field), .fallback = (value), .placeholder = (what)
#define CHOICE(field, value, names)                                                                \
    .type = SETTING_CHOICE, AT(field), .fallback = (value), .choices = (names)
#define WINDOW(limit, value) DURATION(alerts.policy.limits[limit], value, 100, 7 * DAY_MS)
#define THRESHOLD(limit, value) NUMBER(alerts.policy.limits[limit], value, 1, UINT32_MAX)
#define RECEIVERS(id, what) LIST(alerts.delivery.addresses[id], "", what)
#define URLS(id, checker) RECEIVERS(id, "URL"), .check = (checker), .may_hold_secret = true
#define COLLECTOR(id) SWITCH(runner.enabled[id], "true")

/* clang-format off */
const struct setting all_settings[] = {
    {"config.file", TEXT(config_file, "/etc/ibwatch/ibwatch.conf", "FILE"),
     .help = "The configuration file, in libconfig's syntax. The default file need not exist. If empty, no file "
             "is read."},
    {"log.level", CHOICE(log_level, "info", log_level_names),
     .help = "The least severe level that is logged. Commands other than serve default to warning."},

    {"web.listen-address", LIST(web.addresses, ":10315", "ADDRESS"), .check = check_address,
     .help = "Where to serve HTTP. An address without a host means all IPv4 and IPv6 addresses. An empty list "
             "turns HTTP off."},
    {"web.tls-cert-file", TEXT(web.certificate_file, "", "FILE"),
     .help = "Certificate chain in PEM. Turns on TLS 1.2 and 1.3."},
    {"web.tls-key-file", TEXT(web.key_file, "", "FILE"),
     .help = "The certificate's private key in PEM."},
    {"web.tls-client-ca-file", TEXT(web.client_ca_file, "", "FILE"),
     .help = "Clients must show a certificate from one of these authorities."},
    {"web.users", TEXT(web.users_file, "", "FILE"),
     .help = "Clients must log in as a user of this file, as htpasswd -B writes it."},
    {"web.max-connections", NUMBER(web.max_connections, "64", 1, 256),
     .help = "The most HTTP connections at once. Beyond this number, the connection that has waited longest is "
             "closed."},
    {"web.request-timeout", DURATION(web.request_timeout_ms, "10s", 100, 5 * MINUTE_MS),
     .help = "How long a new connection may take to send its request."},

    {"path.sysfs", TEXT(runner.collectors.sysfs, "/sys", "FOLDER"), .check = check_not_empty,
     .help = "Where the host's sysfs is mounted."},
    {"path.procfs", TEXT(runner.collectors.procfs, "/proc", "FOLDER"), .check = check_not_empty,
     .help = "Where the host's procfs is mounted. It is read for bonds, IP addresses and TCP buffer limits."},
    {"path.state", TEXT(baseline.folder.path, "/var/lib/ibwatch", "FOLDER"),
     .help = "Where the baseline, the firing alerts and the journal are stored. A missing folder is created if its parent exists, unless it is the "
             "default. If empty, the state is kept in memory only."},

    {"collector.ports", COLLECTOR(COLLECTOR_PORTS),
     .help = "Read the identity, state, rate and counters of devices and ports from sysfs."},
    {"collector.pma", COLLECTOR(COLLECTOR_PMA),
     .help = "Query each local port's PMA for 64-bit error counters and for the counters that sysfs lacks."},
    {"collector.sm", COLLECTOR(COLLECTOR_SM),
     .help = "Query each local port's master subnet manager, and the far end of the port's cable."},
    {"collector.pcie", COLLECTOR(COLLECTOR_PCIE),
     .help = "Read the speed, width and errors of each PCIe link between an adapter and the root port."},
    {"collector.hwmon", COLLECTOR(COLLECTOR_HWMON),
     .help = "Read adapter temperatures and their limits."},
    {"collector.ethtool", COLLECTOR(COLLECTOR_ETHTOOL),
     .help = "Read the pause, PFC, CRC, FEC and discard counters of ports in Ethernet mode."},
    {"collector.ipoib", COLLECTOR(COLLECTOR_IPOIB),
     .help = "Read IPoIB interfaces, their P_Key children, and the TCP buffer limits."},
    {"collector.bond", COLLECTOR(COLLECTOR_BOND),
     .help = "Read bonds and their members."},
    {"collector.fabric", SWITCH(fabric.enabled, "false"),
     .help = "Sweep every port and subnet manager of each subnet that this host is attached to."},
    {"collector.phy", SWITCH(readers[READERS_PHY].enabled, "false"),
     .help = "Read modules, bit errors and chassis from NVIDIA's switches and adapters: those of the fabric with "
             "collector.fabric, and otherwise this host's own."},
    {"collector.routes", SWITCH(readers[READERS_ROUTES].enabled, "false"),
     .help = "Read the switches' forwarding tables, and judge the route between every two hosts. Needs collector.fabric."},
    {"collector.partitions", SWITCH(readers[READERS_PARTITIONS].enabled, "false"),
     .help = "Read each adapter's P_Keys and the IPoIB broadcast groups. Needs collector.fabric."},

    {"host.interval", DURATION(runner.interval_ms, "15s", 100, DAY_MS),
     .help = "How often the host is read when there are no scrapes."},
    {"host.max-age", DURATION(runner.max_age_ms, "1s", 0, DAY_MS),
     .help = "A scrape reads the host again if the last reading is older than this. With 0s, every scrape does."},
    {"host.timeout", DURATION(runner.timeout_ms, "2s", 100, MINUTE_MS),
     .help = "How long a scrape waits for a device before leaving that device out."},
    {"host.include", LIST(runner.collectors.include, "", "PATTERN"), .check = check_pattern,
     .help = "Only devices that match one of these patterns are watched."},
    {"host.exclude", LIST(runner.collectors.exclude, "", "PATTERN"), .check = check_pattern,
     .help = "Devices that match one of these patterns are never opened."},
    {"host.roles", LIST(runner.collectors.roles, "", "DEVICE[:PORT]=ROLE"), .check = check_role,
     .help = "Sets a port's role, such as cable or nvswitch_bridge, instead of the role detected from sysfs."},

    {"mad.timeout", DURATION(mad_timeout_ms, "1s", 50, 10 * SECOND_MS),
     .help = "How long to wait for the reply to a management datagram (MAD). The MAD is sent up to three times in "
             "that time."},
    {"sm.interval", DURATION(runner.collectors.sm_interval_ms, "5m", 100, DAY_MS),
     .help = "The mean time between queries to a subnet manager while nothing changes."},
    {"ethtool.virtual-functions", SWITCH(runner.collectors.ethtool_on_virtual_functions, "false"),
     .help = "Query virtual functions too, although their ethtool requests can hang."},

    {"fabric.interval", DURATION(fabric.interval_ms, "15s", 1, DAY_MS),
     .help = "How often the fabric's link states and counters are read."},
    {"fabric.discovery-interval", DURATION(fabric.discovery_interval_ms, "5m", 0, DAY_MS),
     .help = "How often a sweep also verifies every port's peer and every node description."},
    {"fabric.state-interval", DURATION(fabric.state_interval_ms, "0s", 0, DAY_MS),
     .help = "How often link states are polled between sweeps, so that a change shows at once. 0s turns the poll off."},
    {"fabric.ports", LIST(fabric.ports, "", "DEVICE[:PORT]"), .check = check_pattern,
     .help = "The local ports to sweep from, as names or patterns. The default is every port with the role cable."},
    {"fabric.subnet-names", LIST(fabric.subnet_names, "", "DEVICE[:PORT]=NAME"), .check = check_subnet_name,
     .help = "What summaries, top and the page call the subnet behind a local port."},
    {"fabric.counters", LIST(fabric.counters, "*", "PATTERN"), .check = check_counters,
     .help = "The counters to read and export, such as *_bytes,symbol_errors. An empty list reads no counters."},
    {"fabric.series", CHOICE(fabric.series, "full", fabric_series_names),
     .help = "With compact, /metrics has ten series for a healthy link end. The agent still reads and judges every counter."},
    {"fabric.node-name-map", TEXT(fabric.node_name_map, "", "FILE"),
     .help = "A file of names for nodes, in the format of infiniband-diags."},
    {"fabric.topology", TEXT(fabric.topology, "", "FILE"),
     .help = "Saved output of ibnetdiscover, or a cabling plan in CSV, which declares the expected cabling and rates."},
    {"fabric.shard", TEXT(fabric.shard, "", "K/N"), .check = check_shard,
     .help = "Divide the cables among N agents, and export only share K. K counts from 0."},
    {"fabric.m-key-file", TEXT(fabric.m_key_file, "", "FILE"),
     .help = "A file that holds the subnet's M_Key. The sm collector uses the key too."},
    {"fabric.reset-saturated", SWITCH(fabric.reset_saturated, "false"),
     .help = "Clear a counter of 32 bits or fewer when it is three quarters full, after publishing its value."},

    {"phy.interval", DURATION(readers[READERS_PHY].interval_ms, "5m", 100, DAY_MS),
     .help = "How often each module, link and chassis is read. The queries are spread over this time."},
    {"phy.per-lane", SWITCH(readers[READERS_PHY].publishes_details, "false"),
     .help = "Export the light and the bias of each lane too, which adds 12 series to each optical port."},

    {"routes.interval", DURATION(readers[READERS_ROUTES].interval_ms, "30m", 100, DAY_MS),
     .help = "How often each forwarding table is read. A change of a link, a LID or the master has the tables read sooner."},

    {"partitions.interval", DURATION(readers[READERS_PARTITIONS].interval_ms, "30m", 100, DAY_MS),
     .help = "How often each port's P_Keys and each broadcast group are read."},
    {"partitions.file", TEXT(readers[READERS_PARTITIONS].file, "", "FILE"),
     .help = "OpenSM's partition file, which declares each port's P_Keys. Without the file, the keys are compared with those remembered."},

    {"jobs.slurmrestd", TEXT(jobs.address, "", "URL"), .check = slurmrestd_check_address, .may_hold_secret = true,
     .help = "Where slurmrestd listens, as a URL or as unix:PATH. Turns on the jobs collector."},
    {"jobs.token-file", TEXT(jobs.token_file, "", "FILE"),
     .help = "A file that holds a token for slurmrestd, as scontrol token prints it. The file is read for each poll."},
    {"jobs.interval", DURATION(jobs.interval_ms, "30s", 100, DAY_MS),
     .help = "How long to wait between two polls of Slurm's nodes and jobs."},
    {"jobs.timeout", DURATION(jobs.client.timeout_ms, "1m", 100, 10 * MINUTE_MS),
     .help = "How long a request to slurmrestd may take."},
    {"jobs.keep-for", DURATION(jobs.keep_ms, "10m", 0, DAY_MS),
     .help = "While polls fail, Slurm's last answer is used until it is this old."},
    {"jobs.users", SWITCH(jobs.keeps_names, "true"),
     .help = "Keep the names of users and jobs. Turning this off also erases those in the journal's table of jobs."},
    {"jobs.tls-ca-file", TEXT(jobs.client.ca_file, "", "FILE"),
     .help = "slurmrestd must show a certificate from one of these authorities, which replace the system's authorities."},
    {"jobs.tls-cert-file", TEXT(jobs.client.certificate_file, "", "FILE"),
     .help = "A client certificate in PEM to show to slurmrestd."},
    {"jobs.tls-key-file", TEXT(jobs.client.key_file, "", "FILE"),
     .help = "The client certificate's private key in PEM."},

    {"expect.ports", LIST(baseline.expected_ports, "", "NUMBER or DEVICE[:PORT]"), .check = check_ports,
     .help = "The ports of this host that must have a link, as a number or as a list of names."},
    {"expect.rate", LIST(baseline.expected_rates, "", "[PATTERN=]GBPS"), .check = check_rate,
     .help = "The expected rate of this host's ports, as ibstat prints it. By default, each port's best rate so "
             "far is expected."},
    {"expect.link-layer", LIST(baseline.expected_link_layers, "", "[PATTERN=]LAYER"), .check = check_link_layer,
     .help = "The expected link layer of this host's ports: InfiniBand or Ethernet. By default, the link layer in "
             "the baseline is expected."},
    {"expect.ipoib-mode", CHOICE(runner.collectors.expected_ipoib_mode, "any", ipoib_modes),
     .help = "The expected mode of each IPoIB interface that is administratively up."},
    {"expect.ipoib-mtu", NUMBER(runner.collectors.expected_ipoib_mtu, "0", 0, 65520),
     .help = "The expected MTU of each IPoIB interface that is administratively up. 0 accepts any MTU."},
    {"expect.tcp-buffer", SIZE(runner.collectors.expected_tcp_buffer, "0", 0, INT32_MAX),
     .help = "The minimum for net.core.rmem_max and wmem_max, such as 4MiB. 0 accepts any size."},
    {"baseline.forget-after", DURATION(baseline.forget_after_ms, "30d", SECOND_MS, 3650 * DAY_MS),
     .help = "A cable, port or subnet manager that has been gone this long is forgotten."},

    {"journal.retention", DURATION(alerts.journal.retention_ms, "90d", SECOND_MS, 3650 * DAY_MS),
     .help = "How long the journal keeps an event or a finished job."},
    {"journal.max-size", SIZE(alerts.journal.most_bytes, "1GiB", 1 << 20, UINT64_C(1) << 40),
     .help = "Beyond this size, the journal drops its oldest events and jobs."},

    {"alerts.alertmanager", URLS(SINK_ALERTMANAGER, client_check_url),
     .help = "Alertmanagers to send alerts to, such as http://host:9093. Name every peer of a cluster."},
    {"alerts.webhook", URLS(SINK_WEBHOOK, client_check_url),
     .help = "URLs that each change of an alert is posted to, in the format of Alertmanager's webhook."},
    {"alerts.alertmanager-credentials-file", TEXT(alerts.delivery.credentials_files[SINK_ALERTMANAGER], "", "FILE"),
     .help = "A file that holds USER:PASSWORD or a bearer token for the Alertmanagers."},
    {"alerts.webhook-credentials-file", TEXT(alerts.delivery.credentials_files[SINK_WEBHOOK], "", "FILE"),
     .help = "A file that holds USER:PASSWORD or a bearer token for the webhooks."},
    {"alerts.slack-url-file", TEXT(alerts.delivery.slack_url_file, "", "FILE"),
     .help = "A file that holds the URL of a Slack incoming webhook to post alerts to."},
    {"alerts.smtp", URLS(SINK_SMTP, smtp_check_url),
     .help = "The mail server to send alerts through: smtp://HOST:587 for STARTTLS, or smtps://HOST for TLS from "
             "the start."},
    {"alerts.mail-to", LIST(alerts.delivery.mail_to, "", "ADDRESS"), .check = smtp_check_mailbox,
     .help = "The addresses that alerts are mailed to."},
    {"alerts.mail-from", TEXT(alerts.delivery.mail_from, "", "ADDRESS"), .check = check_sender,
     .help = "The sender of the mail. The default is the user ibwatch at this host's name."},
    {"alerts.smtp-credentials-file", TEXT(alerts.delivery.credentials_files[SINK_SMTP], "", "FILE"),
     .help = "A file that holds USER:PASSWORD for the mail server."},
    {"alerts.syslog", RECEIVERS(SINK_SYSLOG, "SOCKET"), .check = syslog_check_address,
     .help = "Where to send alerts by syslog: a datagram socket such as /dev/log, or udp://HOST[:PORT]."},
    {"alerts.send-info", SWITCH(alerts.delivery.sends_info, "false"),
     .help = "Send alerts of the severity info to Slack, mail and syslog too."},
    {"alerts.group-wait", DURATION(alerts.delivery.group_wait_ms, "5s", 0, HOUR_MS),
     .help = "How long a message for Slack, mail or syslog waits for further changes, so that a storm is one "
             "message."},
    {"alerts.tls-ca-file", TEXT(alerts.delivery.client.ca_file, "", "FILE"),
     .help = "Receivers must show a certificate from one of these authorities, which replace the system's "
             "authorities."},
    {"alerts.tls-cert-file", TEXT(alerts.delivery.client.certificate_file, "", "FILE"),
     .help = "A client certificate in PEM to show to receivers."},
    {"alerts.tls-key-file", TEXT(alerts.delivery.client.key_file, "", "FILE"),
     .help = "The client certificate's private key in PEM."},
    {"alerts.timeout", DURATION(alerts.delivery.client.timeout_ms, "10s", 100, 5 * MINUTE_MS),
     .help = "How long a request to a receiver may take."},
    {"alerts.resend-interval", DURATION(alerts.delivery.resend_interval_ms, "1m", 100, HOUR_MS),
     .help = "How often firing alerts are sent to Alertmanager again. Alertmanager resolves an alert after four "
             "missed intervals."},
    {"alerts.queue-limit", NUMBER(alerts.delivery.queue_limit, "10000", 1, 100000),
     .help = "How many alert changes are queued for a receiver that cannot be reached. Beyond this number, "
             "changes that undo each other are dropped."},
    {"alerts.labels", LIST(alerts.policy.labels, "", "NAME=VALUE"), .check = policy_check_label,
     .help = "Labels to add to every alert. A label named instance replaces the host name."},
    {"alerts.hold", LIST(alerts.policy.holds, "", "[ALERT=]DURATION"), .check = policy_check_hold,
     .help = "How long a condition must last before its alert fires, instead of the rule's own hold time."},
    {"alerts.severity", LIST(alerts.policy.severities, "", "ALERT=SEVERITY"), .check = policy_check_severity,
     .help = "Sets an alert's severity to info, warning or critical, instead of the rule's own severity."},
    {"alerts.disable", LIST(alerts.policy.disabled, "", "ALERT"), .check = policy_check_rule,
     .help = "The alerts to turn off."},
    {"alerts.ignore", LIST(alerts.policy.ignored, "", "[ALERT=]PATTERN[:PORT]"), .check = policy_check_ignored,
     .help = "Raise no alerts for the hosts, devices, nodes, GUIDs, bonds, interfaces or collectors that match."},
    {"alerts.symbol-window", WINDOW(LIMIT_SYMBOL_WINDOW, "1h"),
     .help = "The window over which SymbolErrors counts errors."},
    {"alerts.symbol-minimum", THRESHOLD(LIMIT_SYMBOL_MINIMUM, "10"),
     .help = "SymbolErrors needs at least this many errors in the window for a warning."},
    {"alerts.symbol-warning-ratio", TEXT(alerts.policy.warning_ratio, "1e-14", "RATIO"), .check = policy_check_ratio,
     .help = "SymbolErrors is a warning above this ratio of errors to the bits that the link can signal."},
    {"alerts.symbol-critical-ratio", TEXT(alerts.policy.critical_ratio, "1e-12", "RATIO"), .check = policy_check_ratio,
     .help = "SymbolErrors is critical above this ratio of errors to the bits that the link can signal."},
    {"alerts.error-window", WINDOW(LIMIT_ERROR_WINDOW, "15m"),
     .help = "The window over which LinkErrors counts errors and Congestion counts discards."},
    {"alerts.bad-packets", THRESHOLD(LIMIT_BAD_PACKETS, "10"),
     .help = "LinkErrors fires at this many receive, CRC or uncorrectable FEC errors in the window."},
    {"alerts.link-faults", THRESHOLD(LIMIT_LINK_FAULTS, "1"),
     .help = "LinkErrors fires at this many link recoveries, integrity errors or buffer overruns in the window."},
    {"alerts.discards", THRESHOLD(LIMIT_DISCARDS, "100"),
     .help = "Congestion fires at this many dropped packets in the window."},
    {"alerts.flap-window", WINDOW(LIMIT_FLAP_WINDOW, "30m"),
     .help = "The window over which LinkFlapping counts how often a link goes down."},
    {"alerts.flaps", THRESHOLD(LIMIT_FLAPS, "3"),
     .help = "LinkFlapping fires when a link goes down this many times in the window."},
    {"alerts.stable-period", WINDOW(LIMIT_STABLE_PERIOD, "15m"),
     .help = "LinkFlapping and LinkDropped resolve when the link has not gone down for this long."},
    {"alerts.failover-window", WINDOW(LIMIT_FAILOVER_WINDOW, "15m"),
     .help = "How long SMFailover fires after another subnet manager has become master."},
    {"alerts.temperature-margin", NUMBER(alerts.policy.limits[LIMIT_TEMPERATURE_MARGIN], "10", 0, 100),
     .help = "AdapterHot and SwitchHot fire this many degrees Celsius below a chip's critical limit. The margin does not apply "
             "to transceiver modules."},

    {"client.credentials-file", TEXT(client_credentials_file, "", "FILE"),
     .help = "A file that holds USER:PASSWORD for the agent that --url names."},
    {"client.tls-ca-file", TEXT(client.ca_file, "", "FILE"),
     .help = "The agent at --url must show a certificate from one of these authorities, which replace the "
             "system's authorities."},
    {"client.tls-cert-file", TEXT(client.certificate_file, "", "FILE"),
     .help = "A client certificate in PEM to show to the agent at --url."},
    {"client.tls-key-file", TEXT(client.key_file, "", "FILE"),
     .help = "The client certificate's private key in PEM."},
    {"client.timeout", DURATION(client.timeout_ms, "10s", 100, 5 * MINUTE_MS),
     .help = "How long to wait for an agent's answer to --url or to probe."},

    {"snmp.agentx", TEXT(snmp.agentx, "", "SOCKET"), .check = check_agentx, .needs_restart = true,
     .help = "The AgentX socket of snmpd, such as /var/agentx/master. Turns on the AgentX subagent."},
    {"snmp.fabric-ports", SWITCH(snmp.fabric_ports, "false"), .needs_restart = true,
     .help = "Serve a row for every port of the fabric too, which makes a walk much longer."},
    {"snmp.root-oid", TEXT(snmp.root_oid, "1.3.6.1.4.1.8072.9999.9999.4391", "OID"), .check = check_root,
     .needs_restart = true,
     .help = "The OID under which the tables are served. The default is in net-snmp's space for experiments."},
    {0},
};
/* clang-format on */

static_assert(COUNT_OF(all_settings) <= MAX_SETTINGS, "each setting has a place for its origin");
