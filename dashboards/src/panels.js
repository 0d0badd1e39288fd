// One function for each kind of panel, so that a dashboard is a list of what it shows.

import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import * as nodegraph from "@grafana/grafana-foundation-sdk/nodegraph";
import * as prometheus from "@grafana/grafana-foundation-sdk/prometheus";
import * as statPanel from "@grafana/grafana-foundation-sdk/stat";
import * as statetimeline from "@grafana/grafana-foundation-sdk/statetimeline";
import * as tablePanel from "@grafana/grafana-foundation-sdk/table";
import * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";

/**
 * @typedef {Record<string, [text: string, colour: string]>} Words  What values are shown as.
 * @typedef {{title: string, url: string}} Link
 * @typedef {{title: string, about: string, width?: number, height?: number, empty?: string}} Frame
 *   `empty` stands in for Grafana's "No data".
 * @typedef {statPanel.PanelBuilder | tablePanel.PanelBuilder | timeseries.PanelBuilder |
 *   statetimeline.PanelBuilder | nodegraph.PanelBuilder} Panel
 */

export const DATASOURCE = { type: "prometheus", uid: "${datasource}" };

// The colours of a number that should be 0.
export const RED = { 0: "green", 1: "red" };
export const ORANGE = { 0: "green", 1: "orange" };

/** The headings of labels in tables. @type {Record<string, string>} */
const HEADINGS = {
  active_member: "Active member", alertname: "Alert", board_id: "Board",
  celsius: "Now, °C", dbm: "Light, dBm", meters: "Length, m", psid: "PSID",
  expected_link: "Expected", firmware_version: "Firmware", guid: "GUID", hca_type: "Model",
  instance: "Host", lid: "LID", link_layer: "Link layer", netdev: "Interface",
  pci_address: "PCI address", peer_node: "Far end", peer_port: "Far port", pkey: "P_Key",
  full: "Full members", mtu: "MTU", root_node: "Root", root_port: "Root's port",
  job_id: "Slurm job",
};

/** Columns that need less or more than an even share, in pixels. */
const WIDTHS = {
  alertname: 260, guid: 180, hop: 60, part: 160, peer_port: 80, port: 60, serial: 140, unit: 60,
};

/** @param {string} label */
const heading = (label) => HEADINGS[label] ?? label[0].toUpperCase() + label.slice(1);

/** A link that fills another dashboard's variables from the columns of the clicked row.
 * @param {string} title
 * @param {string} uid
 * @param {Record<string, string>} columns
 * @param {...string} fixed
 * @returns {Link} */
const linkTo = (title, uid, columns, ...fixed) => ({
  title,
  url: `/d/${uid}?` + [
    "${__url_time_range}",
    ...["datasource", "job", "cluster"].map((name) => `\${${name}:queryparam}`),
    ...Object.entries(columns).map(([name, column]) => `var-${name}=\${__data.fields.${column}}`),
    ...fixed,
  ].join("&"),
});

// The row's node may be an adapter, which the list of nodes leaves out by default.
const ANY_KIND = "var-kind=%24__all";
export const TO_CABLE =
  linkTo("Open this cable", "ibwatch-link", { node: "guid", port: "port" }, ANY_KIND);
export const TO_NODE = linkTo("Open this node", "ibwatch-link", { node: "guid" }, ANY_KIND);
export const TO_HOST = linkTo("Open this host", "ibwatch-hosts", { host: "instance" });

/** @param {string} expr @param {string} refId */
const query = (expr, refId) => new prometheus.DataqueryBuilder()
  .datasource(DATASOURCE).editorMode(prometheus.QueryEditorMode.Code).refId(refId).expr(expr);

/** @param {string} expr */
const rows = (expr, refId = "A") =>
  query(expr, refId).instant().format(prometheus.PromQueryFormat.Table);

/** @param {Record<string, string>} lines  Queries by their legends. */
const overTime = (lines) => Object.entries(lines).map(([legend, expr], index) =>
  query(expr, String.fromCharCode(65 + index)).range().legendFormat(legend));

/** @param {Words} words @returns {dashboard.ValueMapping} */
const mapping = (words) => ({
  type: dashboard.MappingType.ValueToText,
  options: Object.fromEntries(Object.entries(words).map(
    ([value, [text, color]], index) => [value, { text, color, index }])),
});

const legendBelow = () => new common.VizLegendOptionsBuilder().showLegend(true)
  .displayMode(common.LegendDisplayMode.List).placement(common.LegendPlacement.Bottom);

/** @template {Panel} Builder @param {Builder} panel @param {Frame} frame */
function framed(panel, { title, about, width = 12, height = 8, empty }) {
  panel.title(title).description(about).datasource(DATASOURCE).span(width).height(height);
  if (empty) panel.noValue(empty);
  return panel;
}

/** One number. `colours` gives the colour from each value upwards.
 * @param {Frame & {expr: string, colours?: Record<number, string>, unit?: string,
 *   words?: Words}} spec */
export function stat({ expr, colours = { 0: "text" }, unit = "none", words, ...frame }) {
  const steps = Object.entries(colours).map(
    ([from, color], index) => ({ value: index ? Number(from) : null, color }));
  // Without this, a missing value would take the colour of the first step, mostly green.
  /** @type {dashboard.ValueMapping} */
  const missing = {
    type: dashboard.MappingType.SpecialValue,
    options: {
      match: dashboard.SpecialValueMatch.Null, result: { text: "Unknown", color: "gray" },
    },
  };
  return framed(new statPanel.PanelBuilder(), { width: 4, height: 3, ...frame })
    .withTarget(query(expr, "A").instant()).unit(unit).decimals(0)
    .mappings(words ? [missing, mapping(words)] : [missing])
    .thresholds(new dashboard.ThresholdsConfigBuilder()
      .mode(dashboard.ThresholdsMode.Absolute).steps(steps))
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"]))
    .colorMode(common.BigValueColorMode.Value).graphMode(common.BigValueGraphMode.None);
}

/** The rows of one instant query. `columns` lists labels, and "Value" where the value goes.
 * @param {Frame & {expr: string, columns: string, value?: string, unit?: string,
 *   words?: Record<string, Words>, links?: Record<string, Link>, sort?: string}} spec
 *   `sort` is a column to sort upwards; without it, the highest value comes first. */
export function table({ expr, columns, value, unit, words = {}, links = {}, sort, ...frame }) {
  const order = columns.split(", ");
  const labels = order.filter((column) => column !== "Value");
  const title = (/** @type {string} */ column) => column === "Value" && value || heading(column);
  const byColumn = (/** @type {(column: string, index: number) => unknown} */ make) =>
    Object.fromEntries(order.map((column, index) => [column, make(column, index)]));

  const panel = framed(new tablePanel.PanelBuilder(), { empty: "None", ...frame })
    .withTarget(rows(`max by (${labels.join(", ")}) (${expr})`))
    .withTransformation({ id: "organize", options: {
      excludeByName: { Time: true, Value: !value },
      indexByName: byColumn((_, index) => index),
      renameByName: byColumn(title),
    } })
    .sortBy([new common.TableSortByFieldStateBuilder()
      .displayName(title(sort ?? "Value")).desc(!sort)])
    .minWidth(90)
    // An empty cell would otherwise repeat the text of an empty table.
    .overrideByFieldType("string", [{ id: "noValue", value: "-" }]);

  // Not the panel's default, under which a GUID would be formatted as a number.
  if (unit) panel.overrideByName(title("Value"), [{ id: "unit", value: unit }]);
  // Grafana would print all their digits.
  if (unit === "sci" || unit === "percentunit" || unit === "dB") {
    panel.overrideByName(title("Value"), [{ id: "decimals", value: 1 }]);
  }
  for (const [column, width] of Object.entries(WIDTHS)) {
    if (!order.includes(column)) continue;
    panel.overrideByName(title(column), [{ id: "custom.width", value: width }]);
  }
  for (const [column, texts] of Object.entries(words)) {
    panel.overrideByName(title(column), [
      { id: "mappings", value: [mapping(texts)] },
      { id: "custom.cellOptions", value: { type: "color-text" } },
    ]);
  }
  for (const [column, link] of Object.entries(links)) {
    panel.overrideByName(title(column), [{ id: "links", value: [link] }]);
  }
  return panel;
}

/** Lines over time, given as queries by their legends. Those called "Expected" or "Limit" are
 * dashed.
 * @param {Frame & {lines: Record<string, string>, unit: string, fromZero?: boolean}} spec */
export function graph({ lines, unit, fromZero = true, ...frame }) {
  const panel = framed(new timeseries.PanelBuilder(), frame)
    .targets(overTime(lines)).unit(unit).lineWidth(1).fillOpacity(0)
    .showPoints(common.VisibilityMode.Never)
    .legend(legendBelow())
    .tooltip(new common.VizTooltipOptionsBuilder()
      .mode(common.TooltipDisplayMode.Multi).sort(common.SortOrder.Descending));
  if (fromZero) panel.min(0);
  for (const start of ["Expected", "Limit"]) {
    if (!Object.keys(lines).some((legend) => legend.startsWith(start))) continue;
    panel.overrideByRegexp(`/^${start}.*/`,
      [{ id: "custom.lineStyle", value: { fill: "dash", dash: [10, 10] } }]);
  }
  return panel;
}

/** One line for each entry of a table of counters and their names.
 * @param {Record<string, string>} counters
 * @param {string} legend
 * @param {(counter: string) => string} expr */
export const each = (counters, legend, expr) => Object.fromEntries(Object.entries(counters).map(
  ([counter, name]) => [legend ? `${name}: ${legend}` : name, expr(counter)]));

/** A coloured band for each series.
 * @param {Frame & {lines: Record<string, string>, words: Words}} spec */
export const timeline = ({ lines, words, ...frame }) =>
  framed(new statetimeline.PanelBuilder(), frame)
    .targets(overTime(lines)).mappings([mapping(words)])
    // Under the default scheme, thresholds would replace the mappings.
    .colorScheme(new dashboard.FieldColorBuilder()
      .mode(dashboard.FieldColorModeId.Fixed).fixedColor("gray"))
    .mergeValues(true).showValue(common.VisibilityMode.Auto).perPage(32)
    .legend(legendBelow())
    .tooltip(new common.VizTooltipOptionsBuilder()
      .mode(common.TooltipDisplayMode.Single).sort(common.SortOrder.None));

/** The panel finds its fields by their own names, which no transformation changes. So the queries
 * must return them as labels: id and title, and id, source and target.
 * @param {Frame & {nodes: string, edges: string}} spec */
export const nodeGraph = ({ nodes, edges, ...frame }) => framed(new nodegraph.PanelBuilder(), frame)
  .targets([rows(nodes, "nodes"), rows(edges, "edges")])
  .zoomMode(nodegraph.ZoomMode.Cooperative)
  .overrideByName("guid", [{ id: "links", value: [TO_NODE] }]);
