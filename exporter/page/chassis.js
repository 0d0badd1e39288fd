// A switch or an adapter as its firmware describes it, and the modules in its unused ports.
import { html, quiet, table } from "./dom.js";
import { gauges } from "./gauge.js";
import { ago, badge, duration, lengthOf, orUnknown, portNumber, typeOf } from "./words.js";

const SUPPORT = {
  supported: "",
  unsupported: "The readings are unsupported, as this device does not offer NVIDIA's registers.",
  unknown: "The readings are unknown. This device has not been asked yet, or does not answer.",
};

/**
 * The agent says which part is down, but only an alert gives that a colour and a sign.
 * @param {Alert[]} alerts @param {string} name @param {string} text
 */
function failure(alerts, name, text) {
  const alert = alerts.find(({ labels }) => labels.alertname === `InfiniBand${name}`);
  return alert ? badge(alert.labels.severity, text) : html("strong", {}, text);
}

/** @param {(string | false | undefined)[]} words */
const listed = (...words) => words.filter(Boolean).join(", ");

/** @param {Sensor} sensor @returns {Child[]} */
const sensorRow = ({ sensor, celsius, max_celsius: max }) => [
  `Temperature, ${sensor} (°C)`,
  celsius !== undefined && gauges([{ value: celsius }], max === undefined ? max : { max }, 1),
];

/** @param {Fan[]} fans @param {Alert[]} alerts */
function fanList(fans, alerts) {
  const items = fans.map(({ fan, up, speed_rpm: rpm }) => {
    const speed = rpm.toLocaleString("en");
    const state = up ? speed : failure(alerts, "FanFailed", rpm ? `${speed}, too slow` : "stopped");
    return html("li", {}, quiet(`${fan}: `), state);
  });
  const least = [...new Set(fans.flatMap((fan) => fan.speed_min_rpm?.toLocaleString("en") ?? []))];
  return html(
    "div",
    {},
    html("ul", { class: "fans" }, ...items),
    least.length > 0 && html("small", { class: "quiet" }, `lower limit ${least.join(" or ")}`),
  );
}

/** @param {Supply} supply @param {Alert[]} alerts @returns {Child[]} */
const supplyRow = ({ supply, up, watts, part, serial }, alerts) => [
  `Power supply ${supply}`,
  html(
    "div",
    {},
    up ? `on${watts ? `, ${watts}\u00a0W` : ""}` : failure(alerts, "PowerSupplyFailed", "no power"),
    html("small", { class: "quiet" }, listed(part, serial && `serial ${serial}`)),
  ),
];

/** @param {Chassis} chassis @param {Alert[]} alerts @returns {Child[][]} */
const switchRows = ({ fans, power_supplies: supplies }, alerts) => [
  ["Fans (rpm)", fans && fanList(fans, alerts)],
  ...(supplies?.map((supply) => supplyRow(supply, alerts)) ?? [["Power supplies"]]),
];

/** @param {Chassis | undefined} given @param {boolean} isSwitch @param {Alert[]} alerts */
export function chassisSection(given, isSwitch, alerts) {
  const chassis = given ?? {};
  const remark = SUPPORT[chassis.phy ?? "unknown"];
  const rows = [
    ["Product", chassis.product],
    ["Part", chassis.part],
    ["Serial", chassis.serial],
    ["Revision", chassis.revision],
    ["Firmware", chassis.firmware],
    ["PSID", chassis.psid],
    ["Uptime", chassis.uptime_seconds !== undefined && duration(chassis.uptime_seconds)],
    ...(chassis.temperatures?.map(sensorRow) ?? [["Temperature"]]),
    ...(isSwitch ? switchRows(chassis, alerts) : []),
    ["Read", ago(chassis.age_seconds)],
  ]
    // A remark speaks for all the rows that are empty.
    .filter(([, value]) => value || !remark)
    .map(([name, value]) => [name, orUnknown(value)]);
  return html(
    "div",
    { class: "readings chassis" },
    html("h3", {}, isSwitch ? "Switch" : "Adapter"),
    remark && html("p", { class: "quiet" }, remark),
    rows.length > 0 && table([], rows),
  );
}

/**
 * The topology has no cable in these ports, so there is no other place to see their modules.
 * @param {FabricNode} node @param {Inventory} inventory
 */
export function unlinkedModules(node, inventory) {
  const own = (/** @type {Site} */ end) => end.guid === node.guid;
  const linked = node.cables.flatMap(({ ends }) => ends.filter(own).map((end) => end.port));
  const rows = inventory.ends
    .filter((end) => own(end) && !linked.includes(end.port ?? 0))
    .flatMap(({ port = 0, label, module, status }) => {
      if (!module) return [];
      const kind = listed(module.vendor, module.part, typeOf(module), lengthOf(module));
      return [[portNumber(port, label), kind, module.serial, status?.message].map(orUnknown)];
    });
  return (
    rows.length > 0 &&
    html(
      "div",
      { class: "unlinked" },
      html("h3", {}, "Modules in ports that have never had a link"),
      table(["Port", "Module", "Serial", "Firmware's verdict"], rows),
    )
  );
}
