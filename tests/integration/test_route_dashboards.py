"""The panels on routes, partitions and the roots of congestion, against a real Prometheus."""

import time

import pytest

from dashboard import DASHBOARDS, Page, expect
from rig import ROOT
from routing import imbalance, no_entry, plant, ring
from sample_fabric import connect, fat_tree
from servers import Prometheus
from simulator import SimulatedFabric

pytestmark = pytest.mark.release_only

QUANTUM = 0xd2f0
DEFAULT = "Default=0x7fff, ipoib, rate=2 : ALL=full ;\n"
FLAGS = ("--collector.routes", "--routes.interval=300ms", "--collector.partitions",
         "--partitions.interval=300ms", "--fabric.interval=300ms")
FAULTS = "Unreachable pairs", "Switches at fault", "Credit loops", "Ports with wrong P_Keys"
# No scene here leaves most ports of a subnet unread.
NEVER_SEEN = "infiniband_fabric_pkeys_unknown"


def build_tree():
    """The counters of waiting last long enough only on slow links."""
    tree = fat_tree(4, 2, 8)
    tree.nodes["leaf03"].device_id = QUANTUM
    for port, host in (1, "node009"), (2, "node010"):
        connect(tree.nodes["leaf03"], port, tree.nodes[host], 1, "1xSDR")
    connect(tree.nodes["leaf02"], 1, tree.nodes["node005"], 1, "4xQDR")
    return tree


def test_every_query_returns_data_and_nothing_counts_twice(folder, started, simulate, watch):
    tree = simulate(build_tree(), sm=False)
    port_guid = {name: hex(node.guid + 1) for name, node in tree.nodes.items()}
    rules = DEFAULT + "storage=0x10, ipoib, rate=16 : {node001}=full, {node005} ;\n".format(
        **port_guid)
    (folder / "programmed").write_text(rules)
    (folder / "declared").write_text(rules + "red=0x30 : {node004} ;".format(**port_guid))
    manager = tree.start_sm("node002", "--sweep", "1", "-P", folder / "programmed")
    # A second subnet, where minhop makes a credit loop.
    circle = ring(5)
    for node in circle.nodes.values():
        node.guid += 0x1000
    (folder / "ring").mkdir()
    circle = started(SimulatedFabric(folder / "ring", circle))
    circle.start_sm("node002")

    # Two agents read the tree, so a row that counted twice would show.
    agents = [watch(tree, *FLAGS, f"--partitions.file={folder}/declared",
                    f"--path.state={folder}/{name}") for name in ("first", "second")]
    agents.append(watch(circle, *FLAGS))
    prometheus = started(Prometheus(folder, None, static_configs=[
        {"targets": [agent.address for agent in agents], "labels": {"cluster": "alpha"}}]))
    prometheus.wait_for("count(infiniband_fabric_unreachable_pairs) == 3")

    def gaps():
        return {gap for uid in DASHBOARDS for gap in Page(
            prometheus, uid, node=tree.guid("leaf02"), port="5").gaps("routes")}

    page, overview = Page(prometheus, "ibwatch-routes"), Page(prometheus, "ibwatch-fabric")
    expect(lambda: page.numbers("The routes collector", "The partitions collector", *FAULTS,
                                "Unknown pairs", "Ports shut out of IPoIB"),
           [2, 2, 0, 0, 1, 1, 0, 1])
    assert [row[0] for row in page.rows("Wrong P_Keys", "node")] == ["node004 mlx5_0"]
    assert page.rows("Ports that cannot join a group", "node") == [("node005 mlx5_0", 1)]
    assert ("0x0010", "1", "storage", 2) in page.rows("Partitions", "pkey", "full", "name")
    assert ("0x0010", "2048", 100e9) in page.rows("IPoIB broadcast groups", "pkey", "mtu")
    assert page.rows("Possible credit loops") == [(5,)]
    assert len(page.rows("Ports with the most routes")) == 10
    began, missing = time.monotonic(), gaps()

    def jam():
        """The series last for one sweep, so the ports go on waiting. Their tick differs."""
        ticks = int((time.monotonic() - began) * 30e6)
        tree.console(f'PerformanceSet "leaf03"[2] PortCounters.PortXmitWait={ticks}',
                     f'PerformanceSet "node009"[1] PortCounters.PortXmitWait={2 * ticks}')
        return (overview.rows("Roots of congestion", "kind", "node", "port", "peer_node", "guid"),
                overview.rows("Victims of congestion", "node", "root_node", "root_port", "guid"))
    expect(jam, ([("slow_receiver", "leaf03", "2", "node010 mlx5_0", tree.guid("leaf03"), 1)],
                 [("node009 mlx5_0", "leaf03", "2", tree.guid("node009"), 1)]))
    missing = {gap for gap in missing if "of congestion" not in gap}

    tree.console('Unlink "leaf04"[6]')
    expect(lambda: "leaf04" in dict(page.rows("The last reroute", "node")), True)
    expect(lambda: "leaf04" in dict(page.rows("Routes of links that are down", "node")), True)
    missing &= gaps()

    manager.stop()
    plant(tree, lambda tables, lid: (imbalance(tables, lid), no_entry(tables, lid)))
    # leaf02 has four hosts, and they cannot reach node016.
    expect(lambda: page.numbers("Unreachable pairs", "Switches at fault"), [4, 1])
    expect(lambda: page.rows("Broken routes", "node"), [("leaf02", 4)])
    expect(lambda: "leaf02" in dict(page.rows("Unbalanced switches", "node")), True)
    # The tree has no SA now, so the ring's healthy group must not make the count 0.
    expect(lambda: page.rows("Ports shut out of IPoIB"), [])
    expect(lambda: [gap for gap in missing & gaps() if NEVER_SEEN + "{" not in gap], [])
    assert f"`{NEVER_SEEN}`" in (ROOT / "docs/metrics.md").read_text()
