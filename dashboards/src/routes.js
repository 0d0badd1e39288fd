import { board, collectorState } from "./board.js";
import { marksOfSubnets } from "./marks.js";
import { graph, ORANGE, RED, stat, table, TO_CABLE, TO_NODE } from "./panels.js";
import { asLabel, countOf, fabric, named, withLabels, worst } from "./promql.js";

const NODE = "job, instance, guid";
const PORT = `${NODE}, port`;
const PARTITION = "job, instance, subnet, pkey";

// The texts of empty panels.
const NO_ROUTES = "No table is read. Is collector.routes on?";
const NO_ROUTE_FAULT = "None known, or collector.routes is off";
const NO_KEY_FAULT = "None known, or collector.partitions is off";

/** Each subnet counts once, however many agents read it. @param {string} name */
const ofSubnets = (name) => `max by (subnet) (${fabric(name)})`;

/** A count of faults, which is 0 only while there are no `doubts`.
 * @param {string} count @param {string} doubts */
const unlessInDoubt = (count, doubts) => `(${count}) > 0 or (${count}) unless on () (${doubts})`;

/** The same for a series that is absent from a subnet while it is unknown there.
 * @param {string} count @param {string} name */
const ofAllSubnets = (count, name) =>
  unlessInDoubt(count, `${ofSubnets("links_up")} unless ${ofSubnets(name)}`);

const unreachable = ofAllSubnets(`sum(${ofSubnets("unreachable_pairs")})`, "unreachable_pairs");
const unknown = `sum(min by (subnet) (${fabric("unknown_pairs")}))`;
const cutting = `${fabric("routing_pairs_cut")} > 0`;

const routes = [
  collectorState("routes", "Whether any agent reads forwarding tables. The collector is off by " +
    "default, and the panels on routes are empty without it.", "On, but no table is read"),
  stat({
    title: "Unreachable pairs", width: 5, colours: RED, expr: unreachable,
    about: "Ordered pairs of adapter ports whose route is broken. Unknown means that none was " +
      "found, but that some routes have not been judged.",
  }),
  stat({
    title: "Unknown pairs", width: 4, colours: ORANGE, expr: unknown,
    about: "Pairs whose route has not been read, or looks broken and awaits a second reading.",
  }),
  stat({
    title: "Switches at fault", width: 5, colours: RED,
    about: "Switches whose forwarding table cuts some pair of hosts.",
    expr: ofAllSubnets(countOf(`max by (guid) (${cutting})`, fabric("host_pairs")),
      "unreachable_pairs"),
  }),
  stat({
    title: "Credit loops", width: 4, colours: ORANGE,
    about: "Subnets whose routes form a cycle of links, which can deadlock under load.",
    expr: ofAllSubnets(`sum(${ofSubnets("credit_loop_ports")} > bool 0)`, "credit_loop_ports"),
  }),
  table({
    title: "Broken routes", width: 24, height: 6, empty: NO_ROUTE_FAULT, value: "Pairs cut",
    about: "Each switch at fault, with one of its wrong entries, 200 at most. Follow the route " +
      "with ibwatch trace.",
    expr: withLabels(`topk(200, ${cutting})`, NODE, "finding", fabric("routing_info")),
    columns: "node, finding, Value, guid", links: { node: TO_NODE },
  }),
  graph({
    title: "Pairs without a good route", height: 6, unit: "none", empty: NO_ROUTES,
    about: "Unreachable and unknown pairs over time. Pairs are unknown for a while after a change.",
    lines: { Unreachable: unreachable, Unknown: unknown },
  }).decimals(0),
  table({
    title: "Possible credit loops", height: 6, empty: NO_ROUTE_FAULT, value: "Ports",
    about: "The exit ports of one cycle in each subnet. Service levels can break a cycle, and " +
      "the tables do not show service levels.",
    expr: withLabels(`${fabric("credit_loop_ports")} > 0`, "job, instance, subnet", "cycle",
      fabric("credit_loop_info")),
    columns: "subnet, cycle, Value",
  }),
];

/** @param {string} name */
const mostOf = (name) => named(worst("topk", "guid, port", fabric(name)));

const CABLES = {
  columns: "node, port, peer_node, peer_port, Value, guid", value: "Routes",
  links: { node: TO_CABLE },
};

const balance = [
  table({
    title: "Unbalanced switches", value: "Excess routes",
    empty: "None known, routing is adaptive, or collector.routes is off",
    about: "Switches on which a port has at least twice its even share of the routes, 200 at most.",
    expr: withLabels(`topk(200, ${fabric("routing_excess_routes")} > 0)`, NODE, "imbalance",
      fabric("routing_info")),
    columns: "node, imbalance, Value, guid", links: { node: TO_NODE },
  }),
  table({
    ...CABLES, title: "Ports with the most routes", empty: NO_ROUTES, expr: mostOf("port_routes"),
    about: "Destination LIDs for which some host's packets leave by the port. A row here is not " +
      "in itself a fault.",
  }),
  table({
    title: "The last reroute", value: "Entries changed", empty: NO_ROUTE_FAULT,
    about: "The ten switches whose tables changed most in the last reroute of their subnet. The " +
      "journal has the time of each reroute.",
    expr: `topk(10, max by (subnet, guid, node) (${fabric("last_reroute_entries")}))`,
    columns: "node, Value, subnet, guid", links: { node: TO_NODE },
  }),
  table({
    ...CABLES, title: "Routes of links that are down", empty: NO_ROUTE_FAULT,
    about: "How many routes used a link between switches before the link went down, in both " +
      "directions. Ten ports at most.",
    expr: mostOf("port_lost_routes"),
  }),
];

/** The ports that have a fault, with the words of the fault's info series.
 * @param {string} title @param {string} name @param {string} about */
function portsWith(title, name, about) {
  const ports = `topk(200, ${fabric(`port_${name}_mismatch`)} == 1)`;
  return table({
    title, about, width: 24, height: 6, empty: NO_KEY_FAULT, sort: "node",
    expr: `${fabric(`port_${name}_info`, 'problem!=""')} and on (${PORT}) ${ports}`,
    columns: "node, port, problem, guid", links: { node: TO_CABLE },
  });
}

const partitions = [
  collectorState("partitions", "Whether any agent reads P_Keys. The collector is off by default, " +
    "and the panels of this row are empty without it.", "On, but no port is read"),
  stat({
    title: "Ports with wrong P_Keys", width: 6, colours: ORANGE,
    about: "Adapter ports whose P_Keys are not as declared or remembered.",
    expr: unlessInDoubt(
      ofAllSubnets(`sum(${ofSubnets("pkeys_mismatched_ports")})`, "pkeys_mismatched_ports"),
      fabric("pkeys_unknown")),
  }),
  stat({
    title: "Ports with unknown P_Keys", width: 6,
    about: "Adapter ports that are down or do not answer. This row says nothing of their health.",
    expr: `sum(min by (subnet) (${fabric("pkeys_unknown_ports")}))`,
  }),
  stat({
    title: "Ports shut out of IPoIB", width: 6, colours: ORANGE,
    about: "Ports that cannot join a broadcast group, counted once for each group. A port whose " +
      "link is degraded is not counted.",
    expr: unlessInDoubt(`sum(max by (subnet, pkey) (${fabric("ipoib_group_excluded_ports")}))`,
      fabric("ipoib_group_unknown")),
  }),
  portsWith("Wrong P_Keys", "pkeys", "How each port's P_Keys differ, for 200 ports at most."),
  portsWith("Ports that cannot join a group", "ipoib_group",
    "Ports whose rate or MTU is below that of a broadcast group, 200 at most."),
  table({
    title: "Partitions", width: 10, value: "Members", sort: "pkey",
    empty: "No P_Key is read. Is collector.partitions on?",
    about: "The Active adapter ports in each partition, for the 200 largest. Two limited members " +
      "cannot talk to each other.",
    expr: withLabels(
      withLabels(`topk(200, ${fabric("partition_members")})`, PARTITION, "name",
        fabric("partition_info")),
      PARTITION, "full", asLabel("full", PARTITION, fabric("partition_full_members"))),
    columns: "pkey, name, Value, full, subnet",
  }),
  table({
    title: "IPoIB broadcast groups", width: 14, value: "Rate", unit: "bps", sort: "pkey",
    empty: "The SA shows no group, or collector.partitions is off",
    about: "The rate and the MTU that a port needs to join, for 200 groups at most. The SA hides " +
      "the groups of partitions that the agent's own port is not in.",
    expr: withLabels(
      withLabels(`8 * topk(200, ${fabric("ipoib_group_rate_bytes_per_second")})`, PARTITION,
        "problem", fabric("ipoib_group_info")),
      PARTITION, "mtu", asLabel("mtu", PARTITION, fabric("ipoib_group_mtu_bytes"))),
    columns: "pkey, Value, mtu, problem, subnet",
  }),
];

export default board({
  uid: "ibwatch-routes", title: "Routes and partitions",
  about: "What keeps hosts from talking while every link is up: routes, P_Keys and IPoIB groups.",
  marks: marksOfSubnets(),
  rows: { Routes: routes, "Balance and reroutes": balance, "Partitions and IPoIB": partitions },
});
