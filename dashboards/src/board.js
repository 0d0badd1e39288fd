// What every dashboard has: its variables, its links to the others, and rows of panels.

import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";

import { DATASOURCE, stat } from "./panels.js";
import { agent } from "./promql.js";

const TAG = "ibwatch";

/** @param {string} name @param {string} label @param {string} query */
const variable = (name, label, query) => new dashboard.QueryVariableBuilder(name)
  .label(label).datasource(DATASOURCE).query(query)
  .refresh(dashboard.VariableRefresh.OnTimeRangeChanged).sort(dashboard.VariableSort.NaturalAsc);

/** One of the values that a label has had in the time range.
 * @param {string} name @param {string} title @param {string} selector @param {string} label */
export const oneOf = (name, title, selector, label = name) =>
  variable(name, title, `label_values(${selector}, ${label})`);

/** Lets a variable take any of its values, and at first all.
 * @param {dashboard.QueryVariableBuilder} one */
export const orAll = (one) =>
  one.multi(true).includeAll(true).current({ text: "All", value: "$__all" });

/** Any of the values that a label has had in the time range.
 * @param {string} name @param {string} title @param {string} selector @param {string} label */
export const anyOf = (name, title, selector, label = name) =>
  orAll(oneOf(name, title, selector, label));

/** One of the present values of `label`, shown as the labels in `shown`. Only the value enters
 * queries, so a node's name, which the node chooses itself, never does.
 * @param {string} name @param {string} title @param {string} expr @param {string} label */
export function pick(name, title, expr, label, shown = [label], separator = " ") {
  const sources = shown.map((source) => `"${source}"`).join(", ");
  const joined = `label_join(${expr}, "text", "${separator}", ${sources})`;
  return variable(name, title, `query_result(max by (${label}, text) (${joined}))`)
    .regex(`/${label}="(?<value>[^"]+)",text="(?<text>.*)"/`);
}

/** Says whether a collector that is off by default runs, so that empty panels are not taken for
 * good health.
 * @param {string} name @param {string} about @param {string} unavailable */
export const collectorState = (name, about, unavailable,
  { setting = `collector.${name}`, health = "collector_available" } = {}) => stat({
  title: `The ${name} collector`, width: 6, about,
  expr: `1 + max(${agent(health, `collector="${name}"`)}) ` +
    `or 0 * count(${agent("build_info")})`,
  words: {
    0: [`Off: set ${setting}`, "orange"], 1: [unavailable, "orange"], 2: ["On", "green"],
  },
});

/** @param {{uid: string, title: string, about: string, refresh?: string,
 *   variables?: dashboard.QueryVariableBuilder[], marks?: dashboard.AnnotationQueryBuilder[],
 *   rows: Record<string, import("./panels.js").Panel[]>}} spec */
export function board({ uid, title, about, refresh = "1m", variables = [], marks = [], rows }) {
  const builder = new dashboard.DashboardBuilder(title).uid(uid).description(about).tags([TAG])
    .time({ from: "now-1h", to: "now" }).refresh(refresh)
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(new dashboard.DashboardLinkBuilder("ibwatch")
      .type(dashboard.DashboardLinkType.Dashboards).tags([TAG]).includeVars(true).keepTime(true))
    .variables([
      new dashboard.DatasourceVariableBuilder("datasource").label("Data source").type("prometheus"),
      // "All" is the list of ibwatch's jobs, which keeps other exporters out of `up` and process_*.
      anyOf("job", "Job", "ibwatch_build_info"),
      // Here it must also match targets that have no such label.
      anyOf("cluster", "Cluster", 'ibwatch_build_info{job=~"$job"}').allValue(".*"),
      ...variables,
    ]);

  for (const mark of marks) builder.annotation(mark);

  let id = 0;
  for (const [heading, panels] of Object.entries(rows)) {
    builder.withRow(new dashboard.RowBuilder(heading).id(++id));
    for (const panel of panels) builder.withPanel(panel.id(++id));
  }

  const built = builder.build();
  // The SDK gives these to every table and variable, but the schema has no place for them.
  for (const panel of built.panels ?? []) {
    if ("options" in panel) delete panel.options.footer;
  }
  for (const entry of built.templating.list ?? []) {
    delete entry.auto;
    delete entry.auto_min;
    delete entry.auto_count;
  }
  return built;
}
