import { VariableSort } from "@grafana/grafana-foundation-sdk/dashboard";

import { anyOf, board, collectorState, oneOf } from "./board.js";
import { guids } from "./drill.js";
import { marksOfSubnets } from "./marks.js";
import { graph, ORANGE, stat, table, TO_CABLE } from "./panels.js";
import {
  countOf, fabric, FABRIC_ERRORS, perMinute, rate, relabel, stalled, withLabels,
} from "./promql.js";

const HOSTS = 'host=~"$job_host"';
const ADAPTERS = 'guid=~"$adapters"';
const SWITCHES = 'guid=~"$switches"';

const NO_JOB = "The job did not run in this time range, or no fabric is swept";

/** Tables look back, as the job may have ended. @param {string} selector */
const seen = (selector) => `last_over_time(${selector}[$__range])`;

/** The same for a join, whose sides must exist at the same time. @param {string} expr */
const peak = (expr) => `max_over_time((${expr})[$__range:$__interval])`;

const running = fabric("host_job_info", `job_id="$job_id", ${HOSTS}`);
const others = fabric("host_job_info", `job_id!="$job_id", ${HOSTS}`);
const hostsOfAdapters = fabric("node_host_info", HOSTS);
const farEnds = fabric("port_info", 'peer_guid=~"$adapters"');

// A host's jobs and its adapters may come from different shards, so no join is on `instance`.
const adapters = `max by (guid, host) (${hostsOfAdapters} and on (cluster, host) ${running})`;

/** Each port counts once, however many agents read it. @param {string} expr */
const once = (expr) => `max by (guid, port, error) (${expr})`;

/** @typedef {"sum" | "max"} Merge  How the ports of a host make one figure. */

/** From a figure of the adapters' ports, for as long as the job runs.
 * @param {string} expr @param {Merge} merge */
const byHost = (expr, merge = "sum") =>
  `${merge} by (host) (${merge} by (guid) (${once(expr)}) * on (guid) group_right () ${adapters})`;

/** Gives a figure of the switches' ports to the adapters at the other ends of their cables.
 * @param {string} expr @param {Merge} merge */
const fromFarEnd = (expr, merge = "sum") => `${merge} by (guid, port, error) (${relabel(
  `${merge} by (guid, port) (${once(expr)}) ` +
    `* on (guid, port) group_right () max by (guid, port, peer_guid, peer_port) (${farEnds})`,
  ["guid", "$1", "peer_guid", "(.+)"], ["port", "$1", "peer_port", "(.+)"],
  ["error", "at the far end", "", ""])})`;

/** @param {string} counter @param {string} ports */
const events = (counter, ports) => perMinute(fabric(`port_${counter}_total`, ports));

/** Every kind of error, with its name in the label `error`. @param {string} ports */
const errors = (ports) => Object.entries(FABRIC_ERRORS)
  .map(([counter, name]) => relabel(events(counter, ports), ["error", name, "", ""])).join(" or ");

/** @param {string} direction @param {string} ports */
const bits = (direction, ports) => `8 * ${rate(fabric(`port_${direction}_bytes_total`, ports))}`;

const sent = byHost(bits("transmit", ADAPTERS));

// Compact series count each direction only at the end that sends.
const received = byHost(
  `${bits("receive", ADAPTERS)} or on (guid, port) ${fromFarEnd(bits("transmit", SWITCHES))}`);

const hosts = `topk by (host) (1, ${seen(running)})`;
const adapterCounts = `count by (host) (max by (guid, host) (${seen(hostsOfAdapters)} ` +
  `and on (cluster, host) ${seen(running)}))`;

const summary = [
  collectorState("jobs", "Whether any agent has an answer from slurmrestd. While none has, a " +
    "job's lines end although the job may go on.", "On, but Slurm does not answer",
  { setting: "jobs.slurmrestd", health: "collector_success" }),
  stat({
    title: "Hosts", width: 6, expr: `count(${hosts})`,
    about: "The chosen hosts on which the job ran in this time range.",
  }),
  stat({
    title: "Hosts without an adapter", width: 12, colours: ORANGE,
    about: "Hosts of the job after which no adapter on the fabric is named. The graphs lack " +
      "these hosts, and fabric.node-name-map corrects a name.",
    expr: countOf(`${hosts} unless on (host) ${adapterCounts}`, hosts),
  }),
  table({
    title: "The job's hosts", height: 6, value: "Adapters", sort: "host", empty: NO_JOB,
    about: "Each host with the number of its adapters. The user is not shown if jobs.users is off.",
    expr: `${hosts} * on (host) group_left () (${adapterCounts} or 0 * max by (host) (${hosts}))`,
    columns: "host, user, Value",
  }),
  table({
    title: "Other jobs on these hosts", height: 6, sort: "host",
    about: "Jobs that shared a host with this job. An adapter counts for all jobs of its host " +
      "together, so the graphs include their traffic.",
    expr: `topk by (host, job_id) (1, ${peak(`${others} and on (cluster, host) ${running}`)})`,
    columns: "host, job_id, user",
  }),
];

/** @param {{title: string, about: string, expr: string, unit: string, width?: number,
 *   empty?: string}} spec */
const ofEachHost = ({ expr, ...spec }) =>
  graph({ empty: NO_JOB, width: 8, ...spec, lines: { "{{host}}": expr } });

const traffic = [
  graph({
    title: "Traffic of all hosts", width: 8, unit: "bps", empty: NO_JOB,
    about: "What the job's hosts send and receive together, which includes traffic to storage.",
    lines: { Sent: `sum(${sent})`, Received: `sum(${received})` },
  }),
  ofEachHost({
    title: "Sent by each host", unit: "bps", expr: sent,
    about: "The sum of the host's adapters. Look for a host that differs from the others.",
  }),
  ofEachHost({
    title: "Received by each host", unit: "bps", expr: received,
    about: "The sum of the host's adapters.",
  }),
];

// Both ends of the hosts' cables, with their names.
const ends = `max by (guid, node, port, peer_node, peer_port) (${
  fabric("port_info", ADAPTERS)} and on (guid) ${adapters} or ${farEnds} and on (peer_guid) ${
  relabel(adapters, ["peer_guid", "$1", "guid", "(.+)"])})`;

const faults = [
  ofEachHost({
    title: "Errors on each host's cables", width: 12, unit: "cpm",
    about: "Symbol errors, damaged packets, integrity errors and buffer overruns, at both ends. " +
      "For the links between switches, run ibwatch explain --job.",
    expr: byHost(`${errors(ADAPTERS)} or ${fromFarEnd(errors(SWITCHES))}`),
  }),
  ofEachHost({
    title: "Drops of each host's links", width: 12, unit: "cpm",
    about: "How often the switch saw one of the host's links go down.",
    expr: byHost(fromFarEnd(events("link_downed", SWITCHES))),
  }),
  table({
    title: "Cables with errors while the job ran", width: 24, height: 6, unit: "cpm",
    about: "The node is the end that counted the errors, 200 at most. Click the node to see both " +
      "ends.",
    expr: `topk(200, ${peak(withLabels(`${once(`${errors(ADAPTERS)} or ${errors(SWITCHES)}`)} > 0`,
      "guid, port", "node, peer_node, peer_port", ends))})`,
    columns: "node, port, peer_node, peer_port, error, Value, guid", value: "Peak",
    links: { node: TO_CABLE },
  }),
];

const waiting = [
  ofEachHost({
    title: "Each host waits to send", unit: "none",
    about: "Ticks a second in which one of the host's adapters had data and could not send it. " +
      "The length of an adapter's tick is unknown, so only compare the hosts. The cause is " +
      "further along the route.",
    expr: byHost(rate(fabric("port_transmit_wait_ticks_total", ADAPTERS))),
  }),
  ofEachHost({
    title: "The switch waits for each host", unit: "percentunit",
    empty: "The switches' tick is unknown, or the job did not run in this time range",
    about: "The stalled share of the host's worst cable, towards the host. A high share means " +
      "that the host takes data too slowly.",
    expr: byHost(fromFarEnd(stalled(SWITCHES), "max"), "max"),
  }),
  ofEachHost({
    title: "Packets for each host that were discarded", unit: "cpm",
    about: "Packets that the host's switch dropped, as the link was congested or down.",
    expr: byHost(fromFarEnd(events("transmit_discards", SWITCHES))),
  }),
];

export default board({
  uid: "ibwatch-job", title: "Slurm job",
  about: "The traffic, errors and waiting of one job's hosts.",
  variables: [
    oneOf("job_id", "Slurm job", fabric("host_job_info")).sort(VariableSort.NumericalDesc),
    anyOf("job_host", "Hosts", fabric("host_job_info", 'job_id="$job_id"'), "host"),
    guids("adapters", seen(hostsOfAdapters)),
    guids("switches", seen(farEnds)),
  ],
  marks: marksOfSubnets(),
  rows: { "Job ${job_id}": summary, Traffic: traffic, Errors: faults, Waiting: waiting },
});
