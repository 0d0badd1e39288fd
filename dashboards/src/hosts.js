import { VisibilityMode } from "@grafana/grafana-foundation-sdk/common";
import { VariableHide } from "@grafana/grafana-foundation-sdk/dashboard";

import { anyOf, board, oneOf } from "./board.js";
import { insideCable } from "./inside.js";
import { marksOfHost } from "./marks.js";
import { each, graph, ORANGE, RED, stat, table, timeline, TO_HOST } from "./panels.js";
import {
  CONDITIONS, countOf, fabric, faults, FLAPS, host, LINK_ERRORS, perMinute, rate, relabel, slow,
  withLabels,
} from "./promql.js";

const HERE = 'instance="$host"';
const PORT = "{{device}} port {{port}}";
const links = { instance: TO_HOST };

/** @param {string} name */
const here = (name) => host(name, HERE);

/** Adds the labels of an info series, which is on the "many" side so that a change in it, which
 * can leave two for a moment, does not make the query fail.
 * @param {string} expr @param {string} keys @param {string} info */
const described = (expr, keys, info) => `(${expr}) * on (job, instance, ${keys}) ` +
  `group_right () ${info}`;

/** A port's series with its far end, where that is known, as a label that can end a legend.
 * @param {string} expr */
const withFarEnd = (expr) => `max by (device, port, far) (${described(expr, "device, port",
  `label_replace(label_join(${here("port_info")}, "ends", " port ", "peer_node", "peer_port"), ` +
  '"far", " ↔ $1", "ends", "(.+ port .+)")')})`;
const CABLE = `${PORT}{{far}}`;

const watched = host("devices");
const wanted = `(${host("port_expected_up")} == 1)`;
const down = `${host("port_state")} < 4 and ${wanted}`;
const narrow = `${host("pcie_hop_lanes")} < ${host("pcie_hop_expected_lanes")}`;
const sluggish = `${host("pcie_hop_speed_transfers_per_second")} ` +
  `< ${host("pcie_hop_expected_speed_transfers_per_second")}`;
const weakBonds = `(${host("bond_members")} - ${host("bond_members_up")}) > 0`;

/** Each function counts only its own traffic, so a cable's is the sum over those that share it.
 * @param {string} direction */
function cableTraffic(direction, matchers = "") {
  const own = rate(host(`port_${direction}_bytes_total`, matchers));
  const secondary = host("port_secondary", matchers);
  const shared = `max by (job, instance, device, port, parent_device) (${described(
    `${own} and ${secondary}`, "device, port", host("port_info", 'parent_device!=""'))})`;
  const parts = [
    relabel(`${own} unless ${secondary}`, ["parent_device", "$1", "device", "(.*)"]), shared,
  ];
  return relabel(`sum by (job, instance, parent_device, port) (${parts.join(" or ")})`,
    ["device", "$1", "parent_device", "(.*)"], ["parent_device", "", "", ""]);
}

/** @param {string} direction */
const utilisation = (direction, matchers = "") => `${cableTraffic(direction, matchers)} ` +
  `/ on (job, instance, device, port) ${host("port_rate_bytes_per_second", matchers)}`;

const fleet = [
  stat({ title: "Hosts", expr: `count(${watched})`, about: "Hosts whose agent is scraped." }),
  stat({
    title: "Ports down", colours: RED, expr: countOf(down, watched),
    about: "Ports that were up before, or are expected, and are not Active.",
  }),
  stat({
    title: "Ports degraded", colours: ORANGE, expr: countOf(slow(host), watched),
    about: "Ports that run below their expected rate.",
  }),
  stat({
    title: "Adapters missing", colours: RED,
    about: "Adapters that had a port up, or are expected, and are gone.",
    expr: countOf(`${host("device_missing")} == 1`, watched),
  }),
  stat({
    title: "PCIe links degraded", colours: ORANGE,
    about: "PCIe links between an adapter and the root that run below what both ends support.",
    expr: countOf(`max by (job, instance, pci_address) (${narrow} or ${sluggish})`, watched),
  }),
  stat({
    title: "Bonds degraded", colours: ORANGE, expr: countOf(weakBonds, watched),
    about: "Bonds with a member that cannot carry traffic.",
  }),
  table({
    title: "Ports that are down or degraded", links, sort: "Value", words: { Value: CONDITIONS },
    about: "Ports that are not Active at their expected rate, 200 at most. Ports that were " +
      "never up are left out. Click a host to see its details below.",
    expr: described(`bottomk(200, (${faults(host)}) and ${wanted})`, "device, port",
      host("port_info")),
    columns: "Value, instance, device, port, peer_node, peer_port", value: "State",
  }),
  table({
    title: "Busiest ports", links, value: "Utilisation", unit: "percentunit",
    about: "Traffic in the busier direction, with that of the port's virtual functions, as a " +
      "share of its present rate.",
    expr: described(`topk(10, (${utilisation("transmit")} > ${utilisation("receive")} ` +
      `or ${utilisation("receive")}) > 0)`, "device, port", host("port_info")),
    columns: "instance, device, port, peer_node, peer_port, Value",
  }),
  table({
    title: "Degraded PCIe links", links, sort: "instance", value: "Fault",
    about: "Hop 0 is the card's own link, and higher hops lead towards the root.",
    expr: `1 + 0 * (${narrow}) or 2 + 0 * (${sluggish})`,
    columns: "Value, instance, device, hop, pci_address",
    words: { Value: { 1: ["Narrow", "orange"], 2: ["Slow", "orange"] } },
  }),
  table({
    title: "Degraded bonds", links, value: "Members down",
    about: "Bonds with members that cannot carry traffic.",
    expr: described(weakBonds, "bond", host("bond_info")),
    columns: "instance, bond, mode, active_member, Value",
  }),
  table({
    title: "Hottest adapters", links, value: "Temperature", unit: "celsius",
    about: "The ten highest readings of the adapters' sensors.", empty: "No adapter has a sensor",
    expr: `topk(10, ${host("temperature_celsius")})`, columns: "instance, device, sensor, Value",
  }),
  table({
    title: "Firmware", value: "Devices", sort: "board_id",
    about: "Devices by model and firmware. A board ID with several rows has mixed firmware.",
    expr: `count by (hca_type, board_id, firmware_version) (${host("device_info")})`,
    columns: "hca_type, board_id, firmware_version, Value",
  }),
];

const DIRECTIONS = { transmit: "Sent", receive: "Received" };

const ports = [
  table({
    title: "Ports", height: 6, sort: "device", value: "Rate", unit: "bps",
    about: "Each port with its data rate, which is 0 while it is down, and its far end.",
    expr: described(`8 * ${here("port_rate_bytes_per_second")} or 0 * ${here("port_state")}`,
      "device, port", here("port_info")),
    columns: "device, port, role, link_layer, speed, Value, netdev, peer_node, peer_port",
  }),
  timeline({
    title: "Port states", height: 6, words: CONDITIONS,
    about: "Slow means Active below the expected rate.",
    lines: { [CABLE]: withFarEnd(`${faults(host, HERE)} or ${here("port_state")}`) },
  }),
  graph({
    title: "Throughput", unit: "bps", about: "Data through each function, RDMA included.",
    lines: each(DIRECTIONS, CABLE,
      (way) => withFarEnd(`8 * ${rate(here(`port_${way}_bytes_total`))}`)),
  }),
  graph({
    title: "Utilisation", unit: "percentunit",
    about: "The throughput of all functions on a cable, as a share of its rate.",
    lines: each(DIRECTIONS, CABLE, (way) => withFarEnd(utilisation(way, HERE))),
  }),
  graph({
    title: "Errors and flaps", unit: "cpm", width: 24, height: 6, empty: "None",
    about: "Only rising counters are drawn, once for each cable.",
    lines: each({ ...LINK_ERRORS, ...FLAPS, transmit_discards: "Discards" }, CABLE,
      (counter) => withFarEnd(`${perMinute(here(`port_${counter}_total`))} > 0 ` +
        `unless ${here("port_secondary")}`)),
  }).showPoints(VisibilityMode.Always),
];

/** The host's own reading, or else that of the fabric's agent, which knows adapters by GUID.
 * @param {string} name */
const readByAnyone = (name) => `(${here(`port_${name}`)} or on (device, port) ${withLabels(
  fabric(`port_${name}`, 'guid=~"$adapters"'), "guid", "device", here("device_info"))})`;

/** @param {string} counter */
const driver = (counter) => rate(here(`port_hw_${counter}_total`));

const roce = [
  graph({
    title: "Congestion notifications", width: 8, unit: "pps", empty: "The driver has no such " +
      "counters",
    about: "When a switch marks packets with ECN, the receiver sends a CNP and the sender slows " +
      "down. From mlx5's counters, on ports in Ethernet mode.",
    lines: each({
      np_ecn_marked_roce_packets: "ECN marked", np_cnp_sent: "CNPs sent",
      rp_cnp_handled: "CNPs handled",
    }, PORT, (counter) => `${driver(counter)} ` +
      `and on (job, device, port) ${host("port_info", `${HERE}, link_layer="Ethernet"`)}`),
  }),
  graph({
    title: "Retransmission", width: 8, unit: "cps", empty: "The driver has no such counters",
    about: "Signs of lost packets, summed over the host's ports. From mlx5's counters.",
    lines: each({
      roce_adp_retrans: "Adaptive retransmissions", local_ack_timeout_err: "ACK time-outs",
      packet_seq_err: "Sequence NAKs", out_of_sequence: "Out of sequence",
      out_of_buffer: "No receive buffer",
    }, "", (counter) => `sum(${driver(counter)})`),
  }),
  graph({
    title: "Time paused by PFC", width: 8, unit: "percentunit", empty: "No PFC counters",
    about: "The share of time for which one end has paused the other, by priority.",
    lines: each({ receive: "By the switch", transmit: "By this host" },
      "{{netdev}} priority {{priority}}",
      (way) => rate(here(`ethernet_priority_${way}_pause_seconds_total`))),
  }),
];

const adapters = [
  graph({
    title: "PCIe bandwidth", width: 8, unit: "bps", empty: "No adapter has a PCIe link",
    about: "The bandwidth of the slowest PCIe hop in each direction, the most that the card can " +
      "reach in its slot, and the rate of the card's port.",
    lines: {
      "PCIe: {{device}}": `8 * ${here("pcie_bandwidth_bytes_per_second")}`,
      "Slot: {{device}}": `8 * ${here("pcie_slot_bandwidth_bytes_per_second")}`,
      "Expected: {{device}}": `8 * max by (device) (${here("port_rate_bytes_per_second")} ` +
        `unless ${here("port_secondary")})`,
    },
  }),
  graph({
    title: "PCIe errors", width: 8, unit: "cpm", empty: "No AER counters",
    about: "AER errors on all hops between each adapter and the root.",
    lines: each({ correctable: "Correctable", nonfatal: "Non-fatal", fatal: "Fatal" }, "{{device}}",
      (kind) => `sum by (device) (${perMinute(here(`pcie_hop_${kind}_errors_total`))})`),
  }),
  graph({
    title: "Temperature", width: 8, unit: "celsius", empty: "No adapter has a sensor",
    about: "The adapters' sensors, and the lowest of their critical limits.",
    lines: {
      "{{device}} {{sensor}}": here("temperature_celsius"),
      "Critical limit": `min(${here("temperature_critical_celsius")})`,
    },
  }),
];

const NO_IPOIB = "No IPoIB interface";

const network = [
  graph({
    title: "IPoIB throughput", unit: "bps", empty: NO_IPOIB, about: "IP data of each interface.",
    lines: each(DIRECTIONS, "{{netdev}}", (way) => `8 * ${rate(here(`ipoib_${way}_bytes_total`))}`),
  }),
  graph({
    title: "IPoIB errors and drops", unit: "pps", empty: NO_IPOIB,
    about: "Packets that each interface lost, in both directions together.",
    lines: each({ errors: "Errors", drops: "Drops" }, "{{netdev}}", (kind) =>
      Object.keys(DIRECTIONS).map((way) => rate(here(`ipoib_${way}_${kind}_total`))).join(" + ")),
  }),
  table({
    title: "IPoIB interfaces", height: 6, empty: NO_IPOIB, sort: "netdev", value: "MTU",
    about: "Mode and MTU should be the same throughout a partition.", unit: "none",
    expr: described(here("ipoib_mtu_bytes"), "netdev", here("ipoib_info")),
    columns: "netdev, device, port, mode, pkey, Value",
  }),
  timeline({
    title: "IPoIB carrier", height: 6, empty: NO_IPOIB,
    about: "Whether each enabled interface has joined its broadcast group.",
    words: { 0: ["No carrier", "red"], 1: ["Carrier", "green"] },
    lines: { "{{netdev}}": `${here("ipoib_carrier")} and ${here("ipoib_enabled")} == 1` },
  }),
  graph({
    title: "TCP buffer limits", height: 6, unit: "bytes", empty: "procfs does not show the limits",
    about: "The largest buffers that a socket may ask for: rmem_max and wmem_max.",
    lines: {
      Receive: here("tcp_receive_buffer_max_bytes"), Send: here("tcp_transmit_buffer_max_bytes"),
    },
  }),
  timeline({
    title: "Bond members", height: 6, empty: "No bond",
    about: "Whether each member of a bond is active, a backup or down.",
    words: { 0: ["Down", "red"], 1: ["Backup", "blue"], 2: ["Active", "green"] },
    lines: { "{{bond}} {{member}}": `${here("bond_member_up")} ` +
      `* (1 + ${here("bond_member_active")}) or ${here("bond_member_up")} * 2` },
  }),
];

export default board({
  uid: "ibwatch-hosts", title: "Hosts",
  about: "The adapters of all hosts, and one host in detail.",
  variables: [
    oneOf("host", "Host", watched, "instance"),
    // So that the queries of the fabric's series read this host's ports alone.
    anyOf("adapters", "Adapters", here("device_info"), "guid").hide(VariableHide.HideVariable),
  ],
  marks: marksOfHost(HERE),
  rows: {
    "All hosts": fleet,
    "Ports of $host": ports,
    "Inside the cables of $host": insideCable({ of: readByAnyone, owner: "device" }),
    "RoCE on $host": roce,
    "PCIe and temperature of $host": adapters,
    "IPoIB and bonds of $host": network,
  },
});
