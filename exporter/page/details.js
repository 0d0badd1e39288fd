// What is known of the chosen node or cable.
import { heading, html, table } from "./dom.js";
import { isSlow, isSwitch } from "./fabric.js";
import { amount, badge, bitRate, cableName, modeOf, shortName, toCable, toNode } from "./words.js";

/**
 * Gives an end with its counters, once they have come.
 * @typedef {(cable: Cable, side: number) => End} Readings
 */

/** @type {[string, (end: End) => string][]} */
const ABOUT_AN_END = [
  ["Port", (end) => String(end.port)],
  ["LID", (end) => String(end.lid ?? "–")],
  ["Sends", (end) => bitRate(end.per_second?.transmit_bytes)],
  ["Receives", (end) => bitRate(end.per_second?.receive_bytes)],
  ["Errors a second", (end) => amount(end.per_second?.errors)],
  ["Discards a second", (end) => amount(end.per_second?.transmit_discards)],
  ["Wait ticks a second", (end) => amount(end.per_second?.transmit_wait_ticks)],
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
  return [
    heading(title, html("a", { href: "#", "aria-label": "Close the details" }, "Close")),
    html("p", {}, ...facts),
    ...alerts.map(({ labels, annotations }) =>
      html(
        "p",
        {},
        badge(labels.severity, labels.alertname.replace("InfiniBand", "")),
        ` ${annotations.description}`,
      ),
    ),
  ];
}

/** @param {Cable} cable @param {Readings} readings */
function aboutCable(cable, readings) {
  const ends = cable.ends.map((_, side) => readings(cable, side));
  const rate = cable.rate_bytes_per_second;
  const expected = `expected ${cable.expected_link ?? ""} (${bitRate(cable.expected_rate_bytes_per_second)})`;
  return [
    ...opening(
      cableName(cable),
      cable.alerts,
      badge(cable.health, modeOf(cable)),
      rate ? ` (${bitRate(rate)})` : "",
      (!rate || isSlow(cable)) && cable.expected_link && `, ${expected}`,
    ),
    table(
      ["", ...cable.nodes.map((node) => html("a", { href: toNode(node) }, node.name))],
      [
        ["GUID", ...ends.map((end) => html("code", {}, end.guid))],
        ...ABOUT_AN_END.map(([title, tell]) => [title, ...ends.map(tell)]),
        ...Object.entries(TOTALS)
          .filter(([name]) => ends.some((end) => end.counters?.[name] !== undefined))
          .map(([name, title]) => [
            title,
            ...ends.map((end) => end.counters?.[name]?.toLocaleString("en") ?? "–"),
          ]),
      ],
    ),
  ];
}

/** @param {FabricNode} node */
function stateOf(node) {
  if (node.responsive === undefined) return node.lost ? "lost" : "not seen";
  return node.responsive ? "answers" : "does not answer";
}

/** @param {FabricNode} node @param {Readings} readings */
function aboutNode(node, readings) {
  const ports = node.cables
    .flatMap((cable) => cable.nodes.flatMap((one, side) => (one === node ? [{ cable, side }] : [])))
    .map((port) => ({ ...port, end: readings(port.cable, port.side) }))
    .sort((one, other) => one.end.port - other.end.port);
  const lids = new Set(ports.map(({ end }) => end.lid).filter(Boolean));
  const rows = ports.map(({ cable, side, end }) => {
    const far = cable.ends[1 - side];
    return [
      String(end.port),
      html(
        "a",
        { href: toCable(cable) },
        far ? `${shortName(cable.nodes[1 - side])} port ${far.port}` : "no answer",
      ),
      badge(cable.health, modeOf(cable)),
      bitRate(end.per_second?.transmit_bytes),
      bitRate(end.per_second?.receive_bytes),
    ];
  });
  return [
    ...opening(
      node.name,
      node.alerts,
      badge(node.health, stateOf(node)),
      ` · ${isSwitch(node) ? `switch of ${node.ports} ports` : (node.kind ?? "node")}`,
      lids.size > 0 && ` · LID ${[...lids].join(", ")}`,
      " · ",
      html("code", {}, node.guid),
    ),
    table(["Port", "Cable to", "Link", "Sends", "Receives"], rows),
  ];
}

/** @param {Choice} choice @param {Link[]} links The chosen one's, with their counters. */
export function details({ node, cable }, links) {
  /** @type {Readings} */
  const readings = (one, side) => ({
    ...links.find((link) => link.cable === one.cable)?.ends[side],
    ...one.ends[side],
  });
  if (cable) return aboutCable(cable, readings);
  return node ? aboutNode(node, readings) : [];
}
