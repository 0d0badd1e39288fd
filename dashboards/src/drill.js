// Prometheus reads every series that a selector matches, whatever the query then does with them.
// So hidden variables first find a few nodes, and a panel's selectors name only those nodes.

import { VariableHide } from "@grafana/grafana-foundation-sdk/dashboard";

import { orAll, pick } from "./board.js";
import { fabric } from "./promql.js";

/** @typedef {{variables: ReturnType<typeof pick>[], ports: string}} Drill
 *   `ports` is the matcher of the nodes that the variables have found. */

/** All GUIDs that `expr` has in `label`. @param {string} name @param {string} expr */
export const guids = (name, expr, label = "guid") =>
  orAll(pick(name, name, expr, label)).hide(VariableHide.HideVariable);

/** The ports of the nodes in `expr`. @param {string} name @param {string} expr @returns {Drill} */
export const nodesOf = (name, expr) =>
  ({ variables: [guids(name, expr)], ports: `guid=~"$${name}"` });

/** The ports of the switches with the highest figures, and of their adapters. Shards' figures are
 * merged, but two agents that count the same cables count once.
 * @param {string} name @param {number} count @param {"sum" | "max"} merge @param {string} figure
 * @returns {Drill} */
export function worstSwitches(name, count, merge, figure) {
  const switches = nodesOf(`${name}_switches`,
    `topk(${count}, ${merge} by (guid) (max by (guid, shard) (${figure})))`);
  const cables = fabric("port_info", `${switches.ports}, peer_kind!="switch"`);
  return {
    variables: [...switches.variables, guids(`${name}_adapters`, cables, "peer_guid")],
    ports: `guid=~"$${name}_switches|$${name}_adapters"`,
  };
}
