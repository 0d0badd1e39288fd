// Puts switches into tiers, the leaves at the bottom, and orders each so that few cables cross.
import { across, isSwitch } from "./fabric.js";

export const MARGIN = 14;
/** From this distance between places on, each has room for its name. */
export const LABELLED_PITCH = 76;
/** A crowded tier takes several rows, this far apart. */
export const LEAST_PITCH = 13;

const byName = new Intl.Collator("en", { numeric: true }).compare;

/**
 * The chip inside a switch that does collective operations shows as an adapter.
 * @param {FabricNode | undefined} node
 */
export const isHost = (node) => !node?.description?.includes("Aggregation Node");

/**
 * Switches, and adapters that are on none.
 * @param {Fabric} fabric
 */
function findPlaces(fabric) {
  /** @type {Map<FabricNode | undefined, Place>} */
  const places = new Map();
  for (const node of fabric.nodes.values()) {
    if (isSwitch(node) || !node.cables.some((cable) => cable.nodes.some(isSwitch))) {
      places.set(node, { node, hosts: [], neighbours: new Set(), tier: -1, order: 0, x: 0, y: 0 });
    }
  }
  /** @type {Map<string, Bundle>} */
  const bundles = new Map();
  for (const cable of fabric.cables.values()) {
    const [one, other] = [places.get(cable.nodes[0]), places.get(cable.nodes[1])];
    if (!one || !other) {
      (one ?? other)?.hosts.push(cable);
      continue;
    }
    one.neighbours.add(other);
    other.neighbours.add(one);
    const key = one.node.guid + other.node.guid;
    const bundle = bundles.get(key) ?? { places: [one, other], cables: [] };
    bundle.cables.push(cable);
    bundles.set(key, bundle);
  }
  const sorted = [...places.values()].sort((one, other) => byName(one.node.name, other.node.name));
  sorted.forEach((place) =>
    place.hosts.sort((one, other) => one.ends[0].port - other.ends[0].port),
  );
  return { places: sorted, bundles: [...bundles.values()] };
}

/** @param {Place} place */
export const hostCount = (place) =>
  place.hosts.filter((cable) => isHost(across(cable, place.node))).length;

/**
 * Each tier is one hop further from the leaves.
 * @param {Place[]} leaves
 */
function spreadFrom(leaves) {
  const reached = [...leaves];
  leaves.forEach((leaf) => {
    leaf.tier = 0;
  });
  for (const place of reached) {
    for (const next of place.neighbours) {
      if (next.tier >= 0) continue;
      next.tier = place.tier + 1;
      reached.push(next);
    }
  }
}

/**
 * A spine may have a host or two, and a leaf none, so neither alone decides.
 * @param {Place[]} places
 */
function assignTiers(places) {
  const byHosts = [...places].sort((one, other) => hostCount(other) - hostCount(one));
  const most = byHosts.length ? hostCount(byHosts[0]) : 0;
  const isBusy = (/** @type {Place} */ place) =>
    hostCount(place) > 0 && hostCount(place) * 4 >= most;
  spreadFrom(places.filter((place) => !isSwitch(place.node) || isBusy(place)));

  // A leaf with few hosts has now ended up on top, as a dead end beyond the spines or the cores.
  const isStray = (/** @type {Place} */ { tier, neighbours }) =>
    tier % 2 === 0 && [...neighbours].every((other) => other.tier < tier);
  const leaves = places.filter(
    (place) => place.tier === 0 || (isStray(place) && (place.tier > 2 || hostCount(place) > 0)),
  );
  places.forEach((place) => {
    place.tier = -1;
  });
  spreadFrom(leaves);
  for (const place of byHosts) {
    if (place.tier < 0) spreadFrom([place]);
  }
}

/**
 * The mean order of its neighbours in a tier, or the middle if they are everywhere.
 * @param {Place} place
 * @param {number} tier
 */
function pull(place, tier) {
  const orders = [...place.neighbours]
    .filter((other) => other.tier === tier)
    .map(({ order }) => order);
  if (!orders.length) return place.order;
  const mean = orders.reduce((sum, order) => sum + order) / orders.length;
  return Math.max(...orders) - Math.min(...orders) > 0.75 ? 0.5 : mean;
}

/**
 * Places with the same neighbours end up side by side, in the order of their names.
 * @param {Place[][]} tiers
 */
function untangle(tiers) {
  /** @param {number} tier @param {number} towards */
  function arrange(tier, towards) {
    const pulls = new Map(tiers[tier].map((place) => [place, pull(place, towards)]));
    tiers[tier].sort((one, other) => (pulls.get(one) ?? 0) - (pulls.get(other) ?? 0));
    tiers[tier].forEach((place, at) => {
      place.order = (at + 0.5) / tiers[tier].length;
    });
  }
  tiers.forEach((_, tier) => arrange(tier, tier - 1));
  if (tiers.length < 2 || tiers[0].length < 20) return;
  arrange(0, 1);
  tiers.forEach((_, tier) => tier && arrange(tier, tier - 1));
}

/** @param {Fabric} fabric @param {number} width @returns {Layout} */
export function layOut(fabric, width) {
  const { places, bundles } = findPlaces(fabric);
  assignTiers(places);
  /** @type {Place[][]} */
  const tiers = [];
  places.forEach((place) => (tiers[place.tier] ??= []).push(place));
  const filled = tiers.filter(Boolean);
  filled.forEach((tier, number) =>
    tier.forEach((place) => {
      place.tier = number;
    }),
  );
  untangle(filled);

  const room = width - 2 * MARGIN;
  const gap = filled.length > 3 ? 90 : 135;
  let top = 46;
  const bands = filled.reverse().map((tier) => {
    const rows = Math.ceil((tier.length * LEAST_PITCH) / room);
    const pitch = room / Math.ceil(tier.length / rows);
    const band = { places: tier, top, pitch, rows };
    tier.forEach((place, at) => {
      place.x = Math.round(MARGIN + (Math.floor(at / rows) + 0.5) * pitch);
      place.y = top + (at % rows) * LEAST_PITCH;
    });
    top += (rows - 1) * LEAST_PITCH + gap;
    return band;
  });
  return { tiers: bands, bundles, height: top - gap + 62 };
}
