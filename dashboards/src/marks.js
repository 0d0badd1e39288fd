// Annotations, which mark changes of links and of subnet managers on a dashboard's graphs.

import { AnnotationQueryBuilder } from "@grafana/grafana-foundation-sdk/dashboard";

import { DATASOURCE } from "./panels.js";
import { fabric, host } from "./promql.js";

const MOST_PORTS_AT_ONCE = 5;

/** @typedef {{name: string, colour: string, title: string}} Kind */

/** @type {Record<string, Kind>} */
const KINDS = {
  state: { name: "Link states", colour: "red", title: "A link changed its state" },
  rate: { name: "Link rates", colour: "orange", title: "A link changed its rate" },
  downs: { name: "Link-downs", colour: "yellow", title: "A port counted a link-down" },
  manager: {
    name: "Subnet managers", colour: "purple",
    title: "The master subnet manager changed, was lost or came back",
  },
};

// These windows overlap at any step, so no change falls between two of them.
const changed = (/** @type {string} */ gauge) => `changes(${gauge}[$__rate_interval]) > 0`;
const risen = (/** @type {string} */ counter) => `increase(${counter}[$__rate_interval]) > 0`;

/** Grafana takes a title for markup, so names, which nodes choose themselves, are only tags.
 * @param {Kind} kind @param {string} tags @param {string} expr */
const mark = ({ name, colour, title }, tags, expr) => new AnnotationQueryBuilder()
  .name(name).datasource(DATASOURCE).enable(true).iconColor(colour).titleFormat(title)
  .tagKeys(tags).expr(expr);

/** One mark for each set of tags, however many agents report the change.
 * @param {Kind} kind @param {string} tags @param {string[]} changes */
const merged = (kind, tags, ...changes) =>
  mark(kind, tags, `max by (${tags}) (${changes.join(" or ")})`);

/** @param {typeof host} scope @param {string} ports @returns {[Kind, string][]} */
const changesOfPorts = (scope, ports) => [
  [KINDS.state, changed(scope("port_state", ports))],
  [KINDS.rate, changed(scope("port_rate_bytes_per_second", ports))],
  [KINDS.downs, risen(scope("port_link_downed_total", ports))],
];

const managersOfSubnets = () => merged(KINDS.manager, "subnet",
  risen(fabric("master_changes_total")), changed(fabric("master_sms")));

/** These read a few series for each subnet, whatever its size. */
export const marksOfSubnets = () => [
  merged({ ...KINDS.state, title: "Links went down or came up" }, "subnet",
    changed(fabric("links_up")), changed(fabric("links_down"))),
  managersOfSubnets(),
];

/** No total shows these changes. They read every port over the whole time range, so they are off
 * until someone asks. */
export const marksOfEveryPort = () => changesOfPorts(fabric, "")
  .filter(([kind]) => kind !== KINDS.state)
  .map(([kind, change]) => mark({ ...kind, name: `${kind.name} (reads every port)` }, "node,port",
    `topk(${MOST_PORTS_AT_ONCE}, max by (node, port) (${change}))`).enable(false));

/** Either end may be the one that sees a change. @param {string} near @param {string} far */
export function marksOfCable(near, far) {
  const ofFarEnd = changesOfPorts(fabric, far);
  return [
    ...changesOfPorts(fabric, near).map(([kind, change], index) =>
      merged(kind, "cluster", change, ofFarEnd[index][1])),
    managersOfSubnets(),
  ];
}

/** @param {string} ports */
export const marksOfHost = (ports) => [
  ...changesOfPorts(host, ports).map(([kind, change]) => merged(kind, "device,port", change)),
  merged(KINDS.manager, "device,port",
    changed(host("port_sm_lid", ports)), changed(host("sm_up", ports))),
];
