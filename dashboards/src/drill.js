// Prometheus reads every series that a selector matches, whatever the query then does with them.
// So hidden variables first find a few nodes, and a panel's selectors name only those nodes.

import { VariableHide } from "@grafana/grafana-foundation-sdk/dashboard";

import { orAll, pick } from "./board.js";
import { fabric, relabel } from "./promql.js";

/** @typedef {{variables: ReturnType<typeof pick>[], ports: string}} Drill
 *   `ports` is the matcher of the nodes that the variables have found. */

/** All GUIDs that `expr` has in `label`. @param {string} name @param {string} expr */
export const guids = (name, expr, label = "guid") =>
  orAll(pick(name, name, expr, label)).hide(VariableHide.HideVariable);

/** An empty pattern would have Prometheus go through every GUID, so this list is never empty.
 * @type {typeof guids} */
const guidsOrNone = (name, expr, label = "guid") =>
  guids(name, `${expr} or on () ${relabel("vector(1)", [label, "none", "", ""])}`, label);

/** A pattern for every GUID if an agent has no sums, as its faults would otherwise never show. */
export const unsummed = guidsOrNone("unsummed", relabel(
  `${fabric("links_up")} unless on (job, instance) ${fabric("switch_faulty_ports")}`,
  ["guid", ".+", "", ""]));

/** Without Grafana's parentheses, Prometheus looks the GUIDs up and does not try a pattern on all.
 * @param {...string} names */
const matcher = (...names) => `guid=~"${names.map((name) => "${" + name + ":pipe}").join("|")}"`;

/** The ports of the nodes in `expr`. @param {string} name @param {string} expr @returns {Drill} */
export const nodesOf = (name, expr, label = "guid") =>
  ({ variables: [guidsOrNone(name, expr, label)], ports: matcher(name, "unsummed") });

/** The ports of the switches with the highest figures, and of their adapters. Shards' figures are
 * merged, but two agents that count the same cables count once.
 * @param {string} name @param {number} count @param {"sum" | "max"} merge @param {string} figure
 * @returns {Drill} */
export function worstSwitches(name, count, merge, figure) {
  const [switches, adapters] = [`${name}_switches`, `${name}_adapters`];
  const worst = guidsOrNone(switches,
    `topk(${count}, ${merge} by (guid) (max by (guid, shard) (${figure})))`);
  const cables = fabric("port_info", `${matcher(switches)}, peer_kind!="switch"`);
  return {
    variables: [worst, guidsOrNone(adapters, cables, "peer_guid")],
    ports: matcher(switches, adapters, "unsummed"),
  };
}
