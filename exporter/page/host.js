// The host's own ports and bonds, and the summary of each subnet.
import { heading, html, quiet, table } from "./dom.js";
import { isSlow } from "./fabric.js";
import { badge, bitRate, counted, modeOf } from "./words.js";

const PORT_STATES = ["unknown", "down", "init", "armed", "active"];
const SM_STATES = ["inactive", "discovering", "standby", "master"];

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
const LINK_UP = 5;

/** @param {Row} port */
const roleOf = (port) =>
  `${ROLES[port.role] ?? "–"}${port.parent_device ? ` of ${port.parent_device}` : ""}`;

/** @param {Row} port */
function linkOf(port) {
  const state = PORT_STATES[port.state ?? 0] ?? "active";
  const words = modeOf({ ...port, state });
  if (port.secondary) return quiet(words);
  if (state === "unknown") return badge("unknown", words);
  if (port.wrong_link_layer)
    return badge("critical", `${port.link_layer}, expected ${port.expected_link_layer}`);
  if (state === "down" && port.physical_state === LINK_UP && port.link_layer === "InfiniBand")
    return badge("critical", "not activated");
  if (state === "down") return port.expected_up ? badge("critical", words) : quiet("unused");
  if (isSlow(port))
    return badge("warning", `${words}, expected ${bitRate(port.expected_rate_bytes_per_second)}`);
  return badge(state === "active" ? "ok" : "warning", words);
}

/** @param {Row | undefined} sm */
function managerOf(sm) {
  if (sm?.up === undefined) return "–";
  return sm.up ? `${sm.node ?? sm.guid}, LID ${sm.lid}` : badge("critical", "no answer");
}

/** @param {Status} status @param {Link[]} links */
function portTable(status, links) {
  return table(
    ["Port", "Link", "Role", "Interface", "Cable to", "Subnet manager", "Sends", "Receives"],
    status.ports.map((port) => {
      const isSame = (/** @type {Row} */ other) =>
        other.device === port.device && other.port === port.port;
      const rates = links.map(({ ends }) => ends[0]).find(isSame)?.per_second;
      const name = `${port.peer_node ?? port.peer_guid} port ${port.peer_port}`;
      return [
        `${port.device} port ${port.port}`,
        linkOf(port),
        roleOf(port),
        port.netdev ?? "–",
        port.peer_guid ? name : "–",
        managerOf(status.sms.find(isSame)),
        bitRate(rates?.transmit_bytes),
        bitRate(rates?.receive_bytes),
      ];
    }),
  );
}

/** @param {Row} bond */
function stateOfBond({ members, members_up: up, up: hasCarrier, stuck }) {
  if (!members) return quiet("no members");
  if (hasCarrier === 0 || up === 0) return badge("critical", "down");
  if (stuck) return badge("critical", "cannot fail over");
  return up === undefined
    ? badge("unknown", "unknown")
    : badge(up < members ? "warning" : "ok", `${up} of ${members} up`);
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

/** @param {Status} status */
function bondTable(status) {
  return table(
    ["Bond", "State", "Mode", "Members"],
    status.bonds.map((bond) => [
      bond.bond,
      stateOfBond(bond),
      bond.mode,
      status.bond_members
        .filter((member) => member.bond === bond.bond)
        .map((member) => describeMember(member, bond))
        .join(", "),
    ]),
  );
}

/** @param {Status} status @param {Link[]} links */
export function hostSection(status, links) {
  const off = status.collectors_off.filter((name) => name !== "fabric");
  return [
    heading(
      "This host",
      !status.ports.length && !off.includes("ports") && quiet("It has no RDMA port."),
      off.length > 0 && quiet(`Collectors that are off: ${off.join(", ")}.`),
    ),
    status.ports.length > 0 && portTable(status, links),
    status.bonds.length > 0 && html("h3", {}, "Bonds"),
    status.bonds.length > 0 && bondTable(status),
  ];
}

/** @param {Row} subnet @param {Row[]} managers */
function subnetLine(subnet, managers) {
  if (!subnet.collected)
    return html(
      "p",
      {},
      badge("unknown", `Subnet ${subnet.subnet} cannot be reached from this host.`),
    );
  const words = [
    subnet.switches && counted(subnet.switches, "switch", "switches"),
    counted(subnet.adapters, "adapter"),
    `${counted(subnet.links_up, "link")} up`,
    subnet.links_down && `${subnet.links_down} down`,
    subnet.links_unknown && `${subnet.links_unknown} unknown`,
  ]
    .filter(Boolean)
    .join(" · ");
  const own = managers.filter((manager) => manager.subnet === subnet.subnet);
  return html(
    "p",
    { class: "quiet" },
    words,
    ...own.flatMap(({ state, guid, node }) => [
      ` · ${SM_STATES[state] ?? "silent"} SM on `,
      html("a", { href: `#node=${guid}` }, node ?? guid),
    ]),
  );
}

/** @param {Status} status */
export function subnetSummary(status) {
  if (status.collectors_off.includes("fabric")) {
    return [
      heading(
        "Fabric",
        quiet(
          "The fabric collector is off. ",
          html("code", {}, "--collector.fabric"),
          " shows every switch and cable here.",
        ),
      ),
    ];
  }
  const lines = status.subnets.map((subnet) => subnetLine(subnet, status.fabric_sms));
  return [
    heading(
      "Fabric",
      status.sweeps.length ? html("div", {}, ...lines) : quiet("There is no sweep of it yet."),
    ),
  ];
}
