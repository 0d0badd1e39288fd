// Pieces of PromQL that the dashboards share.

/** @param {string} prefix */
const selector = (prefix) => (/** @type {string} */ name, /** @type {string} */ matchers = "") =>
  `${prefix}${name}{job=~"$job", cluster=~"$cluster"${matchers && ", "}${matchers}}`;

export const series = selector("");
export const host = selector("infiniband_");
export const fabric = selector("infiniband_fabric_");
export const agent = selector("ibwatch_");

/** @param {string} counter */
export const rate = (counter) => `rate(${counter}[$__rate_interval])`;

/** For rare events, whose rates per second are hard to read. @param {string} counter */
export const perMinute = (counter) => `60 * ${rate(counter)}`;

/** For rankings: a burst of errors should still show when the operator arrives.
 * @param {string} counter */
export const lately = (counter) => `increase(${counter}[15m])`;

/** The gauge is of one sweep, so a wide step would otherwise miss most sweeps. */
export const stalled = (matchers = "") =>
  `avg_over_time(${fabric("port_stalled_ratio", matchers)}[$__rate_interval])`;

/** 0 only if `witness` exists, so that a silent agent never reads as good health.
 * @param {string} faults
 * @param {string} witness */
export const countOf = (faults, witness) => `count(${faults}) or 0 * count(${witness})`;

/** Rewrites labels in turn, each as [label, replacement, source label, pattern].
 * @param {string} expr
 * @param {...[string, string, string, string]} rules */
export const relabel = (expr, ...rules) => rules.reduce(
  (inner, rule) => `label_replace(${inner}, ${rule.map((word) => `"${word}"`).join(", ")})`, expr);

/** Adds the names of both ends to a port's series, and merges those of two agents. The names come
 * from the agent that gave the value, as one that is cut off may remember an old far end. The info
 * is on the "many" side, so that a change in it cannot make the query fail.
 * @param {string} expr */
export function named(expr, matchers = "", labels = "guid, node, port, peer_node, peer_port") {
  const keys = "job, instance, guid, port";
  return `max by (${labels}) (max by (${keys}) (${expr}) ` +
    `* on (${keys}) group_right () ${fabric("port_info", matchers)})`;
}

/** @param {typeof host} scope */
export const slow = (scope, matchers = "") => `${scope("port_rate_bytes_per_second", matchers)} ` +
  `< ${scope("port_expected_rate_bytes_per_second", matchers)}`;

/** Compact series have an expected rate only while it differs from the rate. */
export const expectedRate = (matchers = "") =>
  `(${fabric("port_expected_rate_bytes_per_second", matchers)} ` +
  `or ${fabric("port_rate_bytes_per_second", matchers)})`;

/** A port's state, and two more codes for links that are Active but not as they should be.
 * @type {import("./panels.js").Words} */
export const CONDITIONS = {
  0: ["Unknown", "gray"],
  1: ["Down", "red"],
  2: ["Init", "purple"],
  3: ["Armed", "purple"],
  4: ["Active", "green"],
  5: ["Slow", "orange"],
  6: ["Recabled", "blue"],
};

/** The code in CONDITIONS of each port that is not simply Active. @param {typeof host} scope */
export const faults = (scope, matchers = "") => [
  // First, as the port that a cable has left is also down.
  `6 * (${scope("port_cabling_changed", matchers)} == 1)`,
  `${scope("port_state", matchers)} < 4`,
  `5 + 0 * (${slow(scope, matchers)})`,
].join(" or ");

/** The errors that a link's own ends can count, on a host and in a fabric alike. */
export const LINK_ERRORS = {
  symbol_errors: "Symbol errors",
  receive_errors: "Damaged packets",
  local_link_integrity_errors: "Integrity errors",
  excessive_buffer_overrun_errors: "Buffer overruns",
};

/** Compact series have one sum in place of the rarer counters. */
export const FABRIC_ERRORS = { ...LINK_ERRORS, other_errors: "Other errors" };

export const FLAPS = { link_downed: "Went down", link_error_recoveries: "Retrained" };

/** Copies labels from an info series. A row that has no such series is dropped.
 * @param {string} expr @param {string} keys @param {string} labels @param {string} info */
export const withLabels = (expr, keys, labels, info) =>
  `(${expr}) * on (${keys}) group_left (${labels}) topk by (${keys}) (1, ${info})`;

/** The same, but keeps every row, and so evaluates `expr` twice. @type {typeof withLabels} */
export const withAnyLabels = (expr, keys, labels, info) =>
  `(${withLabels(expr, keys, labels, info)} or on (${keys}) (${expr}))`;

/** Turns a figure into the label of an info series, as a table has only one value in a row.
 * @param {string} label @param {string} keys @param {string} figure */
export const asLabel = (label, keys, figure) =>
  `count_values by (${keys}) ("${label}", round(max by (${keys}) (${figure}), 0.1))`;

/** Ten places, each once however many agents read it. The first cut to 200 rows spares Prometheus
 * a group for every port of the fabric.
 * @param {"topk" | "bottomk"} end @param {string} place @param {string} expr */
export const worst = (end, place, expr) =>
  `${end}(10, ${end} by (${place}) (1, ${end}(200, ${expr})))`;
