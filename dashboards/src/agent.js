import { anyOf, board } from "./board.js";
import { marksOfSubnets } from "./marks.js";
import { each, graph, RED, stat, table, TO_HOST } from "./panels.js";
import { agent, countOf, lately, perMinute, rate, series } from "./promql.js";

const CHOSEN = 'instance=~"$agent"';
const NO_SWEEP = "No agent sweeps a fabric";
const NO_RECEIVER = "No receiver is set";
const links = { instance: TO_HOST };

/** @param {string} name */
const of = (name) => agent(name, CHOSEN);

const up = series("up", CHOSEN);
const running = of("build_info");
const failing = `${of("collector_success")} == 0`;
const unheard = `${of("sink_up")} == 0`;

const health = [
  stat({ title: "Agents", width: 6, expr: `count(${running})`, about: "Agents that are scraped." }),
  stat({
    title: "Not scraped", width: 6, colours: RED, expr: countOf(`${up} == 0`, up),
    about: "Targets of ibwatch's jobs whose last scrape failed.",
  }),
  stat({
    title: "Collectors failing", width: 6, colours: RED, expr: countOf(failing, running),
    about: "Collectors whose last run failed in part or is overdue. The log names the cause.",
  }),
  stat({
    title: "Deliveries failing", width: 6, colours: RED, expr: countOf(unheard, running),
    about: "Alertmanagers and webhooks whose last request failed, counted once for each agent.",
  }),
  table({
    title: "Agents in trouble", width: 16, links, sort: "instance", value: "Fault",
    about: "The faults counted above, and state files that cannot be stored. At most 200 rows.",
    expr: `bottomk(200, 1 + (${up} == 0) or 2 + (${failing}) or 3 + (${unheard}) ` +
      `or 4 + (${of("state_stored")} == 0))`,
    columns: "Value, instance, collector, receiver, file",
    words: { Value: {
      1: ["Not scraped", "red"], 2: ["Collector fails", "red"], 3: ["Delivery fails", "red"],
      4: ["State not stored", "orange"],
    } },
  }),
  table({
    title: "Versions", width: 8, about: "The versions of ibwatch that are running.",
    expr: `count by (version) (${running})`, columns: "version, Value", value: "Agents",
  }),
];

const sweeps = [
  graph({
    title: "Sweep time", unit: "s", empty: NO_SWEEP,
    about: "How long a sweep of the fabric takes. Keep this well below fabric.interval.",
    lines: { "{{instance}}": agent("collector_duration_seconds", `${CHOSEN}, collector="fabric"`) },
  }),
  graph({
    title: "Age of the sweep", unit: "s", empty: NO_SWEEP,
    about: "Time since the last sweep ended, including the wait for a scrape.",
    lines: { "{{instance}}": `time() - ${of("fabric_last_sweep_timestamp_seconds")}` },
  }),
  graph({
    title: "MADs sent", width: 8, unit: "pps", empty: "No agent sends MADs",
    about: "The total load that the selected agents put on the fabric, retries included.",
    lines: { Sent: `sum(${rate(of("mad_sent_total"))})` },
  }),
  graph({
    title: "MAD time-outs and refusals", width: 8, unit: "pps", empty: "No agent sends MADs",
    about: "Management datagrams without a good reply. Steady time-outs mean that a node's SMA " +
      "or PMA does not answer.",
    lines: each({ timeouts: "Time-outs", busy: "Busy", refused: "Refused" }, "",
      (counter) => `sum(${rate(of(`mad_${counter}_total`))})`),
  }),
  table({
    title: "Most MAD time-outs, last 15 minutes", width: 8, links, unit: "short",
    about: "The ten agents with the most management datagrams that got no reply.",
    expr: `topk(10, round(${lately(of("mad_timeouts_total"))} > 0))`,
    columns: "instance, Value", value: "Time-outs",
  }),
];

// These panels aggregate the selected agents, so that thousands of agents still make a few lines.
const collectors = [
  graph({
    title: "Collector time", unit: "s",
    about: "The longest time that each host collector took on any selected agent.",
    lines: { "{{collector}}": `max by (collector) (${
      agent("collector_duration_seconds", `${CHOSEN}, collector!="fabric"`)})` },
  }),
  graph({
    title: "Read errors", unit: "cpm", about: "Values that could not be read or parsed.",
    lines: {
      "{{collector}}": `sum by (collector) (${perMinute(of("collector_read_errors_total"))})`,
    },
  }),
];

const delivery = [
  graph({
    title: "Alerts in the agents", width: 8, unit: "none",
    about: "The highest number of firing alerts in any one agent. A sum would count a fabric " +
      "alert once for each agent that sweeps the fabric.",
    lines: {
      "{{severity}}": `max by (severity) (${of("alerts_firing")})`,
      silenced: `max(sum by (job, instance) (${of("alerts_silenced")}))`,
    },
  }).decimals(0),
  graph({
    title: "Delivery", width: 8, unit: "cpm", empty: NO_RECEIVER,
    about: "Alerts that each receiver accepted, requests that failed, and alerts that were " +
      "dropped.",
    lines: each({
      delivered_alerts: "Delivered", failed_requests: "Failed requests", dropped_alerts: "Dropped",
    }, "{{sink}} {{receiver}}",
    (counter) => `sum by (sink, receiver) (${perMinute(of(`sink_${counter}_total`))})`),
  }),
  graph({
    title: "Queued alerts", width: 8, unit: "none", empty: NO_RECEIVER,
    about: "Alert changes that are waiting to be delivered to each receiver.",
    lines: { "{{sink}} {{receiver}}": `sum by (sink, receiver) (${of("sink_queued_alerts")})` },
  }).decimals(0),
];

/** @param {string} expr */
const spread = (expr) => ({ Highest: `max(${expr})`, Median: `quantile(0.5, ${expr})` });

const cost = [
  graph({
    title: "CPU", width: 8, unit: "percentunit", about: "The share of one core that an agent uses.",
    lines: spread(rate(series("process_cpu_seconds_total", CHOSEN))),
  }),
  graph({
    title: "Memory", width: 8, unit: "bytes", about: "An agent's resident memory.",
    lines: spread(series("process_resident_memory_bytes", CHOSEN)),
  }),
  graph({
    title: "Scrape time", width: 8, unit: "s",
    about: "How long Prometheus takes to scrape an agent. Keep this below the scrape time-out.",
    lines: spread(series("scrape_duration_seconds", CHOSEN)),
  }),
];

export default board({
  uid: "ibwatch-agent", title: "The agent",
  about: "Whether ibwatch can collect data and deliver alerts, and the resources that it uses.",
  variables: [anyOf("agent", "Agent", series("up"), "instance").allValue(".*")],
  marks: marksOfSubnets(),
  rows: {
    Health: health, "Sweeps and MADs": sweeps, Collectors: collectors, Alerts: delivery, Cost: cost,
  },
});
