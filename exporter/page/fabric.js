// Joins the topology and the alerts into nodes and cables that know their health.

/** @type {Health[]} */
const BY_GRAVITY = ["ok", "info", "unknown", "warning", "critical"];

/** @param {{health: Health}} one @param {{health: Health}} other */
export const worstFirst = (one, other) =>
  BY_GRAVITY.indexOf(other.health) - BY_GRAVITY.indexOf(one.health);

/** @param {{health: Health}[]} things @returns {Health} */
export const worstOf = (things) =>
  things.reduce((worst, thing) => (worstFirst(thing, worst) < 0 ? thing : worst), { health: "ok" })
    .health;

/** @param {{health: Health}} thing */
export const isFaulty = ({ health }) => health === "warning" || health === "critical";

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
 * What is seen counts at once; an alert may still be waiting out its hold.
 * @param {Cable} cable
 * @returns {Health}
 */
function healthOfLink(cable) {
  if (cable.state === "unknown") return "unknown";
  if (cable.state === "down" && cable.nodes.every(isSwitch)) return "critical";
  return cable.state !== "active" || isSlow(cable) ? "warning" : "ok";
}

/** @param {NodeFacts} node @returns {Health} */
function healthOfNode(node) {
  if (node.lost) return "critical";
  if (node.responsive === undefined) return "unknown";
  return node.responsive ? "ok" : "warning";
}

/** @param {Fabric} fabric @param {Alert} alert @returns {Choice} */
export function subjectOf(fabric, { labels }) {
  if (labels.scope !== "fabric") return {};
  return labels.cable
    ? { cable: fabric.cables.get(labels.cable) }
    : { node: fabric.nodes.get(labels.guid) };
}

/** @param {Topology} topology @param {Alert[]} alerts @returns {Fabric} */
export function join(topology, alerts) {
  /** @type {Fabric} */
  const fabric = { nodes: new Map(), cables: new Map() };

  /**
   * A shard lacks the nodes that another shard has.
   * @param {NodeFacts} facts
   */
  function nodeFor(facts) {
    const node = fabric.nodes.get(facts.guid) ?? {
      ...facts,
      name: facts.node || facts.guid,
      cables: [],
      alerts: [],
      health: healthOfNode(facts),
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
    /** @type {Cable} */
    const cable = { ...link, ends, nodes: ends.map(nodeFor), alerts: [], health: "ok" };
    cable.health = healthOfLink(cable);
    new Set(cable.nodes).forEach((node) => node.cables.push(cable));
    fabric.cables.set(cable.cable, cable);
  }
  for (const alert of alerts) {
    const { node, cable } = subjectOf(fabric, alert);
    const subject = node ?? cable;
    if (!subject) continue;
    subject.alerts.push(alert);
    subject.health = worstOf([subject, { health: alert.labels.severity }]);
  }
  return fabric;
}
