// Lights sets of nodes and cables on the map, such as the two routes of a trace.
import { html, svg } from "./dom.js";
import { cableAt } from "./fabric.js";

/**
 * A site with a port lights its cable and the nodes at both ends; any other site lights its node.
 * A cable's fault is not put on its nodes.
 * @param {Fabric} fabric @param {MapHighlight} highlight @returns {Light}
 */
export function lightOf(fabric, highlight) {
  const things = highlight.sites.flatMap(({ guid, port }) => {
    const cable = port ? cableAt(fabric, guid, port) : undefined;
    if (!cable) return fabric.nodes.get(guid) ?? [];
    return highlight.tone === "fault" ? [cable] : [cable, ...cable.nodes];
  });
  return { ...highlight, things: new Set(things) };
}

/** @param {(FabricNode | Cable)[]} things @param {Light[]} lights */
export const lightsOn = (things, lights) =>
  lights.filter((light) => things.some((thing) => light.things.has(thing)));

/** What lies beneath a wire. @param {string} path @param {Light[]} lights */
export const glow = (path, lights) =>
  lights.map(({ tone }) => svg("path", { class: `glow ${tone}`, d: path }));

/** Its entry in the legend. @param {Light} light */
export const keyOf = (light) =>
  html(
    "span",
    {},
    svg("svg", { viewBox: "0 0 40 18", "aria-hidden": "true" }, ...glow("M0 9H40", [light])),
    light.label,
  );
