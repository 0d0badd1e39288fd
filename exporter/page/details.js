// What is known of the chosen node, cable or port of this host. What is wrong comes first.
import { chassisSection, unlinkedModules } from "./chassis.js";
import { congestionNote } from "./congestion.js";
import { heading, html, table } from "./dom.js";
import { isSlow, isSwitch } from "./fabric.js";
import { isFaulty, worstFirst, worstOf } from "./health.js";
import { farEndOf, roleOf } from "./host.js";
import { chassisAt, endAt } from "./inventory.js";
import { opticsSections } from "./optics.js";
import {
  amount,
  bitRate,
  cableName,
  counted,
  finding,
  linkState,
  portNumber,
  shortName,
  stalledShare,
  standing,
  toCable,
  toNode,
} from "./words.js";

const MOST_ALERTS = 5;

/**
 * Gives an end with its counters, once they have come.
 * @typedef {(cable: Cable, side: number) => End} Readings
 */

/** @type {[string, (rates: Record<string, number>) => string][]} */
const RATES = [
  ["Sends", (rates) => bitRate(rates.transmit_bytes)],
  ["Receives", (rates) => bitRate(rates.receive_bytes)],
  ["Errors a second", (rates) => amount(rates.errors)],
  ["Discards a second", (rates) => amount(rates.transmit_discards)],
];

const TOTALS = {
  symbol_errors_total: "Symbol errors",
  receive_errors_total: "Receive errors",
  link_error_recoveries_total: "Recoveries",
  link_downed_total: "Times down",
  fec_uncorrectable_blocks_total: "Beyond FEC",
  transmit_discards_total: "Discards",
};

/** @param {string} title @param {Alert[]} alerts @param {Child[]} facts */
function opening(title, alerts, ...facts) {
  const more = alerts.length - MOST_ALERTS;
  return [
    heading(title, html("a", { href: "#", "aria-label": "Close the details" }, "Close")),
    html("p", {}, ...facts),
    ...alerts.slice(0, MOST_ALERTS).map(finding),
    more > 0 && html("p", { class: "finding quiet" }, `and ${counted(more, "more alert")}`),
  ];
}

/** @param {(End | undefined)[]} ends @returns {Child[][]} */
const counterRows = (ends) => [
  ...RATES.map(([title, tell]) => [title, ...ends.map((end) => tell(end?.per_second ?? {}))]),
  ["Stalled", ...ends.map((end) => stalledShare(end ?? {}))],
  ...Object.entries(TOTALS)
    .filter(([name]) => ends.some((end) => end?.counters?.[name] !== undefined))
    .map(([name, title]) => [
      title,
      ...ends.map((end) => end?.counters?.[name]?.toLocaleString("en") ?? "–"),
    ]),
];

/** @param {End} end */
const lidOf = (end) => (end.last_lid ? `${end.last_lid} (last seen)` : String(end.lid ?? ""));

/** @param {End} end @param {Inventory | undefined} inventory */
const portOf = (end, inventory) => portNumber(end.port, endAt(inventory, end)?.label);

/**
 * @param {Cable} cable @param {Readings} readings @param {Inventory | undefined} inventory
 * @param {Congestion | undefined} congestion
 */
function aboutCable(cable, readings, inventory, congestion) {
  const ends = cable.ends.map((_, side) => readings(cable, side));
  const rate = cable.rate_bytes_per_second;
  const expected = `expected ${cable.expected_link ?? ""} (${bitRate(cable.expected_rate_bytes_per_second)})`;
  return [
    ...opening(
      cableName(cable),
      cable.alerts,
      standing(cable, linkState(cable)),
      rate ? ` (${bitRate(rate)})` : "",
      (!rate || isSlow(cable)) && cable.expected_link && `, ${expected}`,
    ),
    congestionNote(congestion),
    table(
      ["", ...cable.nodes.map((node) => html("a", { href: toNode(node) }, node.name))],
      [
        ["GUID", ...ends.map((end) => html("code", {}, end.guid))],
        ["Port", ...ends.map((end) => portOf(end, inventory))],
        ["LID", ...ends.map((end) => lidOf(end) || "–")],
        ...counterRows(ends),
      ],
    ),
    ...(inventory ? opticsSections(inventory, cable.ends, cable.nodes.map(shortName)) : []),
  ];
}

/** @param {HostPort} port @param {Inventory | undefined} inventory */
function hardwareOfPort(port, inventory) {
  if (!inventory?.sites) return [];
  const { sites } = inventory;
  return [
    ...opticsSections(inventory, sites, ["This host", "Far end"].slice(0, sites.length)),
    chassisSection(chassisAt(inventory, sites[0]), false, port.alerts),
  ];
}

/** @param {HostPort} port @param {Inventory | undefined} inventory */
function titleOfPort({ device, port }, inventory) {
  const own = inventory?.sites && endAt(inventory, inventory.sites[0]);
  return `${device} port ${portNumber(port, own?.label)}`;
}

/** @param {HostPort} port @param {Inventory | undefined} inventory */
const aboutPort = (port, inventory) => [
  ...opening(titleOfPort(port, inventory), port.alerts, standing(port, port.words)),
  table(
    ["", "This host"],
    [
      ["Role", roleOf(port)],
      ["Cable to", farEndOf(port)],
      ["GUID", html("code", {}, port.port_guid ?? "–")],
      ["LID", String(port.lid ?? "–")],
      ...counterRows([port.end]),
    ],
  ),
  ...hardwareOfPort(port, inventory),
];

/** @param {FabricNode} node */
function stateOf(node) {
  const faults = node.cables.filter(isFaulty).length;
  if (node.lost) return "lost";
  if (node.hiddenBy) return `cut off by ${shortName(node.hiddenBy)}`;
  if (node.responsive === false) return "does not answer";
  if (faults) return counted(faults, "faulty link");
  return node.responsive ? "answers" : "not seen";
}

/** @param {FabricNode} node @param {Readings} readings @param {Inventory | undefined} inventory */
function aboutNode(node, readings, inventory) {
  const faultsFirst = (/** @type {Cable} */ one, /** @type {Cable} */ other) =>
    isFaulty(one) || isFaulty(other) ? worstFirst(one, other) : 0;
  const ports = node.cables
    .flatMap((cable) => cable.nodes.flatMap((one, side) => (one === node ? [{ cable, side }] : [])))
    .map((port) => ({ ...port, end: readings(port.cable, port.side) }))
    .sort((one, other) => faultsFirst(one.cable, other.cable) || one.end.port - other.end.port);
  const lids = new Set(ports.map(({ end }) => lidOf(end)).filter(Boolean));
  const alerts = [node.hiddenBy, node, ...ports.map(({ cable }) => cable)].flatMap(
    (thing) => thing?.alerts ?? [],
  );
  const rows = ports.map(({ cable, side, end }) => {
    const far = cable.ends[1 - side];
    return [
      portOf(end, inventory),
      html(
        "a",
        { href: toCable(cable) },
        far ? `${shortName(cable.nodes[1 - side])} port ${portOf(far, inventory)}` : "no answer",
      ),
      standing(cable, linkState(cable)),
      bitRate(end.per_second?.transmit_bytes),
      bitRate(end.per_second?.receive_bytes),
    ];
  });
  return [
    ...opening(
      node.name,
      [...new Set(alerts)],
      standing({ health: worstOf([node, ...node.cables.filter(isFaulty)]) }, stateOf(node)),
      ` · ${isSwitch(node) ? `switch of ${node.ports ?? "unknown"} ports` : (node.kind ?? "node")}`,
      lids.size > 0 && ` · LID ${[...lids].join(", ")}`,
      " · ",
      html("code", {}, node.guid),
    ),
    inventory && chassisSection(chassisAt(inventory, node), isSwitch(node), node.alerts),
    inventory && html("h3", {}, "Ports"),
    table(["Port", "Cable to", "Link", "Sends", "Receives"], rows),
    inventory && unlinkedModules(node, inventory),
  ];
}

/**
 * @param {Choice} choice
 * @param {Link[]} links The chosen one's, with their counters.
 * @param {Inventory | undefined} inventory The chosen one's, if the phy collector is on.
 */
export function details({ node, cable, port, notFound }, links, inventory) {
  const linkOf = (/** @type {Cable} */ one) => links.find((link) => link.cable === one.cable);
  /** @type {Readings} */
  const readings = (one, side) => ({ ...linkOf(one)?.ends[side], ...one.ends[side] });
  if (cable) return aboutCable(cable, readings, inventory, linkOf(cable)?.congestion);
  if (node) return aboutNode(node, readings, inventory);
  if (port) return aboutPort(port, inventory);
  return notFound
    ? opening(
        "Not found",
        [],
        `This agent knows no ${notFound}. The address may be from another agent, or the part has been replaced.`,
      )
    : [];
}
