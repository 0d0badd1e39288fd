import { board } from "./board.js";
import { nodesOf, unsummed, worstSwitches } from "./drill.js";
import { marksOfEveryPort, marksOfSubnets } from "./marks.js";
import {
  graph, nodeGraph, ORANGE, RED, stat, table, TO_CABLE, TO_HOST, TO_NODE,
} from "./panels.js";
import {
  agent, CONDITIONS, countOf, expectedRate, fabric, faults, lately, named, rate, relabel, series,
  slow, stalled, withLabels,
} from "./promql.js";

const watched = fabric("links_up");

/** @param {string} name */
const total = (name) => `sum(max by (subnet) (${fabric(name)}))`;

/** @param {string} severities */
const firing = (severities) =>
  series("ALERTS", `alertname=~"InfiniBand.+", alertstate="firing", severity=~"${severities}"`);

/** @param {string} title @param {string} severity @param {Record<number, string>} colours */
const alerts = (title, severity, colours) => stat({
  title, colours, width: 3,
  about: "Alerts that are firing in Prometheus. If there are none, for example because " +
    "ibwatch's rules are not loaded, this is the highest count in any one agent.",
  expr: `count(${firing(severity)}) or max(${agent("alerts_firing", `severity="${severity}"`)})`,
});

const lost = `max by (guid, node) (${fabric("node_lost")} == 1)`;
const silent = `max by (guid, node) (${fabric("node_responsive")} == 0)`;
const duplicate = `max by (guid, node) (${fabric("node_duplicate_guid")} == 1 ` +
  `or ${fabric("node_duplicate_lid")} == 1)`;

/** By its sum, a switch with a few errors on each port can outrank the switch with the worst port.
 * So many more switches are read than a table has rows.
 * @param {string} counter */
const mostCounted = (counter) =>
  worstSwitches(counter, 32, "sum", lately(fabric(`switch_${counter}_total`)));

/** @param {string} name @param {string} peak */
const highest = (name, peak) => worstSwitches(name, 16, "max",
  `avg_over_time(${fabric(`switch_peak_${peak}`)}[2m])`);

/** @param {string} ports */
const saturated = (ports) => `topk(50, count without (counter) (${fabric("port_counter_saturated",
  `${ports}${ports && ", "}counter!~".*_(bytes|packets|ticks)"`)}))`;

/** @param {string} counter @param {string} ports */
const risen = (counter, ports) => `(${lately(fabric(`port_${counter}_total`, ports))} > 0)`;

const PORT = "job, instance, guid, port";
const damaged = mostCounted("receive_errors");
const senders = `${fabric("port_info", damaged.ports)} ` +
  `and on (${PORT}) ${risen("receive_errors", damaged.ports)}`;

const drills = {
  faulty: nodesOf("faulty", `${fabric("switch_faulty_ports")} > 0`),
  saturated: nodesOf("saturated", saturated("")),
  roots: nodesOf("roots", fabric("congestion_root_victims")),
  symbols: mostCounted("symbol_errors"),
  damaged,
  senders: nodesOf("senders", senders, "peer_guid"),
  others: mostCounted("other_errors"),
  downs: mostCounted("link_downed"),
  discards: mostCounted("transmit_discards"),
  stalled: highest("stalled", "stalled_ratio"),
  waiting: highest("waiting", "wait_ticks_per_second"),
  busy: highest("busy", "sending_ratio"),
};

const FAULTY = drills.faulty.ports;
const FAULTY_CABLES = `${FAULTY}, side="a"`;

const health = [
  alerts("Critical alerts", "critical", RED),
  alerts("Warnings", "warning", ORANGE),
  stat({
    title: "Links down", width: 3, colours: RED, expr: total("links_down"),
    about: "Known cables that are down. Unknown means that no agent sweeps a fabric.",
  }),
  stat({
    title: "Links degraded", width: 3, colours: ORANGE,
    about: "Cables that run below their expected rate.",
    expr: countOf(named(slow(fabric, FAULTY), FAULTY_CABLES, "cable"), watched),
  }),
  stat({
    title: "Switches lost", width: 3, colours: RED, expr: countOf(lost, watched),
    about: "Known switches whose cables are all down.",
  }),
  stat({
    title: "Master SM faults", width: 3, colours: RED,
    about: "Subnets with no master subnet manager, or with several.",
    expr: countOf(`max by (subnet) (${fabric("master_sms")} != 1)`, fabric("master_sms")),
  }),
  stat({
    title: "Links up", width: 3, expr: total("links_up"), about: "Cables with a link.",
  }),
  stat({
    title: "Age of the sweep", width: 3, unit: "s", colours: { 0: "green", 120: "red" },
    about: "Time since the last sweep of the agent that is furthest behind, including the wait " +
      "for a scrape. The data on this dashboard may be that old.",
    expr: `time() - min(${agent("fabric_last_sweep_timestamp_seconds")})`,
  }),
  table({
    title: "Cables that are down or degraded", width: 24, height: 7,
    about: "Cables that are not Active at their expected rate, 200 at most. This table needs no " +
      "alert rules. Click a node to see both ends.",
    expr: `bottomk(200, ${named(faults(fabric, FAULTY), FAULTY_CABLES)})`,
    columns: "Value, node, port, peer_node, peer_port, guid", value: "State", sort: "Value",
    words: { Value: CONDITIONS }, links: { node: TO_CABLE },
  }),
  table({
    title: "Silenced nodes", width: 24, height: 4, empty: "No node is silenced",
    about: "Nodes whose alerts are held back by ibwatch silence, 200 at most.",
    expr: `topk(200, max by (guid, node, alert) (${fabric("node_silenced")}))`,
    columns: "node, guid", links: { node: TO_NODE },
  }),
  table({
    title: "Alerts", width: 24, height: 7, empty: "No alert is firing in Prometheus",
    about: "Critical alerts and warnings of the fabric and the hosts. This table needs " +
      "ibwatch's alert rules in Prometheus.",
    expr: `1000 * ${series("ALERTS_FOR_STATE", 'alertname=~"InfiniBand.+"')} ` +
      `and ignoring (alertstate) ${firing("critical|warning")}`,
    columns: "severity, alertname, node, instance, device, port, peer_node, peer_port, Value, guid",
    value: "Since", unit: "dateTimeFromNow", sort: "severity",
    words: { severity: { critical: ["Critical", "red"], warning: ["Warning", "orange"] } },
    links: { node: TO_CABLE, instance: TO_HOST },
  }),
  table({
    title: "Subnet managers", width: 8, height: 6, empty: "No subnet manager was found",
    about: "Each subnet should have one master subnet manager and a standby.",
    expr: `(${fabric("sm_up")} == 0) - 1 or ${fabric("sm_state")}`,
    columns: "Value, node, port, subnet, guid", value: "State", links: { node: TO_CABLE },
    words: { Value: {
      "-1": ["No answer", "red"], 0: ["Inactive", "orange"], 1: ["Discovering", "orange"],
      2: ["Standby", "blue"], 3: ["Master", "green"],
    } },
  }),
  table({
    title: "Nodes in trouble", width: 8, height: 6,
    about: "Lost switches, nodes that have a link but do not answer, and nodes that share a " +
      "GUID or a LID. 200 at most.",
    expr: `topk(200, 3 * ${lost} or 2 * ${duplicate} or 1 + ${silent})`,
    columns: "Value, node, guid", value: "State", links: { node: TO_NODE },
    words: { Value: { 1: ["Silent", "orange"], 2: ["Duplicate", "red"], 3: ["Lost", "red"] } },
  }),
  graph({
    title: "Links that are not up", width: 8, height: 6, unit: "none", empty: "No fabric is swept",
    about: "Links that are down or unknown, over time. A link is unknown if neither end can be " +
      "queried, for example behind a lost switch.",
    lines: { Down: total("links_down"), Unknown: total("links_unknown") },
  }).decimals(0),
];

/** Each port counts once, however many agents watch it. @param {string} expr */
const worstTen = (expr) => `topk(10, topk by (guid, port) (1, ${expr}))`;

/** Ranks first, so that only ten ports are joined with their names.
 * @param {{title: string, about: string, among: import("./drill.js").Drill, value: string,
 *   expr: (ports: string) => string, unit: string, empty?: string}} spec */
const ranking = ({ among: { ports }, expr, ...spec }) => table({
  ...spec, expr: named(worstTen(expr(ports)), ports), links: { node: TO_CABLE },
  columns: "node, port, peer_node, peer_port, Value, guid",
});

/** @param {string} counter */
const timesRisen = (counter) => (/** @type {string} */ ports) => `round(${risen(counter, ports)})`;

const LARGEST_PACKET = 4096;

/** Compact series count no packets, but the far end's bytes took at least this many. */
const fewestPackets = relabel(
  named(`${lately(fabric("port_transmit_bytes_total", drills.senders.ports))} / ${LARGEST_PACKET}`,
    drills.senders.ports, "job, instance, peer_guid, peer_port"),
  ["guid", "$1", "peer_guid", "(.+)"], ["port", "$1", "peer_port", "(.+)"]);

const errors = [
  ranking({
    title: "Worst by bit error ratio, last 15 minutes", value: "Bit error ratio", unit: "sci",
    about: "Symbol errors that the node counted, for each data bit that the link can carry. " +
      "InfiniBand allows about 1e-12.",
    among: drills.symbols,
    expr: (ports) => `${risen("symbol_errors", ports)} / (15 * 60 * 8 * ${expectedRate(ports)})`,
  }),
  ranking({
    title: "Worst by packet error ratio, last 15 minutes", value: "Error ratio", unit: "sci",
    about: "The share of packets from the far end that reached the node damaged. With compact " +
      "series, each packet is taken to be 4 KB, so the ratio is too high if packets are smaller.",
    among: drills.damaged,
    expr: (ports) => `1 / (1 + max by (${PORT}) (` +
      `${lately(fabric("port_receive_packets_total", ports))} or on (${PORT}) ${fewestPackets}) ` +
      `/ max by (${PORT}) (${risen("receive_errors", ports)}))`,
  }),
  ranking({
    title: "Most damaged packets, last 15 minutes", value: "Packets", unit: "short",
    about: "Packets from the far end that reached the node damaged.",
    among: drills.damaged, expr: timesRisen("receive_errors"),
  }),
  ranking({
    title: "Most other errors, last 15 minutes", value: "Errors", unit: "short",
    about: "The sum of the error counters that have no series of their own while fabric.series " +
      "is compact. ibwatch events says which counters rose.",
    empty: "None, or fabric.series is full",
    among: drills.others, expr: timesRisen("other_errors"),
  }),
  ranking({
    title: "Flapping, last 15 minutes", value: "Times down", unit: "none",
    about: "How often the node saw the link go down. A host's restart also counts.",
    among: drills.downs, expr: timesRisen("link_downed"),
  }),
  table({
    title: "Saturated counters", sort: "node", links: { node: TO_CABLE },
    about: "These counters are stuck at their maximum, so the rankings miss new errors on these " +
      "ports. Clear the counters with perfquery -R. At most 50 rows.",
    expr: named(saturated(drills.saturated.ports), drills.saturated.ports),
    columns: "node, port, peer_node, peer_port, Value, guid", value: "Counters",
  }),
];

const WAITING = drills.waiting.ports;
const NO_ROOT = "No root is known, or no fabric is swept";

const load = [
  ranking({
    title: "Most congested", value: "Stalled", unit: "percentunit",
    empty: "No port with a known share is stalled",
    about: "The share of the link's capacity that was lost while the node had data for the far " +
      "end and could not send it. Only switches whose tick is known have a share.",
    among: drills.stalled, expr: (ports) => `${stalled(ports)} > 0`,
  }),
  table({
    title: "Roots of congestion", value: "Ports held up", empty: NO_ROOT,
    about: "The ten ports at which waiting starts that hold up the most other ports. The far end " +
      "of a slow receiver's row is the slow host. A root is not in itself a fault.",
    expr: withLabels(
      named(worstTen(fabric("congestion_root_victims")), drills.roots.ports,
        `${PORT}, node, peer_node, peer_port`),
      PORT, "kind", fabric("congestion_root_info")),
    columns: "kind, node, port, peer_node, peer_port, Value, guid", links: { node: TO_CABLE },
    words: { kind: {
      full_link: ["Full link", "blue"], slow_receiver: ["Slow receiver", "orange"],
      deadlock: ["Deadlock", "red"],
    } },
  }),
  table({
    title: "Victims of congestion", sort: "root_node", empty: NO_ROOT, links: { node: TO_CABLE },
    about: "Stalled ports with the root that holds each up, 200 at most. The cause is at the " +
      "root, and not at these ports.",
    expr: `topk(200, ${fabric("congestion_victim_info")})`,
    columns: "node, port, root_node, root_port, guid",
  }),
  table({
    title: "Most waiting, where the share is unknown", sort: "node", links: { node: TO_CABLE },
    about: "The ten ports that wait most among adapters and other nodes whose tick has no known " +
      "length. Their counts cannot be turned into a share, so the table gives no figure.",
    expr: named(worstTen(`${rate(fabric("port_transmit_wait_ticks_total", WAITING))} > 0 ` +
      `unless on (guid, port) ${fabric("port_stalled_ratio", WAITING)}`), WAITING),
    columns: "node, port, peer_node, peer_port, guid",
  }),
  ranking({
    title: "Most discards, last 15 minutes", value: "Packets", unit: "short",
    about: "Packets for the far end that the node dropped, as the link was congested or down.",
    among: drills.discards, expr: timesRisen("transmit_discards"),
  }),
  ranking({
    title: "Busiest", value: "Utilisation", unit: "percentunit",
    about: "What the node sends to the far end, as a share of the link's present rate.",
    among: drills.busy,
    expr: (ports) => `(${rate(fabric("port_transmit_bytes_total", ports))} > 0) ` +
      `/ ${fabric("port_rate_bytes_per_second", ports)}`,
  }),
];

const switches = `topk by (guid) (1, ${fabric("node_info", 'kind="switch"')})`;
const faulty = `max by (guid, port) (${faults(fabric, FAULTY)})`;
const trunks = (/** @type {string} */ ends) => fabric("port_info", `${ends}, peer_kind="switch"`);

/** Turns a number of faults into the labels that the node graph shows, in words and in colour.
 * @param {string} labels @param {string} counts */
const marked = (labels, counts) => relabel(`count_values by (${labels}) ("faults", ${counts})`,
  ["mainstat", "$1 bad", "faults", "(.+)"], ["mainstat", "OK", "faults", "0"],
  ["color", "#e02f44", "faults", ".+"], ["color", "#56a64b", "faults", "0"]);

// An edge to a node that is not in the list would break the whole panel.
const pairs = `(count by (guid, peer_guid) (max by (guid, port, peer_guid) (` +
  `${trunks(FAULTY_CABLES)} and on (guid, port) ${faulty})) ` +
  `or 0 * max by (guid, peer_guid) (${trunks('side="a"')})) ` +
  `and on (guid) ${switches} ` +
  `and on (peer_guid) ${relabel(switches, ["peer_guid", "$1", "guid", "(.+)"])}`;

const topology = nodeGraph({
  title: "Switches and the cables between them", width: 24, height: 20,
  about: "Each switch shows how many of its ports are down or degraded. Each line shows the " +
    "same for the cables between two switches. Beyond 2,000 lines, healthy lines are left out.",
  nodes: relabel(
    marked("guid, node", `(count by (guid) (${faulty}) or 0 * max by (guid) (${switches})) ` +
      `* on (guid) group_right () ${switches}`),
    ["id", "$1", "guid", "(.+)"], ["title", "$1", "node", "(.+)"]),
  edges: relabel(
    `label_join(${marked("guid, peer_guid", `topk(2000, ${pairs})`)}, ` +
      '"id", "-", "guid", "peer_guid")',
    ["source", "$1", "guid", "(.+)"], ["target", "$1", "peer_guid", "(.+)"]),
});

export default board({
  uid: "ibwatch-fabric", title: "Fabric overview",
  about: "The health of the InfiniBand fabric, its worst links and its topology.",
  variables: [unsummed, ...Object.values(drills).flatMap((drill) => drill.variables)],
  marks: [...marksOfSubnets(), ...marksOfEveryPort()],
  rows: { Health: health, Errors: errors, Load: load, Topology: [topology] },
});
