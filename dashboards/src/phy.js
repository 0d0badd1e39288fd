// What the dashboards share about the series of the phy collector.

// The texts of empty panels.
export const NOT_READ = "Nothing is read here. Is collector.phy on?";
export const NO_LIGHT = "No module reports light, or collector.phy is off";
export const NO_HEAT = "No module reports a temperature, or collector.phy is off";
export const NO_FAULT = "None, or collector.phy is off";

/** Darkness counts as the least that a module can report, -40 dBm. @param {string} watts */
export const atLeastDark = (watts) => `clamp_min(${watts}, 1e-7)`;

/** @param {string} watts */
export const dBm = (watts) => `(10 * log10(1000 * ${atLeastDark(watts)}))`;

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
