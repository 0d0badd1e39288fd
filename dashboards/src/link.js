import { VariableHide } from "@grafana/grafana-foundation-sdk/dashboard";

import { anyOf, board, pick } from "./board.js";
import { insideCable } from "./inside.js";
import { marksOfCable } from "./marks.js";
import { each, graph, table, timeline, TO_CABLE } from "./panels.js";
import {
  CONDITIONS, expectedRate, fabric, FABRIC_ERRORS, faults, FLAPS, named, perMinute, rate, relabel,
  stalled,
} from "./promql.js";

const NODE = 'guid="$node"';
const NEAR = 'guid="$node", port="$port"';
const FAR = 'guid="$peer_guid", port="$peer_port"';
const OUT = "{{node}} port {{port}} → {{peer_node}} port {{peer_port}}";
const IN = "{{node}} port {{port}} ← {{peer_node}} port {{peer_port}}";
const BOTH = "{{node}} port {{port}} ↔ {{peer_node}} port {{peer_port}}";

/** The far end as variables, so that its queries read one port and not the whole fabric.
 * @param {string} label */
const farEnd = (label) =>
  pick(label, label, named(condition(NEAR), NEAR, label), label).hide(VariableHide.HideVariable);

/** Unknown only if no agent sees the port. @param {string} ports */
const condition = (ports) => `${faults(fabric, ports)} or ${fabric("port_state", ports)} ` +
  `or on (guid, port) 0 * ${fabric("port_info", ports)}`;

/** @param {string} end */
const sideOf = (end) => end === NEAR ? "near end" : "far end";

/** @param {string} what @param {string} expr */
const called = (what, expr) => relabel(expr, ["what", what, "", ""]);

/** @param {string} end */
function panelsOf(end) {
  const side = sideOf(end);
  const of = (/** @type {string} */ name) => fabric(`port_${name}`, end);
  const line = (/** @type {string} */ expr) => named(expr, end);
  const events = (/** @type {string} */ counter) => line(perMinute(of(`${counter}_total`)));
  const bits = (/** @type {string} */ name) => line(`8 * ${rate(of(`${name}_bytes_total`))}`);
  const empty = "This end gives no counters";
  return [
    table({
      title: `The ${side}`, height: 4, sort: "node", empty: "This end has never answered",
      about: "The port's current state. Click the node to see the cable from that end.",
      expr: named(condition(end), end, "guid, node, port, lid, speed, expected_link"),
      columns: "Value, node, port, speed, expected_link, lid, guid", value: "State",
      words: { Value: CONDITIONS }, links: { node: TO_CABLE },
    }),
    graph({
      title: `Rate and traffic, ${side}`, unit: "bps",
      about: "The link's current data rate, its expected rate, and its traffic. The rate has a " +
        "gap while the link is down. With compact series, what this end receives is shown only " +
        "as what the other end sends.",
      lines: {
        [`Rate: ${BOTH}`]: line(`8 * ${of("rate_bytes_per_second")}`),
        [`Expected: ${BOTH}`]: line(`8 * ${expectedRate(end)}`),
        [`Sent: ${OUT}`]: bits("transmit"),
        [`Received: ${IN}`]: bits("receive"),
      },
    }),
    graph({
      title: `Errors, ${side}`, unit: "cpm", empty,
      about: "Errors in what this end receives, so the fault lies in the cable or at either " +
        "connector. A saturated counter shows as 0 errors.",
      lines: each(FABRIC_ERRORS, IN, events),
    }),
    graph({
      title: `FEC, ${side}`, unit: "cpm",
      empty: "This end gives no FEC counters, or fabric.series is compact",
      about: "Corrected blocks are normal, but a rising rate is an early warning. Uncorrectable " +
        "blocks are lost data, and use the right axis. With compact series, they are among the " +
        "other errors above, and the ratios under Inside the cable give the early warning.",
      lines: each({ fec_corrected_blocks: "Corrected", fec_uncorrectable_blocks: "Uncorrectable" },
        IN, events),
    }).overrideByQuery("B", [{ id: "custom.axisPlacement", value: "right" }]),
    graph({
      title: `Flaps, ${side}`, unit: "cpm", empty,
      about: "How often the link went down, and how often it retrained without going down.",
      lines: each(FLAPS, BOTH, events),
    }),
    graph({
      title: `Congestion, ${side}`, unit: "percentunit", empty,
      about: "The share of the link's capacity that was lost while this end had data and could " +
        "not send it, and on the right axis the packets that this end dropped. Where the length " +
        "of a tick is unknown, as on adapters, the line of waiting has no scale.",
      lines: {
        [`{{what}}: ${OUT}`]: `${called("Stalled", line(stalled(end)))} or on (guid, port) ` +
          called("Waiting, without a scale", line(rate(of("transmit_wait_ticks_total")))),
        [`Discards: ${OUT}`]: line(rate(of("transmit_discards_total"))),
      },
    }).overrideByRegexp("/^Waiting.*/", [
      { id: "unit", value: "none" },
      { id: "custom.axisPlacement", value: "hidden" },
      { id: "custom.hideFrom", value: { tooltip: true, legend: false, viz: false } },
    ]).overrideByQuery("B",
      [{ id: "unit", value: "cps" }, { id: "custom.axisPlacement", value: "right" }]),
  ];
}

/** @param {string} end */
const insideOf = (end) => insideCable(
  { of: (name) => fabric(`port_${name}`, end), owner: "node", ending: `, ${sideOf(end)}` });

/** @param {string} end */
const routesOf = (end) => [graph({
  title: `Routes, ${sideOf(end)}`, height: 6, unit: "none",
  empty: "This end is no switch's Active port, or collector.routes is off",
  about: "Destination LIDs for which some host's packets leave by this end. A step is a reroute, " +
    "or a host that came or went.",
  lines: { [OUT]: named(fabric("port_routes", end), end) },
}).decimals(0)];

/** @param {(end: string) => import("./panels.js").Panel[]} panels */
function sideBySide(panels) {
  const far = panels(FAR);
  return panels(NEAR).flatMap((near, index) => [near, far[index]]);
}

export default board({
  uid: "ibwatch-link", title: "Switch and link",
  about: "The ports of one switch, and both ends of one cable.",
  variables: [
    anyOf("kind", "Kind", fabric("node_info")).current({ text: ["switch"], value: ["switch"] }),
    pick("node", "Node", fabric("node_info", 'kind=~"$kind"'), "guid", ["node", "guid"]),
    pick("port", "Port", named(condition(NODE), NODE), "port", ["port", "peer_node"], " to "),
    farEnd("peer_guid"),
    farEnd("peer_port"),
  ],
  marks: marksOfCable(NEAR, FAR),
  rows: {
    "Ports of ${node:text}": [timeline({
      title: "Port states", width: 24, height: 12, words: CONDITIONS,
      about: "Each port that has or had a cable, with its far end. Slow means Active below the " +
        "expected rate. Unknown means that neither end could be queried.",
      // Series are drawn in the order of their labels, where port 10 would come before port 2.
      lines: { [BOTH]: relabel(named(condition(NODE), NODE),
        ["order", "00$1", "port", "(.+)"], ["order", "$1", "order", ".*(...)"]) },
    })],
    "Cable at port ${port:text}": sideBySide(panelsOf),
    "Routes through port ${port:text}": sideBySide(routesOf),
    "Inside the cable at port ${port:text}": sideBySide(insideOf),
  },
});
