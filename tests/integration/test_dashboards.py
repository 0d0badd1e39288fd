"""Every variable and query of the Grafana dashboards, against a real Prometheus."""

import itertools
import json
import re

import pytest

from dashboard import DASHBOARDS, Page, expect
from rig import ROOT, host_flags, wait_until
from sample_fabric import build_sample
from sample_host import DOWN, link, with_colons, write
from servers import Prometheus, reserve_port

pytestmark = pytest.mark.release_only

# Neither ibsim nor a made-up sysfs has these, so they are recorded from series with like labels.
FABRIC_PORTS = "infiniband_fabric_port_symbol_errors_total"
ONE_NODE = 'infiniband_fabric_node_responsive{node="node003 mlx5_0"}'
PRIORITIES = ('label_replace(label_replace(infiniband_port_symbol_errors_total, '
              '"netdev", "ens3", "", ""), "priority", "3", "", "")')
STAND_INS = {
    "infiniband_fabric_port_fec_corrected_blocks_total": FABRIC_PORTS,
    "infiniband_fabric_port_fec_uncorrectable_blocks_total": FABRIC_PORTS,
    "infiniband_fabric_node_duplicate_guid": ONE_NODE,
    "infiniband_fabric_node_duplicate_lid": ONE_NODE,
    "infiniband_fabric_node_silenced": ONE_NODE,
    "infiniband_ethernet_priority_receive_pause_seconds_total": PRIORITIES,
    "infiniband_ethernet_priority_transmit_pause_seconds_total": PRIORITIES,
}

QUANTUM = 0xd2f0
CABLE_COUNTERS = """SymbolErrorCounter PortRcvErrors LinkDownedCounter PortXmitDiscards""".split()
HOST_COUNTERS = """symbol_error port_rcv_errors local_link_integrity_errors link_downed
    excessive_buffer_overrun_errors link_error_recovery port_xmit_discards port_rcv_data""".split()


def start_prometheus(folder, *targets):
    """With the shipped alert rules, less their holds, and without the optional recording rules."""
    shipped = (ROOT / "alerts/prometheus/alerts.yml").read_text()
    (folder / "alerts.yml").write_text(re.sub(r"(?m)^ +for: .*\n", "", shipped))
    rules = [{"record": name, "expr": expr} for name, expr in STAND_INS.items()]
    (folder / "stand-ins.yml").write_text(json.dumps({"groups": [{"name": "s", "rules": rules}]}))
    return Prometheus(folder, None, rules=[folder / "alerts.yml", folder / "stand-ins.yml"],
                      static_configs=[{"targets": targets, "labels": {"cluster": "alpha"}}])


def break_fabric(fabric):
    fabric.console(
        'Unlink "leaf04"', 'Unlink "leaf02"[7]', 'Error "node009"[1] 100 18',
        'Error "node009"[1] 100 29', 'Unlink "leaf01"[1]', 'Unlink "leaf01"[4]',
        'Link "leaf01"[1] "node004"[1]', 'Link "leaf01"[4] "node001"[1]',
        'PerformanceSet "leaf03"[2] PortCounters.SymbolErrorCounter=65535',
        'PerformanceSet "node007"[1] PortCounters.PortXmitWait=9',
        'PerformanceSet "node007"[1] PortCounters.LocalLinkIntegrityErrors=2',
        *(f'PerformanceSet "leaf02"[3] PortCounters.{name}=9' for name in CABLE_COUNTERS))


def break_host(host):
    adapters = host.sysfs / "class/infiniband"
    write(adapters, {"mlx5_0/ports/1/rate": "100 Gb/sec (1X NDR)",
                     "mlx5_1/device/current_link_width": 8,
                     "mlx5_2/device/current_link_speed": "8.0 GT/s PCIe"})
    write(adapters / "mlx5_0/ports/1/counters", dict.fromkeys(HOST_COUNTERS, 7))
    write(adapters / "mlx5_1/ports/1", DOWN)
    write(host.sysfs / "class/net/ib1/bonding_slave", {"mii_status": "down"})
    (adapters / "mlx5_3").unlink()


def test_the_stand_ins_are_real_metrics():
    documented = (ROOT / "docs/metrics.md").read_text()
    assert not [name for name in STAND_INS if f"`{name}`" not in documented]


def test_links_lead_to_variables_that_exist():
    links = re.findall(r'"/d/([\w-]+)\?(.*?)"', json.dumps(DASHBOARDS))
    assert links
    for uid, parameters in links:
        names = {variable["name"] for variable in DASHBOARDS[uid]["templating"]["list"]}
        assert set(re.findall(r"var-(\w+)=", parameters)) <= names


def test_every_query_returns_data_and_nothing_counts_twice(folder, started, simulate, sample,
                                                           watch):
    plan = build_sample()
    plan.nodes["leaf02"].device_id = QUANTUM
    (folder / "planned.topo").write_text(str(plan).replace("1xHDR", "4xHDR"))
    fabric = simulate(plan)
    # The host's first port is the simulated node001's, and so has a far end.
    gid = with_colons(0xFE80 << 112 | plan.nodes["node001"].guid + 1, 32, 4)
    write(sample.sysfs / "class/infiniband/mlx5_0", {"ports/1/gids/0": gid})
    sample.add_adapter("mlx5_3")
    virtual = sample.add_adapter("vf0", link_layer="Ethernet")
    link(virtual.function / "physfn", (sample.sysfs / "class/infiniband/mlx5_2/device").resolve())
    write(folder / "damaged", {"host.json": "{"})
    nobody = f"127.0.0.1:{started(reserve_port()).getsockname()[1]}"

    flags = [f"--fabric.topology={folder}/planned.topo", "--fabric.interval=500ms",
             "--sm.interval=500ms", "--collector.pma=false", "--alerts.hold=0s"]
    first = watch(fabric, *flags, *host_flags(sample), f"--alerts.webhook=http://{nobody}")
    second = watch(fabric, *flags, f"--path.state={folder}/damaged", "--fabric.series=compact",
                   node="node003")
    # This one finds no port, and knows the fabric only as it was planned.
    blind = watch(fabric, *flags, f"--path.state={folder}/blind", "--fabric.ports=none")
    prometheus = started(
        start_prometheus(folder, first.address, second.address, blind.address, nobody))
    prometheus.wait_for("count(infiniband_fabric_links_up == 32) == 2 and count(up) == 4")

    overview = Page(prometheus, "ibwatch-fabric")
    totals = "Links up", "Links down", "Links degraded", "Switches lost"
    assert overview.numbers(*totals) == [32, 0, 1, 0]
    # Without its collector, no count may read as good health.
    for uid, collectors in (("cables", ["phy"]), ("routes", ["routes", "partitions"]),
                            ("job", ["jobs"])):
        page = Page(prometheus, f"ibwatch-{uid}")
        assert {title: rows for title in page.panels if (rows := page.rows(title))} == {
            f"The {name} collector": [(0,)] for name in collectors}
    assert overview.marked() == {}

    break_fabric(fabric)
    break_host(sample)
    write(virtual.port(), {"counters/port_xmit_data": 2 ** 50})
    chosen = {"node": fabric.guid("leaf02"), "port": "3", "host": first.address}
    # The gauge lasts for one sweep, which a scrape can miss, so the port goes on waiting.
    waits = itertools.count(10 ** 6, 10 ** 6)

    def is_stalled():
        fabric.console(f'PerformanceSet "leaf02"[3] PortCounters.PortXmitWait={next(waits)}')
        return overview.rows("Most congested")
    wait_until(is_stalled, "a stalled share")
    expect(lambda: [f"{uid}: {gap}" for uid in DASHBOARDS
                    for gap in Page(prometheus, uid, **chosen).gaps()], [])
    # Only its virtual function has sent anything through mlx5_2.
    expect(lambda: [row[0] for row in Page(prometheus, "ibwatch-hosts").rows(
        "Busiest ports", "device")], ["mlx5_0", "mlx5_2"])

    down, slow, recabled = 1, 5, 6
    expect(lambda: overview.numbers(*totals), [23, 5, 1, 1])
    expect(lambda: overview.rows("Cables that are down or degraded", "node", "port", "peer_node"), [
        ("leaf01", "1", "node004 mlx5_0", recabled), ("leaf01", "4", "node001 mlx5_0", recabled),
        ("leaf02", "3", "node007 mlx5_0", slow), ("leaf02", "7", "spine01", down),
        ("leaf04", "5", "spine01", down), ("leaf04", "6", "spine02", down),
        ("leaf04", "7", "spine01", down), ("leaf04", "8", "spine02", down)])
    assert [row[:-1] for row in overview.rows("Worst by bit error ratio, last 15 minutes",
                                              "node", "peer_node")] == [
        ("leaf02", "node007 mlx5_0"), ("leaf03", "node010 mlx5_0")]

    assert [row[:-1] for title in ("Most congested", "Most waiting, where the share is unknown")
            for row in overview.rows(title, "node")] == [("leaf02",), ("node007 mlx5_0",)]

    graph = "Switches and the cables between them"
    names = {guid: name for guid, name, _ in overview.rows(graph, "id", "title")}
    edges = overview.rows(graph, "id", "source", "target", "mainstat", target=1)
    assert len(names) == 6 and len({edge[0] for edge in edges}) == len(edges) == 8
    assert {(names[one], names[other], words) for _, one, other, words, _ in edges
            if words != "OK"} == {("leaf02", "spine01", "1 bad"), ("leaf04", "spine01", "2 bad"),
                                  ("leaf04", "spine02", "2 bad")}

    cable = Page(prometheus, "ibwatch-link", **chosen)
    assert cable.rows("The far end", "node", "port") == [("node007 mlx5_0", "1", slow)]
    assert [row[-1] for row in cable.rows("Port states", "order")] == [4, 4, slow, 4, 4, 4, down, 4]
    lines = cable.rows("Congestion, near end", "what") + cable.rows("Congestion, far end", "what")
    assert [what for what, _ in lines] == ["Stalled", "Waiting, without a scale"]
    assert list(cable.marked()) == ["Link-downs"]
    assert "Link states" in Page(prometheus, "ibwatch-link", **{**chosen, "port": "7"}).marked()
    moved = {"node": fabric.guid("leaf01"), "port": "1"}
    expect(lambda: list(Page(prometheus, "ibwatch-link", **moved).options["peer_guid"]),
           [fabric.guid("node004")])

    assert Page(prometheus, "ibwatch-hosts").numbers(
        "Ports down", "Ports degraded", "Adapters missing", "PCIe links degraded",
        "Bonds degraded") == [1, 1, 1, 2, 1]
    marks = Page(prometheus, "ibwatch-hosts", **chosen).marked()
    # The host's cable was swapped, and a query of the subnet manager may have fallen into that gap.
    assert marks.pop("Subnet managers", None) in (None, [("mlx5_0", "1")])
    assert marks == {
        "Link states": [("mlx5_1", "1")], "Link rates": [("mlx5_0", "1")],
        "Link-downs": [("mlx5_0", "1")]}

    marks = overview.marked()
    assert list(marks) == ["Link states", "Link-downs (reads every port)"]
    assert len(marks["Link states"]) == 1 and ("leaf02", "3") in marks[list(marks)[1]]
    fabric.sm.stop()
    write(sample.sysfs / "class/infiniband/mlx5_0/ports/1", {"sm_lid": "0x63"})
    expect(lambda: ["Subnet managers" in Page(prometheus, uid, **chosen).marked()
                    for uid in ("ibwatch-fabric", "ibwatch-link", "ibwatch-hosts")], [True] * 3)
