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

/* A regular expression would quietly match no device. */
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
#define URLS(id)                                                                                   \
    LIST(alerts.delivery.urls[id], "", "URL"), .check = client_check_url, .may_hold_secret = true
#define COLLECTOR(id) SWITCH(runner.enabled[id], "true")

/* clang-format off */
const struct setting all_settings[] = {
    {"config.file", TEXT(config_file, "/etc/ibwatch/ibwatch.conf", "FILE"),
     .help = "Settings in libconfig's syntax. The default need not exist; empty reads none."},
    {"log.level", CHOICE(log_level, "info", log_level_names),
     .help = "The least that is logged. Commands other than serve default to warning."},

    {"web.listen-address", LIST(web.addresses, ":10315", "ADDRESS"), .check = check_address,
     .help = "Where to serve HTTP. Without a host, on all IPv4 and IPv6 addresses; empty, nowhere."},
    {"web.tls-cert-file", TEXT(web.certificate_file, "", "FILE"),
     .help = "Certificate chain in PEM. Turns on TLS 1.2 and 1.3."},
    {"web.tls-key-file", TEXT(web.key_file, "", "FILE"),
     .help = "The certificate's private key in PEM."},
    {"web.tls-client-ca-file", TEXT(web.client_ca_file, "", "FILE"),
     .help = "Clients must show a certificate from one of these authorities."},
    {"web.users", TEXT(web.users_file, "", "FILE"),
     .help = "Clients must log in as a user of this file, as htpasswd -B writes it."},
    {"web.max-connections", NUMBER(web.max_connections, "64", 1, 256),
     .help = "Past this many, the connection that has waited longest is closed."},
    {"web.request-timeout", DURATION(web.request_timeout_ms, "10s", 100, 5 * MINUTE_MS),
     .help = "How long a new connection may take to send its request."},

    {"path.sysfs", TEXT(runner.collectors.sysfs, "/sys", "FOLDER"), .check = check_not_empty,
     .help = "Where the host's sysfs is mounted."},
    {"path.procfs", TEXT(runner.collectors.procfs, "/proc", "FOLDER"), .check = check_not_empty,
     .help = "Where the host's procfs is mounted, for bonds, addresses and the limits of TCP."},
    {"path.state", TEXT(baseline.folder.path, "/var/lib/ibwatch", "FOLDER"),
     .help = "Where the baseline and the firing alerts are kept. Any folder but the default is created; empty keeps them in memory."},

    {"collector.ports", COLLECTOR(COLLECTOR_PORTS),
     .help = "Devices and ports: identity, state, rate and counters, from sysfs."},
    {"collector.pma", COLLECTOR(COLLECTOR_PMA),
     .help = "The local ports' counters by MAD: 64-bit errors, and all that sysfs lacks."},
    {"collector.sm", COLLECTOR(COLLECTOR_SM),
     .help = "Each port's master subnet manager, and the far end of its cable."},
    {"collector.pcie", COLLECTOR(COLLECTOR_PCIE),
     .help = "Speed, width and errors of each PCIe link up to the root."},
    {"collector.hwmon", COLLECTOR(COLLECTOR_HWMON),
     .help = "Adapter temperatures and their limits."},
    {"collector.ethtool", COLLECTOR(COLLECTOR_ETHTOOL),
     .help = "Pause, PFC, CRC, FEC and discards of ports in Ethernet mode."},
    {"collector.ipoib", COLLECTOR(COLLECTOR_IPOIB),
     .help = "IPoIB interfaces, their P_Key children, and the limits of TCP's buffers."},
    {"collector.bond", COLLECTOR(COLLECTOR_BOND),
     .help = "Bonds and their members."},
    {"collector.fabric", SWITCH(fabric.enabled, "false"),
     .help = "Every port and subnet manager of each subnet that this host is attached to."},

    {"host.interval", DURATION(runner.interval_ms, "15s", 100, DAY_MS),
     .help = "How often the host is read when nothing scrapes it."},
    {"host.max-age", DURATION(runner.max_age_ms, "1s", 0, DAY_MS),
     .help = "A scrape reads the host again if its data is older; 0s, every time."},
    {"host.timeout", DURATION(runner.timeout_ms, "2s", 100, MINUTE_MS),
     .help = "How long a scrape waits for a device before leaving it out."},
    {"host.include", LIST(runner.collectors.include, "", "PATTERN"), .check = check_pattern,
     .help = "Only devices that match one of these patterns are watched."},
    {"host.exclude", LIST(runner.collectors.exclude, "", "PATTERN"), .check = check_pattern,
     .help = "Devices that match one of these are never opened."},
    {"host.roles", LIST(runner.collectors.roles, "", "DEVICE[:PORT]=ROLE"), .check = check_role,
     .help = "What a port is for, such as cable or nvswitch_bridge, in place of what sysfs suggests."},

    {"mad.timeout", DURATION(mad_timeout_ms, "1s", 50, 10 * SECOND_MS),
     .help = "How long a reply to a management packet may take. The packet is sent up to three times in that time."},
    {"sm.interval", DURATION(runner.collectors.sm_interval_ms, "5m", 100, DAY_MS),
     .help = "The mean time between queries to a subnet manager while nothing changes."},
    {"ethtool.virtual-functions", SWITCH(runner.collectors.ethtool_on_virtual_functions, "false"),
     .help = "Ask virtual functions too, although their requests can hang."},

    {"fabric.interval", DURATION(fabric.interval_ms, "15s", 1, DAY_MS),
     .help = "How often link states and counters are read."},
    {"fabric.discovery-interval", DURATION(fabric.discovery_interval_ms, "5m", 0, DAY_MS),
     .help = "How often a sweep also verifies every peer and description."},
    {"fabric.ports", LIST(fabric.ports, "", "DEVICE[:PORT]"), .check = check_pattern,
     .help = "The local ports to sweep from, as names or patterns; by default, all cables."},
    {"fabric.counters", LIST(fabric.counters, "*", "PATTERN"), .check = check_counters,
     .help = "The counters to read and export, such as *_bytes,symbol_errors; empty, none."},
    {"fabric.node-name-map", TEXT(fabric.node_name_map, "", "FILE"),
     .help = "Names for nodes, in the format of infiniband-diags."},
    {"fabric.topology", TEXT(fabric.topology, "", "FILE"),
     .help = "Saved output of ibnetdiscover that says what is normal."},
    {"fabric.shard", TEXT(fabric.shard, "", "K/N"), .check = check_shard,
     .help = "Export only this share of the cables, as one of N agents counted from 0."},
    {"fabric.m-key-file", TEXT(fabric.m_key_file, "", "FILE"),
     .help = "Holds the subnet's M_Key. The sm collector uses it too."},
    {"fabric.reset-saturated", SWITCH(fabric.reset_saturated, "false"),
     .help = "Clear narrow counters that are three quarters full, after publishing them."},

    {"expect.ports", LIST(baseline.expected_ports, "", "NUMBER or DEVICE[:PORT]"), .check = check_ports,
     .help = "How many of this host's ports must have a link, or which."},
    {"expect.rate", LIST(baseline.expected_rates, "", "[PATTERN=]GBPS"), .check = check_rate,
     .help = "The rate of this host's ports as ibstat prints it, in place of the best they have had."},
    {"expect.link-layer", LIST(baseline.expected_link_layers, "", "[PATTERN=]LAYER"), .check = check_link_layer,
     .help = "InfiniBand or Ethernet: the mode of this host's ports, in place of the one they have had."},
    {"expect.ipoib-mode", CHOICE(runner.collectors.expected_ipoib_mode, "any", ipoib_modes),
     .help = "The mode of each IPoIB interface that is set up."},
    {"expect.ipoib-mtu", NUMBER(runner.collectors.expected_ipoib_mtu, "0", 0, 65520),
     .help = "Their MTU; 0 is any."},
    {"expect.tcp-buffer", SIZE(runner.collectors.expected_tcp_buffer, "0", 0, INT32_MAX),
     .help = "The least that net.core.rmem_max and wmem_max may be, such as 4MiB; 0 is any."},
    {"baseline.forget-after", DURATION(baseline.forget_after_ms, "30d", SECOND_MS, 3650 * DAY_MS),
     .help = "A cable, port or subnet manager that has been gone this long is forgotten."},

    {"alerts.alertmanager", URLS(SINK_ALERTMANAGER),
     .help = "Alertmanagers to send alerts to, such as http://host:9093. Name every peer of a cluster."},
    {"alerts.webhook", URLS(SINK_WEBHOOK),
     .help = "Each change of an alert is posted here, in the format of Alertmanager's webhook."},
    {"alerts.alertmanager-credentials-file", TEXT(alerts.delivery.credentials_files[SINK_ALERTMANAGER], "", "FILE"),
     .help = "Holds USER:PASSWORD or a bearer token for the Alertmanagers."},
    {"alerts.webhook-credentials-file", TEXT(alerts.delivery.credentials_files[SINK_WEBHOOK], "", "FILE"),
     .help = "The same for the webhooks."},
    {"alerts.tls-ca-file", TEXT(alerts.delivery.client.ca_file, "", "FILE"),
     .help = "Receivers must show a certificate from one of these authorities, not the system's."},
    {"alerts.tls-cert-file", TEXT(alerts.delivery.client.certificate_file, "", "FILE"),
     .help = "A certificate in PEM to show to receivers."},
    {"alerts.tls-key-file", TEXT(alerts.delivery.client.key_file, "", "FILE"),
     .help = "Its private key in PEM."},
    {"alerts.timeout", DURATION(alerts.delivery.client.timeout_ms, "10s", 100, 5 * MINUTE_MS),
     .help = "How long a request to a receiver may take."},
    {"alerts.resend-interval", DURATION(alerts.delivery.resend_interval_ms, "1m", 100, HOUR_MS),
     .help = "How often firing alerts are repeated to Alertmanager, which ends them after four misses."},
    {"alerts.queue-limit", NUMBER(alerts.delivery.queue_limit, "10000", 1, 100000),
     .help = "Changes kept for a receiver that is away; past it, the oldest are dropped."},
    {"alerts.labels", LIST(alerts.policy.labels, "", "NAME=VALUE"), .check = policy_check_label,
     .help = "Labels for every alert. One named instance replaces the host name."},
    {"alerts.hold", LIST(alerts.policy.holds, "", "[ALERT=]DURATION"), .check = policy_check_hold,
     .help = "How long a condition must hold before it fires, in place of each rule's own time."},
    {"alerts.severity", LIST(alerts.policy.severities, "", "ALERT=SEVERITY"), .check = policy_check_severity,
     .help = "info, warning or critical, in place of the rule's own."},
    {"alerts.disable", LIST(alerts.policy.disabled, "", "ALERT"), .check = policy_check_rule,
     .help = "Rules to turn off."},
    {"alerts.ignore", LIST(alerts.policy.ignored, "", "[ALERT=]PATTERN[:PORT]"), .check = policy_check_ignored,
     .help = "No alerts on hosts, devices, nodes, GUIDs, bonds, interfaces or collectors that match."},
    {"alerts.symbol-window", WINDOW(LIMIT_SYMBOL_WINDOW, "1h"),
     .help = "SymbolErrors: the time over which they are counted."},
    {"alerts.symbol-minimum", THRESHOLD(LIMIT_SYMBOL_MINIMUM, "10"),
     .help = "SymbolErrors: the fewest that give a warning."},
    {"alerts.symbol-warning-ratio", TEXT(alerts.policy.warning_ratio, "1e-14", "RATIO"), .check = policy_check_ratio,
     .help = "SymbolErrors: a warning above this many for each bit that the link can signal."},
    {"alerts.symbol-critical-ratio", TEXT(alerts.policy.critical_ratio, "1e-12", "RATIO"), .check = policy_check_ratio,
     .help = "SymbolErrors: critical above this many."},
    {"alerts.error-window", WINDOW(LIMIT_ERROR_WINDOW, "15m"),
     .help = "LinkErrors and Congestion: the time over which they are counted."},
    {"alerts.bad-packets", THRESHOLD(LIMIT_BAD_PACKETS, "10"),
     .help = "LinkErrors: this many receive, CRC or uncorrectable FEC errors."},
    {"alerts.link-faults", THRESHOLD(LIMIT_LINK_FAULTS, "1"),
     .help = "LinkErrors: this many recoveries, integrity errors or buffer overruns."},
    {"alerts.discards", THRESHOLD(LIMIT_DISCARDS, "100"),
     .help = "Congestion: this many packets dropped."},
    {"alerts.flap-window", WINDOW(LIMIT_FLAP_WINDOW, "30m"),
     .help = "LinkFlapping: the time over which link-downs are counted."},
    {"alerts.flaps", THRESHOLD(LIMIT_FLAPS, "3"),
     .help = "LinkFlapping: this many link-downs."},
    {"alerts.stable-period", WINDOW(LIMIT_STABLE_PERIOD, "15m"),
     .help = "LinkFlapping and LinkDropped: they resolve after this long without a link-down."},
    {"alerts.failover-window", WINDOW(LIMIT_FAILOVER_WINDOW, "15m"),
     .help = "SMFailover: how long it fires."},
    {"alerts.temperature-margin", NUMBER(alerts.policy.limits[LIMIT_TEMPERATURE_MARGIN], "10", 0, 100),
     .help = "AdapterHot: this many degrees Celsius below a chip's critical limit. Modules have no margin."},

    {"client.credentials-file", TEXT(client_credentials_file, "", "FILE"),
     .help = "Holds USER:PASSWORD for the daemon that --url names."},
    {"client.tls-ca-file", TEXT(client.ca_file, "", "FILE"),
     .help = "That daemon must show a certificate from one of these authorities, not the system's."},
    {"client.tls-cert-file", TEXT(client.certificate_file, "", "FILE"),
     .help = "A certificate in PEM to show to it."},
    {"client.tls-key-file", TEXT(client.key_file, "", "FILE"),
     .help = "The certificate's private key in PEM."},
    {"client.timeout", DURATION(client.timeout_ms, "10s", 100, 5 * MINUTE_MS),
     .help = "How long it may take to answer."},

    {"snmp.agentx", TEXT(snmp.agentx, "", "SOCKET"), .check = check_agentx, .needs_restart = true,
     .help = "The AgentX master's socket, such as /var/agentx/master. Turns on SNMP."},
    {"snmp.fabric-ports", SWITCH(snmp.fabric_ports, "false"), .needs_restart = true,
     .help = "Serve a row for every port of the fabric too, which makes a walk much longer."},
    {"snmp.root-oid", TEXT(snmp.root_oid, "1.3.6.1.4.1.8072.9999.9999.4391", "OID"), .check = check_root,
     .needs_restart = true,
     .help = "Where the tables are served. The default is in net-snmp's space for experiments."},
    {0},
};
/* clang-format on */

static_assert(COUNT_OF(all_settings) <= MAX_SETTINGS, "each setting has a place for its origin");
