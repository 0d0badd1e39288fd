// Joins the topology and the alerts into nodes and cables that know their health.
import { judge } from "./health.js";

/** @param {FabricNode} node */
export const isSwitch = (node) => node.kind === "switch";

/** @param {Pick<Link, "rate_bytes_per_second" | "expected_rate_bytes_per_second">} link */
export const isSlow = (link) =>
  (link.rate_bytes_per_second ?? Infinity) < (link.expected_rate_bytes_per_second ?? 0);

/**
 * The node at the far end, if that has ever answered.
 * @param {Cable} cable
 * @param {FabricNode} node
 */
export const across = (cable, node) =>
  /** @type {FabricNode | undefined} */ (cable.nodes[cable.nodes[0] === node ? 1 : 0]);

/**
 * The cable with that end, whichever end the cable is named after.
 * @param {Fabric} fabric @param {string} guid @param {number} port
 */
export const cableAt = (fabric, guid, port) =>
  fabric.cables.get(`${guid}:${port}`) ??
  fabric.nodes
    .get(guid)
    ?.cables.find(({ ends }) => ends.some((end) => end.guid === guid && end.port === port));

/** @param {Topology} topology @param {AlertReport} report @returns {Fabric} */
export function join(topology, report) {
  /** @type {Fabric} */
  const fabric = { nodes: new Map(), cables: new Map() };

  /**
   * A shard lacks the nodes that another shard has.
   * @param {NodeFacts} facts
   */
  function nodeFor(facts) {
    const node = fabric.nodes.get(facts.guid) ?? {
      ...facts,
      ...judge(report, `node/${facts.guid}`, facts.responsive === true),
      name: facts.node || facts.guid,
      cables: [],
    };
    fabric.nodes.set(facts.guid, node);
    return node;
  }
  topology.nodes.forEach(nodeFor);
  for (const link of topology.links) {
    const ends =
      link.cable === `${link.ends[0].guid}:${link.ends[0].port}`
        ? link.ends
        : [...link.ends].reverse();
    const nodes = ends.map(nodeFor);
    const cable = {
      ...link,
      ...judge(report, `cable/${link.cable}`, link.state === "active"),
      ends,
      nodes,
    };
    new Set(nodes).forEach((node) => node.cables.push(cable));
    fabric.cables.set(cable.cable, cable);
  }
  for (const node of fabric.nodes.values()) node.hiddenBy = fabric.nodes.get(node.cut_off_by ?? "");
  return fabric;
}
