"""Scenarios of the routes alerts."""

from world import SUBNET

from .register import scenario


def add_routing(w, node, **values):
    return w.add("infiniband_fabric_routing_", node.key, {}, **values)


@scenario
def route_broken(w):
    finding = "has no entry for node003 mlx5_0 (LID 7)"
    broken = f"critical RouteBroken: switch leaf01 {finding}; pairs of hosts cut: 4"
    table = add_routing(w, w.leaf, pairs_cut=0)
    w.quiet_for(1)
    table.set(pairs_cut=None)
    w.quiet_for(3)
    table.set(pairs_cut=4)
    table.info.update(fault="no_entry", finding=finding)
    w.quiet_for(1)
    w.after(1, broken)
    table.set(pairs_cut=None)
    w.after(8, broken)
    table.set(pairs_cut=0)
    table.info.clear()
    w.after(1)


@scenario
def a_node_that_no_route_reaches_is_not_unresponsive(w):
    w.node.set(responsive=0)
    hidden = w.add("infiniband_fabric_routing_", w.node.key, unrouted=1)
    w.quiet_for(4)
    w.things.remove(hidden)
    w.after(3, "warning NodeUnresponsive: node002 mlx5_0 has a link but does not answer")
    w.node.set(responsive=1)
    w.after(1)


@scenario
def credit_loop(w):
    cycle = "leaf01 port 8, spine01 port 2, leaf02 port 7"
    possible = f"warning CreditLoop: subnet {SUBNET} has a possible credit loop: {cycle}"
    loop = w.add("infiniband_fabric_credit_loop_", {"subnet": SUBNET}, {})
    w.quiet_for(3)
    loop.set(ports=3)
    loop.info.update(cycle=cycle)
    w.quiet_for(1)
    w.after(1, possible)
    loop.set(ports=None)
    w.after(3, possible)
    loop.set(ports=0)
    w.after(1)


@scenario
def routes_unbalanced(w):
    imbalance = "has 12 routes on port 8, where an even spread would give 3"
    table = add_routing(w, w.leaf, pairs_cut=0, excess_routes=9)
    table.info.update(imbalance=imbalance)
    w.quiet_for(5)
    w.after(1, f"info RoutesUnbalanced: switch leaf01 {imbalance}")
    table.set(excess_routes=0, adaptive=1)
    w.after(1)


@scenario
def link_down_with_its_routes(w):
    w.uplink.down()
    for end in w.uplink.ends:
        w.add("infiniband_fabric_port_", end.key, lost_routes=14)
    w.after(2, f"critical LinkDown: {w.uplink.name} is down; routes that used the link: 14")
    w.uplink.up()
    w.after(1)
