import { board, collectorState } from "./board.js";
import { ORANGE, RED, stat, table, TO_CABLE, TO_HOST, TO_NODE } from "./panels.js";
import { atLeastDark, dBm, NO_FAULT, NO_HEAT, NO_LIGHT, NOT_READ } from "./phy.js";
import {
  agent, asLabel, countOf, fabric, host, lately, withAnyLabels, withLabels, worst,
} from "./promql.js";

/** Where a port's series come from. `place` names a port, however many agents read that port.
 * @typedef {{select: typeof host, keys: string, place: string, names: string, last: string,
 *   ending: string, links: Record<string, import("./panels.js").Link>}} Scope */

/** @type {Scope} */
const FABRIC = {
  select: fabric, keys: "job, instance, guid, port", place: "guid, port",
  names: "node, port", last: ", guid", ending: "", links: { node: TO_CABLE },
};

/** @type {Scope} */
const HOSTS = {
  select: host, keys: "job, instance, device, port", place: "instance, device, port",
  names: "instance, device, port", last: "", ending: ", on hosts", links: { instance: TO_HOST },
};

const IDENTITY = "part, serial";

/** @typedef {Omit<Parameters<typeof table>[0], "links">} Listing */

/** A table of ports. `columns` go between the port's name and its module.
 * @param {Scope} scope @param {Listing} spec */
const ports = ({ names, last, ending, links }, { title, columns, ...spec }) => table({
  ...spec, links, title: title + ending, columns: `${names}, ${columns}, ${IDENTITY}${last}`,
});

/** The ten modules that are nearest to a limit, with the reading itself as the column `label`.
 * The margin is worked out again for those ten, which costs less than a label for every module.
 * @param {Scope} scope
 * @param {Omit<Listing, "expr" | "columns"> & {label: string, reading: string, score: string,
 *   shown?: (reading: string) => string, margin: (reading: string) => string}} spec
 *   `score` is any figure that has the same order as the margin. */
function nearestToLimit(scope, { label, reading, score, shown = String, margin, ...spec }) {
  const { select, keys, place } = scope;
  const join = `* on (${keys}) group_right (${label})`;
  const ten = asLabel(label, keys, shown(`${reading} and ${worst("bottomk", place, score)}`));
  return ports(scope, {
    ...spec, columns: `Value, ${label}`, value: "Margin", sort: "Value",
    expr: `min by (${keys}, ${label}) (${margin(`(${ten} ${join} ${reading})`)}) ` +
      `${join} ${select("port_module_info")}`,
  });
}

/** @param {Scope} scope @param {"receive" | "transmit"} way @param {string} title */
function weakestLight(scope, way, title) {
  const reading = scope.select(`port_module_${way}_power_watts`);
  const limit = scope.select(`port_module_${way}_power_min_watts`);
  return nearestToLimit(scope, {
    title, reading, label: "dbm", shown: dBm, unit: "dB", empty: NO_LIGHT,
    about: "The weakest lane of each port, and how far that lane is above the module's own lower " +
      "limit. A negative margin is past the limit. Links that are down are left out, as they " +
      "are dark for many reasons.",
    score: `${reading} / (${limit} > 0) unless ${scope.select("port_state")} == 1`,
    margin: (watts) => `10 * log10(${atLeastDark(watts)} / ignoring (dbm) group_left () ${limit})`,
  });
}

/** @param {Scope} scope */
const findings = (scope) => ports(scope, {
  title: "Findings", width: 24, height: 7, empty: NO_FAULT, value: "Figure", sort: "finding",
  about: "What ibwatch finds wrong with a cable, at the end where it shows, 200 at most. The " +
    "alerts on cables come from these findings, but this table needs no alert rules.",
  expr: withAnyLabels(`topk(200, ${scope.select("port_phy_finding")})`, scope.keys, IDENTITY,
    `${scope.select("port_module_info")} and on (${scope.keys}) ` +
      scope.select("port_phy_finding")),
  columns: "finding, quantity, Value, unit, bound",
  words: { finding: {
    module: ["Failing module", "red"], fibre: ["Loss in the fibre", "red"],
    light: ["Light out of bounds", "red"], heat: ["Hot module", "orange"],
    margin: ["Little FEC margin", "orange"], slow: ["Cable too slow", "orange"],
    ethernet: ["Not for InfiniBand", "orange"], ethernet_unlinked: ["Not for InfiniBand", "orange"],
  } },
});

/** @param {Scope} scope */
function optics(scope) {
  const reading = scope.select("port_module_temperature_celsius");
  const limit = scope.select("port_module_temperature_max_celsius");
  return [
    weakestLight(scope, "receive", "Weakest light received"),
    weakestLight(scope, "transmit", "Weakest light sent"),
    nearestToLimit(scope, {
      title: "Hottest modules", reading, label: "celsius", unit: "celsius", empty: NO_HEAT,
      about: "How far each module is below its own upper limit. A negative margin is past the " +
        "limit. Passive copper has no sensor.",
      score: `${limit} - ${reading}`,
      margin: (celsius) => `${limit} - ignoring (celsius) group_right () ${celsius}`,
    }),
  ];
}

/** @param {Scope} scope */
function bitErrors(scope) {
  const { select, keys, place } = scope;
  // A port whose module cannot be read keeps its row.
  const info = `(${select("port_module_info")} or on (${keys}) ${select("port_info")})`;
  const ranking = (/** @type {Omit<Listing, "columns">} */ { expr, ...spec }) => ports(scope, {
    empty: NO_FAULT, ...spec, columns: "Value",
    expr: `${worst("topk", place, `${expr} > 0`)} * on (${keys}) group_right () ${info}`,
  });
  return [
    ranking({
      title: "Worst raw bit error ratios", value: "Raw ratio", unit: "sci",
      about: "Errors before FEC for each bit received, between the last two readings. Raw errors " +
        "are normal on HDR and faster links, so a row here is not in itself a fault.",
      expr: select("port_phy_raw_bit_error_ratio"),
    }),
    ranking({
      title: "Worst FEC bins", value: "Bin", unit: "none",
      about: "The highest bin of the FEC histogram that rose between the last two readings. A " +
        "higher bin means more errors in one codeword. Compare only links with the same FEC.",
      expr: select("port_phy_fec_worst_bin"),
    }),
    ranking({
      title: "Errors after FEC, last 15 minutes", value: "Errors", unit: "short",
      about: "Errors that FEC could not correct. They appear up to phy.interval late.",
      expr: `round(${lately(select("port_phy_effective_errors_total"))})`,
    }),
  ];
}

const NODE = "job, instance, guid";
const hardware = fabric("node_hardware_info");
const fans = fabric("node_fan_up");
const supplies = fabric("node_power_supply_up");
const temperature = fabric("node_temperature_celsius");

/** @param {string} expr */
const ofSwitches = (expr) => `(${expr}) and on (${NODE}) ${fabric("node_info", 'kind="switch"')}`;

/** A table of switches. `columns` go between the switch's name and its part and serial.
 * @param {Listing} spec */
const nodes = ({ expr, columns, ...spec }) => table({
  ...spec, links: { node: TO_NODE }, columns: `node, ${columns}, ${IDENTITY}, guid`,
  expr: withAnyLabels(expr, NODE, IDENTITY, ofSwitches(hardware)),
});

const switches = [
  nodes({
    title: "Hottest switches", value: "Margin", unit: "celsius", sort: "Value", empty: NOT_READ,
    about: "For each switch, the sensor that is nearest to the firmware's upper limit.",
    expr: withLabels(
      `bottomk(10, bottomk by (guid) (1, ${ofSwitches(
        `${fabric("node_temperature_max_celsius")} - ${temperature}`)}))`,
      `${NODE}, sensor`, "celsius", asLabel("celsius", `${NODE}, sensor`, ofSwitches(temperature))),
    columns: "sensor, Value, celsius",
  }),
  table({
    title: "Switch firmware", value: "Switches", sort: "psid", empty: NOT_READ,
    about: "Switches by model and firmware. A PSID with several rows has mixed firmware.",
    expr: "count by (part, psid, firmware) " +
      `(max by (guid, part, psid, firmware) (${ofSwitches(hardware)}))`,
    columns: "part, psid, firmware, Value",
  }),
  nodes({
    title: "Fans that have failed", value: "Speed", unit: "rotrpm", sort: "node", empty: NO_FAULT,
    about: "Fans that stand still, or that the firmware calls too slow, 200 at most. The part " +
      "and serial are the switch's.",
    expr: `bottomk(200, ${fabric("node_fan_speed_rpm")} and ${fans} == 0)`, columns: "fan, Value",
  }),
  nodes({
    title: "Power supplies that have failed", sort: "node", empty: NO_FAULT,
    about: "Supplies that give no power or have been pulled, 200 at most. The part and serial " +
      "are the switch's.",
    expr: `bottomk(200, ${supplies} == 0)`, columns: "supply",
  }),
];

/** Counts the rows of both scopes, each once however many agents read it.
 * @param {string} name */
const ofBoth = (name, more = "") => [FABRIC, HOSTS].map(
  ({ select, place }) => `max by (${place}${more}) (${select(name)})`).join(" or ");

/** @param {string} name */
const nodesWith = (name) => `max by (guid) (${fabric(`node_${name}`)} == 1) ` +
  `or max by (instance, device) (${host(`device_${name}`)} == 1)`;

const isReading = `${agent("collector_available", 'collector="phy"')} == 1`;

const summary = [
  collectorState("phy", "Whether any agent reads cables. The collector is off by default, and " +
    "every other panel here is empty without it.", "On, but no node answers"),
  stat({
    title: "Modules read", width: 3, expr: countOf(ofBoth("port_module_info"), isReading),
    about: "Ports whose cable or transceiver is read. A port that both its own host and the " +
      "fabric's agent read counts twice.",
  }),
  stat({
    title: "Open findings", width: 3, colours: ORANGE,
    expr: countOf(ofBoth("port_phy_finding", ", finding"), isReading),
    about: "The rows of the tables Findings, for the fabric and for hosts together.",
  }),
  stat({
    title: "Fans failed", width: 3, colours: RED,
    expr: countOf(`max by (guid, fan) (${fans} == 0)`, fans),
    about: "Fans of switches that stand still or are too slow. Unknown means that none is read.",
  }),
  stat({
    title: "Supplies failed", width: 3, colours: RED,
    expr: countOf(`max by (guid, supply) (${supplies} == 0)`, supplies),
    about: "Power supplies of switches that give no power. Unknown means that none is read.",
  }),
  stat({
    title: "Nodes unsupported", width: 3, expr: countOf(nodesWith("phy_unsupported"), isReading),
    about: "Nodes that are another maker's, or refuse the queries. This dashboard says nothing " +
      "of their health.",
  }),
  stat({
    title: "Nodes silent", width: 3, expr: countOf(nodesWith("phy_unknown"), isReading),
    about: "Nodes that give no answer that can be used. This dashboard says nothing of their " +
      "health.",
  }),
];

/** @param {Scope} scope */
const cables = (scope) => [findings(scope), ...optics(scope), ...bitErrors(scope)];

export default board({
  uid: "ibwatch-cables", title: "Cables and switch health",
  about: "The worst optics and bit error ratios, and the fans, supplies and heat of switches.",
  // The default of phy.interval. The rankings take seconds on a large fabric.
  refresh: "5m",
  rows: {
    Summary: summary,
    "Cables of the fabric": cables(FABRIC),
    Switches: switches,
    "Cables that hosts read in their own ports": cables(HOSTS),
  },
});
