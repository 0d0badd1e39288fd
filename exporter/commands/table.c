/* Every command and option, stated once for the parser, --help, the man page and the reference. */
#include "exporter/commands/commands.h"
#include "exporter/commands/support/results.h"
#include "exporter/commands/support/verdict.h"

/* clang-format off */
const struct option all_options[OPTION_COUNT] = {
    [OPTION_HELP] = {"help", NULL, "Print the help."},
    [OPTION_VERSION] = {"version", NULL, "Print the version."},
    [OPTION_OUTPUT] = {"output", "FILE", "Replace FILE atomically instead of printing."},
    [OPTION_INVENTORY_FORMAT] = {"format", "table|csv|json",
        "The output format. The default is table. Only JSON has the readings, such as each lane's light."},
    [OPTION_INVENTORY_JSON] = {"json", NULL, "Print JSON, as /api/v1/inventory does."},
    [OPTION_INVENTORY_SCOPE] = {"scope", "host|fabric",
        "List this host's own adapters and cables, or those of the whole fabric. The default is fabric."},
    [OPTION_VERIFY_FORMAT] = {"format", "table|csv|json", "The output format. The default is table."},
    [OPTION_VERIFY_JSON] = {"json", NULL, "Print JSON, as --format json does."},
    [OPTION_VERDICT_JSON] = {"json", NULL, "Print JSON, as the command's route under /api/v1 does."},
    [OPTION_JOB] = {"job", "ID", "Explain the latest run of this Slurm job, such as 4711 or 4711_3, in place of targets."},
    [OPTION_PINGS] = {"count", "PINGS", "Ping each port this many times. The default is 5, and the limit is 1000."},
    [OPTION_DURATION] = {"duration", "DURATION", "How long each test writes, from 100ms to 1m. The default is 3s."},
    [OPTION_MIN_RATE] = {"min-rate", "GBPS", "The least rate that passes, in Gb/s, whatever the link and PCIe can do."},
    [OPTION_RESULTS_JSON] = {"json", NULL, "Print the verdict and the results as JSON."},
    [OPTION_REPORT_FORMAT] = {"format", "html|markdown|json", "The output format. The default is html."},
    [OPTION_SINCE] = {"since", "TIME",
        "The start of the period: 2h or 7d for that long ago, 02:00, \"2026-03-14 02:00\", or RFC 3339."},
    [OPTION_UNTIL] = {"until", "TIME", "The end of the period, in the same forms."},
    [OPTION_KIND] = {"kind", "KIND,...", "List only these kinds of event, such as link_down,link_flap,errors."},
    [OPTION_FOLLOW] = {"follow", NULL, "Print the last ten events, or those since --since, and then each new event."},
    [OPTION_EVENTS_JSON] = {"json", NULL,
        "Print JSON, as /api/v1/events does. With --follow, each line is one event."},
    [OPTION_FOR] = {"for", "DURATION", "How long the silence lasts, such as 30m or 2h. The limit is 90d."},
    [OPTION_REASON] = {"reason", "TEXT", "Why the alerts are silenced. The text is shown beside each alert."},
    [OPTION_ALERT] = {"alert", "NAME", "Silence only this alert, such as LinkFlapping."},
    [OPTION_LIST] = {"list", NULL, "List the silences that have not ended."},
    [OPTION_END] = {"end", "ID", "End that silence now."},
    [OPTION_SILENCES_JSON] = {"json", NULL, "With --list, print JSON, as /api/v1/silences does."},
    [OPTION_DRY_RUN] = {"dry-run", NULL, "Print what would be taken or forgotten, and change nothing."},
    [OPTION_ACCEPT_SCOPE] = {"scope", "host|fabric", "Change only this host's baseline, or only the fabric's."},
    [OPTION_CHECK_SCOPE] = {"scope", "host|fabric",
        "Report only the alerts on this host and its own cables, or only those on the fabric."},
    [OPTION_CHECK] = {"check", NULL, "Only validate the settings and the files that they name."},
    [OPTION_FORMAT] = {"format", "ibnetdiscover|json|dot|csv|slurm",
        "The output format. The default is ibnetdiscover; dot is for Graphviz, csv is a plan for verify, and "
        "slurm is Slurm's topology.conf."},
    [OPTION_JSON] = {"json", NULL, "Print JSON, as /api/v1/alerts does."},
    [OPTION_URL] = {"url", "URL",
        "Ask the agent at URL instead of reading the hardware. The client.* settings give TLS and credentials."},
    [OPTION_BUNDLE] = {"bundle", "FILE", "Show what the support bundle FILE holds, instead of what is here now."},
    [OPTION_SAMPLE] = {"sample", "DURATION",
        "Read twice, DURATION apart, and also judge the errors counted in between. Cannot be used with --url."},
    [OPTION_SCOPE] = {"scope", "host|fabric", "Show the host's own ports, or every link of the fabric."},
    [OPTION_SORT] = {"sort", "errors|flaps|congestion|stalled|throughput", "The order of the links. The default is errors."},
    [OPTION_FILTER] = {"filter", "TEXT", "Show only links with TEXT in a name or a GUID."},
    [OPTION_ERRORS_ONLY] = {"errors-only", NULL, "Show only links that are faulty, or have counted an error or a flap."},
    [OPTION_DELAY] = {"delay", "DURATION", "The time between readings. The default is 2s."},
    [OPTION_BATCH] = {"batch", NULL, "Print a plain table instead of the live screen."},
    [OPTION_TABLES] = {"count", "TABLES", "Print this many plain tables. The default is 1, and 0 means no end."},
    [OPTION_LIMIT] = {"limit", "LINKS", "Print plain tables of at most this many links. The default is 20."},
};

const struct command all_commands[] = {
    {"serve", .run = command_serve, .options = BIT(OPTION_BUNDLE),
     .summary = "Run the agent. This is the default command.",
     .details = "The agent is the ibwatch daemon. It reads this host's RDMA ports, raises alerts, and serves "
                "the metrics and a status page over HTTP. SIGHUP reloads the settings.",
     .settings = {"config.file", "web.listen-address", "collector.fabric", "path.state", "alerts.alertmanager",
                  "snmp.agentx"},
     .examples = {
         {"Watch this host:", "serve"},
         {"Watch the whole fabric too:", "serve --collector.fabric"},
         {"Send alerts straight to Alertmanager:", "serve --alerts.alertmanager=http://localhost:9093"}}},

    {"dump", .run = command_dump, .options = BIT(OPTION_OUTPUT),
     .summary = "Collect once and print the metrics as Prometheus text.",
     .details = "The output leaves out the process_* metrics, so that node_exporter's textfile collector "
                "can serve it. Like the agent, dump updates the baseline.",
     .settings = {"collector.fabric", "host.exclude", "path.state"},
     .exit_codes = "0 even if a collector failed, which ibwatch_collector_success shows. 1 if the output "
                   "cannot be written, or the sweep ran out of time.",
     .examples = {
         {"Print this host's metrics:", "dump"},
         {"Write a file for node_exporter:", "dump --output /var/lib/node_exporter/ibwatch.prom"},
         {"Print the fabric's metrics too:", "dump --collector.fabric"}}},

    {"check", .run = command_check, .refuse = command_check_refuse,
     .options = BIT(OPTION_JSON) | BIT(OPTION_URL) | BIT(OPTION_BUNDLE) | BIT(OPTION_SAMPLE) | BIT(OPTION_CHECK_SCOPE),
     .summary = "Print the current alerts, and exit as a Nagios plugin does.",
     .details = "Without --url, check reads the hardware once and reports each fault at once, without "
                "waiting for the alert's hold time. It reads the baseline but never changes it.",
     .settings = {"collector.fabric", "expect.ports", "expect.rate", "alerts.ignore", "path.state"},
     .exit_codes = "0 for OK, 1 for a warning, 2 for a critical alert, and 3 for unknown. A wrong flag or "
                   "setting also exits 3.",
     .examples = {
         {"Check that this host has two links at 400 Gb/s:", "check --expect.ports=2 --expect.rate=400"},
         {"Check the fabric, and count errors for ten seconds:", "check --collector.fabric --sample 10s"},
         {"Ask a running agent:", "check --url http://localhost:10315"}}},

    {"top", .run = command_top,
     .options = BIT(OPTION_URL) | BIT(OPTION_BUNDLE) | (BIT(OPTION_LIMIT + 1) - BIT(OPTION_SCOPE)),
     .summary = "Show the worst or the busiest links, live.",
     .details = "The keys e, f, c, s and t sort by errors, flaps, congestion, stalled share and throughput, "
                "/ filters, and q quits. "
                "Into a pipe, top prints a plain table. Without --url, each reading of the fabric is a "
                "sweep, so ask an agent if the fabric is large.",
     .settings = {"fabric.ports", "fabric.node-name-map"},
     .examples = {
         {"Watch this host's ports:", "top"},
         {"Watch what an agent sees:", "top --url http://localhost:10315"},
         {"Print the five busiest links of the fabric:", "top --scope fabric --sort throughput --limit 5"}}},

    {"rules", .run = command_rules, .options = BIT(OPTION_OUTPUT),
     .summary = "Print the alert rules for Prometheus.",
     .details = "The rules follow the alerts.* settings, so Prometheus uses the same thresholds as the agent.",
     .settings = {"alerts.disable", "alerts.severity", "alerts.hold", "alerts.ignore"},
     .examples = {
         {"Write a rule file:", "rules --output /etc/prometheus/ibwatch.yml"},
         {"Leave one alert out, and delay another:", "rules --alerts.disable=Congestion --alerts.hold=LinkDown=5m"}}},

    {"topology", .run = command_topology, .options = BIT(OPTION_FORMAT) | BIT(OPTION_BUNDLE) | BIT(OPTION_OUTPUT),
     .summary = "Discover the fabric and print its nodes and cables.",
     .details = "The output shows the fabric as it is cabled now. The baseline is neither read nor changed.",
     .settings = {"fabric.ports", "fabric.node-name-map", "fabric.m-key-file"},
     .exit_codes = "1 if the whole fabric cannot be seen, if the output cannot be written, or with --format slurm if "
                   "no switch has a named host.",
     .examples = {
         {"Save the cabling, for use as fabric.topology:", "topology --output /etc/ibwatch/fabric.topology"},
         {"Print the fabric behind one port, for Graphviz:", "topology --fabric.ports=mlx5_0:1 --format dot"},
         {"Save the cabling as a plan for a spreadsheet:", "topology --format csv --output plan.csv"}}},

    {"trace", .run = command_trace, .refuse = verdict_refuse, .lists = {"forward", "back"},
     .operand = "FROM TO", .repeats_operand = true,
     .options = BIT(OPTION_VERDICT_JSON) | BIT(OPTION_URL),
     .summary = "Show the route from one host to another and back, with each link's health.",
     .details = "FROM and TO are targets. trace reads from each switch on the way only the block of the forwarding "
                "table that it needs, so it works without collector.routes.",
     .settings = {"fabric.ports", "fabric.node-name-map", "fabric.m-key-file"},
     .exit_codes = "0 if both routes arrive and are healthy, 1 if a link on the way has a warning, 2 if a route is "
                   "broken or a link has a critical alert, and 3 for unknown. A wrong flag or setting also exits 3.",
     .examples = {
         {"Trace between two hosts:", "trace node007 node130"},
         {"Ask a running agent, which also knows each link's recent errors:", "trace node007 node130 --url http://localhost:10315"}}},

    {"explain", .run = command_explain, .refuse = verdict_refuse, .lists = {"findings"},
     .operand = "[TARGET...]", .repeats_operand = true,
     .options = BIT(OPTION_JOB) | BIT(OPTION_SINCE) | BIT(OPTION_UNTIL) | BIT(OPTION_VERDICT_JSON) | BIT(OPTION_URL),
     .summary = "Say whether a network fault hit a job, or some hosts in a period.",
     .details = "explain lists what the journal has on the hosts' cables and on the routes between the hosts, and "
                "says what ibwatch did not watch. The period is the job's run, or else the last 24 hours. Without "
                "--url, explain reads the journal in path.state, sweeps the fabric and reads the forwarding tables.",
     .settings = {"path.state", "fabric.ports", "fabric.node-name-map", "fabric.m-key-file"},
     .exit_codes = "0 if the period was watched and had no fault, 1 for a fault, 2 for a fault that cut the hosts' "
                   "traffic, and 3 if no fault was found but not everything was watched. A wrong flag or setting "
                   "also exits 3.",
     .examples = {
         {"Ask a running agent about a job:", "explain --job 4711 --url http://localhost:10315"},
         {"Ask about some hosts, without Slurm:", "explain 'node[010-025]' --since 02:00 --until 04:00"}}},

    {"ping", .run = command_ping, .refuse = results_refuse, .operand = "TARGET...", .repeats_operand = true,
     .options = BIT(OPTION_PINGS) | BIT(OPTION_RESULTS_JSON),
     .summary = "Ping hosts over InfiniBand, and show the loss and the times.",
     .details = "ping speaks ibping's protocol, but needs no server, as the kernel of each host replies. A target "
                "is a host, a description or a GUID, with or without a port, and can be a pattern such as "
                "node[001-032]. A switch stands for the hosts that are cabled to it. ping sweeps the fabric "
                "first, to find the LIDs.",
     .settings = {"mad.timeout", "fabric.ports", "fabric.node-name-map", "path.state"},
     .exit_codes = "0 if every ping was answered, 1 if some were lost, and 2 if a port answered none. Short of "
                   "that, 3 if a target matches nothing or cannot be pinged from here. A wrong flag or setting "
                   "also exits 3.",
     .examples = {
         {"Ping a rack of hosts:", "ping 'node[001-032]'"},
         {"Ping every host of the fabric once:", "ping '*' --count 1"},
         {"Look for rare loss to the hosts on one switch:", "ping leaf02 --count 500 --json"}}},

    {"bandwidth", .run = command_bandwidth, .refuse = results_refuse, .operand = "[DEVICE [DEVICE]]",
     .repeats_operand = true, .options = BIT(OPTION_DURATION) | BIT(OPTION_MIN_RATE) | BIT(OPTION_RESULTS_JSON),
     .summary = "Measure this host's adapters with RDMA writes. This loads them fully.",
     .details = "Each adapter writes to itself, which tests PCIe and the adapter, but not the cable. With two "
                "devices, each writes to the other, which crosses both cables. A test passes at 85% of the "
                "link's rate or 70% of the PCIe rate, whichever is less. It ends at most 15s after --duration, "
                "even if the adapter hangs. Run bandwidth only on an idle host.",
     .settings = {"expect.rate", "host.exclude"},
     .exit_codes = "0 if every test passes, 1 if a rate is too low, and 2 if a rate is below half of what passes, "
                   "writes fail or hang, or a named port is down. Short of that, 3 if a test cannot be run or "
                   "judged. A wrong flag or setting also exits 3.",
     .examples = {
         {"Test each adapter by itself:", "bandwidth"},
         {"Test two adapters and their cables:", "bandwidth mlx5_0 mlx5_1"},
         {"Require 380 Gb/s for ten seconds:", "bandwidth mlx5_0:1 --min-rate 380 --duration 10s"}}},

    {"verify", .run = command_verify, .refuse = command_verify_refuse, .operand = "PLAN",
     .options = BIT(OPTION_VERIFY_FORMAT) | BIT(OPTION_VERIFY_JSON) | BIT(OPTION_URL) | BIT(OPTION_BUNDLE) |
                BIT(OPTION_OUTPUT),
     .summary = "Compare the fabric with a cabling plan.",
     .details = "The plan is a CSV file with the columns node, port, peer_node and peer_port, and optionally "
                "rate in Gb/s. verify lists each cable that is missing, miscabled, extra or slow, or that has "
                "counted an error or a flap. The baseline excuses nothing, and is not changed.",
     .settings = {"fabric.ports", "fabric.node-name-map", "fabric.m-key-file"},
     .exit_codes = "0 if every cable is as planned, 1 for a cable that is extra, is slow or has errors, and 2 for "
                   "one that is missing or miscabled. Short of that, 3 if a name is ambiguous, a cable cannot be "
                   "checked, or the plan cannot be read or matches nothing. A wrong flag or setting also exits 3.",
     .examples = {
         {"List the faults by switch and port:", "verify plan.csv"},
         {"Write the list for the contractor:", "verify plan.csv --format csv --output faults.csv"},
         {"Use the last sweep of a running agent:", "verify plan.csv --url http://localhost:10315"}}},

    {"inventory", .run = command_inventory, .operand = "[TARGET...]", .repeats_operand = true,
     .options = BIT(OPTION_INVENTORY_FORMAT) | BIT(OPTION_INVENTORY_JSON) | BIT(OPTION_INVENTORY_SCOPE) |
                BIT(OPTION_URL) | BIT(OPTION_BUNDLE) | BIT(OPTION_OUTPUT),
     .summary = "List cables, switches and adapters, with part and serial numbers and firmware.",
     .details = "A target is a host, a switch, a description or a GUID, with or without a port, and can be a "
                "pattern such as node[001-032]. With --scope host, a target is a device such as mlx5_0. A cable "
                "that has been pulled is listed as last seen, if an agent with collector.phy has seen it.",
     .settings = {"fabric.ports", "fabric.node-name-map", "fabric.m-key-file", "path.state"},
     .exit_codes = "1 if a target matches nothing, the whole fabric cannot be seen, the agent cannot be asked, "
                   "or the output cannot be written.",
     .examples = {
         {"Find the serial number of one cable:", "inventory leaf01:5"},
         {"Save the whole fabric's parts for a spreadsheet:", "inventory --format csv --output parts.csv"},
         {"Ask a running agent for a switch's readings:", "inventory leaf01 --json --url http://localhost:10315"}}},

    {"events", .run = command_events, .operand = "[TARGET...]", .repeats_operand = true,
     .options = (BIT(OPTION_EVENTS_JSON + 1) - BIT(OPTION_SINCE)) | BIT(OPTION_URL) | BIT(OPTION_BUNDLE),
     .summary = "List what has happened, from the journal, oldest first.",
     .details = "Without --url, events reads journal.db in path.state, whether or not an agent is running. "
                "A target is a host, a switch, a description, a GUID or a device, with or without a port, "
                "and can be a pattern such as node[001-032]. Times are local.",
     .settings = {"path.state", "journal.retention", "journal.max-size"},
     .exit_codes = "1 if a target matches nothing that the journal knows, or the journal cannot be read.",
     .examples = {
         {"See what happened over the weekend:", "events --since 3d"},
         {"See what happened to some hosts in the night:", "events 'node[010-025]' --since 02:00 --until 04:00"},
         {"Watch links go down as it happens:", "events --follow --kind link_down,link_flap"}}},

    {"report", .run = command_report,
     .options = BIT(OPTION_REPORT_FORMAT) | BIT(OPTION_SINCE) | BIT(OPTION_UNTIL) | BIT(OPTION_OUTPUT),
     .summary = "Write a report on the network's health, by default for the last week.",
     .details = "The report has the availability, the open faults, the worst cables, flaps, congestion, "
                "changes, firmware versions and the time in which ibwatch was not watching. report reads "
                "journal.db in path.state, whether or not an agent is running. The HTML page needs no "
                "other file, and can be printed. Times are local.",
     .settings = {"path.state", "journal.retention"},
     .exit_codes = "1 if the journal cannot be read, or the report cannot be written.",
     .examples = {
         {"Write the last week's page:", "report --output week.html"},
         {"Sum up the last day for a ticket:", "report --since 24h --format markdown"},
         {"Get the figures of the week before last:", "report --since 14d --until 7d --format json"}}},

    {"silence", .run = command_silence, .operand = "[TARGET...]", .repeats_operand = true,
     .options = (BIT(OPTION_SILENCES_JSON + 1) - BIT(OPTION_FOR)) | BIT(OPTION_URL),
     .summary = "Hold back the alerts of planned work, or acknowledge an alert.",
     .details = "A target is a host, a switch, a description, a GUID or a device, with or without a port, and "
                "can be a pattern such as node[001-032]. A node's silence covers its cables. Silenced alerts "
                "stay visible, but go to no receiver, and what is still broken at the end fires then. A "
                "running agent with the same path.state picks up the silence.",
     .settings = {"path.state", "collector.fabric", "fabric.node-name-map"},
     .exit_codes = "1 if a target matches nothing, there is no such silence, or the silence cannot be written.",
     .examples = {
         {"Silence 32 hosts for two hours:", "silence 'node[016-047]' --for 2h --reason firmware"},
         {"List the silences:", "silence --list"},
         {"End a silence early:", "silence --end 3"}}},

    {"repaired", .run = command_repaired, .operand = "TARGET...", .repeats_operand = true,
     .summary = "Count a cable's errors and flaps afresh, after it was cleaned or replaced.",
     .details = "The alerts that rest on earlier errors end at once, and fire again only on new errors. The "
                "journal keeps the earlier errors. Either end names a cable. A running agent with the same "
                "path.state picks up the change.",
     .settings = {"path.state", "collector.fabric", "fabric.node-name-map"},
     .exit_codes = "1 if a target matches nothing, or the repair cannot be written.",
     .examples = {
         {"Start afresh on one cable of a switch:", "repaired leaf02:3"},
         {"Start afresh on a cable of this host:", "repaired mlx5_0:1"}}},

    {"accept", .run = command_accept, .operand = "[TARGET...]", .repeats_operand = true,
     .options = BIT(OPTION_DRY_RUN) | BIT(OPTION_ACCEPT_SCOPE),
     .summary = "Record the current state as normal, after a planned change.",
     .details = "A link that is up enters the baseline with its current rate and peer, and a link that is "
                "down is forgotten. The light and the raw error ratio that are normal for a cable are learned "
                "anew. accept prints each change. Without a target, everything is accepted except the cables "
                "that fabric.topology declares. A running agent with the same path.state picks up the change.",
     .settings = {"path.state", "collector.fabric", "fabric.node-name-map"},
     .exit_codes = "1 if a target matches nothing, the whole fabric cannot be seen, or the baseline cannot be "
                   "written.",
     .examples = {
         {"Accept one port of this host:", "accept mlx5_0:1"},
         {"Accept the cable at port 7 of a switch:", "accept leaf02:7"},
         {"See what accepting everything would change:", "accept --dry-run"}}},

    {"bundle", .run = command_bundle,
     .options = BIT(OPTION_OUTPUT) | BIT(OPTION_SINCE) | BIT(OPTION_URL) | BIT(OPTION_SAMPLE),
     .summary = "Write one file for support, which opens on a machine without InfiniBand.",
     .details = "The bundle has the topology, the counters, the inventory, the alerts, the settings and the "
                "last 30 days of the journal, and no key or password. Without --url, bundle reads this host "
                "and the whole fabric once. The commands check, config, events, inventory, serve, top, "
                "topology and verify open the file with --bundle.",
     .settings = {"path.state", "collector.fabric", "collector.phy", "client.timeout"},
     .exit_codes = "0 even if a part could not be gathered, which a warning and the bundle say. 1 if the "
                   "agent cannot be asked, or the output cannot be written.",
     .examples = {
         {"Bundle what a running agent knows:", "bundle --url http://localhost:10315 --output support.bundle"},
         {"Read the hardware, and add two days of the journal:", "bundle --since 2d --output support.bundle"},
         {"Count errors and traffic for ten seconds first:", "bundle --sample 10s --output support.bundle"}}},

    {"probe", .run = command_probe,
     .summary = "Test whether the agent on this host is running and healthy.",
     .details = "This is a health check for containers that have no HTTP client. It requests /-/healthy at "
                "the first address in web.listen-address, and says nothing about the network's health.",
     .settings = {"web.listen-address", "client.timeout"},
     .exit_codes = "0 if the agent is healthy, and 1 if it is unhealthy or does not answer.",
     .examples = {
         {"Test the agent:", "probe"},
         {"Test an agent on another port:", "probe --web.listen-address=:9315"}}},

    {"config", .run = command_config, .options = BIT(OPTION_CHECK) | BIT(OPTION_BUNDLE),
     .summary = "Print or validate the settings.",
     .details = "The output has the syntax of the configuration file, and says where each value came from. "
                "The paths and queries of URLs are hidden, as they may be secret.",
     .settings = {"config.file"},
     .exit_codes = "2 if a setting is wrong, or --check finds a fault in a file that a setting names.",
     .examples = {
         {"Print the settings:", "config"},
         {"Validate a file before you install it:", "config --check --config.file=ibwatch.conf.new"}}},
    {0},
};
/* clang-format on */
