// The host's own ports, adapters, IPoIB interfaces and bonds.
import { heading, html, quiet, table } from "./dom.js";
import { isSlow } from "./fabric.js";
import { judge } from "./health.js";
import { bitRate, modeOf, standing, toPort } from "./words.js";

const LINK_UP = 5;
const OFF_BY_DEFAULT = ["fabric", "phy", "jobs"];
const PORT_STATES = ["unknown", "down", "init", "armed", "active"];

/** @type {Record<string, string>} */
const ROLES = {
  cable: "cable",
  nvswitch_bridge: "NVSwitch bridge",
  virtual_function: "virtual function",
  representor: "representor",
  cloud_front_end: "cloud front end",
  plane: "plane",
  socket_direct: "Socket Direct link",
};

/** @param {Row} port */
export const roleOf = (port) =>
  `${ROLES[port.role] ?? "–"}${port.parent_device ? ` of ${port.parent_device}` : ""}`;

/** @param {Row} port */
export const farEndOf = (port) =>
  port.peer_guid ? `${port.peer_node ?? port.peer_guid} port ${port.peer_port}` : "–";

/** @param {Row} port @param {Judged} judged */
function linkWords(port, { alerts }) {
  const state = PORT_STATES[port.state ?? 0] ?? "active";
  if (port.wrong_link_layer) return `${port.link_layer}, expected ${port.expected_link_layer}`;
  if (state === "down" && port.physical_state === LINK_UP && port.link_layer === "InfiniBand")
    return "not activated";
  if (state === "down" && !port.expected_up && !port.secondary && !alerts.length) return "unused";
  const expected = isSlow(port) && `, expected ${bitRate(port.expected_rate_bytes_per_second)}`;
  return modeOf({ ...port, state }) + (expected || "");
}

/** @param {Status} status @param {AlertReport} report @param {Link[]} links @returns {HostPort[]} */
export function joinPorts(status, report, links) {
  return status.ports.map((port) => {
    const isSame = (/** @type {Row} */ other) =>
      other.device === port.device && other.port === port.port;
    const works = port.state >= 4 && !port.secondary;
    const judged = judge(report, `port/${port.device}:${port.port}`, works);
    return {
      ...port,
      ...judged,
      words: linkWords(port, judged),
      sm: status.sms.find(isSame),
      end: links.map(({ ends }) => ends[0]).find(isSame),
    };
  });
}

/** @param {Row | undefined} sm */
function managerOf(sm) {
  if (sm?.up === undefined) return "–";
  return sm.up ? `${sm.node ?? sm.guid}, LID ${sm.lid}` : "no answer";
}

/** @param {HostPort} port */
const portRow = (port) => [
  html("a", { href: toPort(port) }, `${port.device} port ${port.port}`),
  standing(port, port.words),
  roleOf(port),
  port.netdev ?? "–",
  farEndOf(port),
  managerOf(port.sm),
  bitRate(port.end?.per_second?.transmit_bytes),
  bitRate(port.end?.per_second?.receive_bytes),
];

/** @param {number} lanes @param {number} transfers */
const pcieLink = (lanes, transfers) => `x${lanes} at ${transfers / 1e9} GT/s`;

/** @param {Row | undefined} pcie */
function pcieOf(pcie) {
  if (!pcie?.lanes || !pcie.speed_transfers_per_second) return "–";
  const trained = pcieLink(pcie.lanes, pcie.speed_transfers_per_second);
  const expected = pcieLink(pcie.expected_lanes, pcie.expected_speed_transfers_per_second);
  return pcie.expected_lanes && expected !== trained ? `${trained}, expected ${expected}` : trained;
}

/** @param {Status} status @param {AlertReport} report */
function adapterRows(status, report) {
  const missing = status.missing_devices.map(({ device, driverless, pci_address: address }) => [
    device,
    standing(judge(report, `device/${device}`, false), driverless ? "no driver" : "missing"),
    "–",
    address ?? "–",
    "–",
    "–",
  ]);
  const present = status.devices.map(({ device, hca_type: model, pci_address: address }) => [
    device,
    standing(judge(report, `device/${device}`, true), "present"),
    model ?? "–",
    address ?? "–",
    pcieOf(status.pcie.find((pcie) => pcie.device === device)),
    status.temperatures
      .filter((one) => one.device === device && one.celsius !== undefined)
      .map(({ sensor, celsius }) => `${sensor} ${Math.round(celsius)}\u00a0°C`)
      .join(", ") || "–",
  ]);
  return [...missing, ...present];
}

/** @param {Row} ipoib */
function carrierOf({ enabled, carrier }) {
  if (enabled === 0) return "set down";
  return { 0: "no carrier", 1: "carrier" }[/** @type {0 | 1} */ (carrier)] ?? "unknown";
}

/** @param {Row} ipoib @param {AlertReport} report */
const ipoibRow = (ipoib, report) => [
  ipoib.netdev,
  standing(judge(report, `netdev/${ipoib.netdev}`, ipoib.carrier === 1), carrierOf(ipoib)),
  ipoib.device ? `${ipoib.device} port ${ipoib.port}` : "–",
  ipoib.mode ?? "–",
  String(ipoib.mtu_bytes ?? "–"),
  ipoib.pkey === undefined ? "–" : `0x${ipoib.pkey.toString(16).padStart(4, "0")}`,
];

/** @param {Row} bond */
function stateOfBond({ members, members_up: up, up: hasCarrier }) {
  if (!members) return "no members";
  if (hasCarrier === 0 || up === 0) return "down";
  return up === undefined ? "unknown" : `${up} of ${members} up`;
}

/** @param {Row} member @param {Row} bond */
function describeMember(member, bond) {
  const remarks = [
    member.up === 0 && "down",
    member.member === bond.active_member && "active",
    member.speed_bytes_per_second < member.expected_speed_bytes_per_second &&
      `only ${bitRate(member.speed_bytes_per_second)}`,
    member.has_address && "has an IP address",
  ];
  return [member.member, ...remarks.filter(Boolean).map((remark) => `(${remark})`)].join(" ");
}

/** @param {Row} bond @param {Status} status @param {AlertReport} report */
const bondRow = (bond, status, report) => [
  bond.bond,
  standing(
    judge(report, `bond/${bond.bond}`, bond.up === 1 && bond.members_up === bond.members),
    stateOfBond(bond),
  ),
  bond.mode,
  status.bond_members
    .filter((member) => member.bond === bond.bond)
    .map((member) => describeMember(member, bond))
    .join(", "),
];

/** @param {Status} status @param {AlertReport} report @param {HostPort[]} ports */
export function hostSection(status, report, ports) {
  const off = status.collectors_off.filter((name) => !OFF_BY_DEFAULT.includes(name));
  /** @type {[string, string[], Child[][]][]} */
  const tables = [
    [
      "Ports",
      ["Port", "Link", "Role", "Interface", "Cable to", "Subnet manager", "Sends", "Receives"],
      ports.map(portRow),
    ],
    [
      "Adapters",
      ["Adapter", "State", "Model", "Slot", "PCIe", "Temperature"],
      adapterRows(status, report),
    ],
    [
      "IPoIB",
      ["Interface", "State", "Port", "Mode", "MTU", "P_Key"],
      status.ipoib.map((ipoib) => ipoibRow(ipoib, report)),
    ],
    [
      "Bonds",
      ["Bond", "State", "Mode", "Members"],
      status.bonds.map((bond) => bondRow(bond, status, report)),
    ],
  ];
  return [
    heading(
      "This host",
      !ports.length && !off.includes("ports") && quiet("This host has no RDMA port."),
      off.length > 0 && quiet(`Collectors that are off: ${off.join(", ")}.`),
    ),
    ...tables.flatMap(([title, headings, rows]) =>
      rows.length ? [html("h3", {}, title), table(headings, rows)] : [],
    ),
  ];
}
