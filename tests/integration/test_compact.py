"""fabric.series=compact beside the full series, and the sums for each switch."""

import itertools
import re
from collections import Counter

import pytest

from dashboard import Page, expect
from fabric_view import described
from rig import ROOT, wait_until, warnings
from sample_fabric import build_sample, fat_tree
from servers import Prometheus

QUANTUM = 0xd2f0
ERRORS = """SymbolErrorCounter LinkErrorRecoveryCounter LinkDownedCounter PortRcvErrors
    PortRcvRemotePhysicalErrors PortRcvSwitchRelayErrors PortXmitDiscards PortXmitConstraintErrors
    PortRcvConstraintErrors LocalLinkIntegrityErrors ExcessiveBufferOverrunErrors
    VL15Dropped""".split()
WITH_OWN_SERIES = 4


def plant(fabric, node, port, **counters):
    fabric.console(*(f'PerformanceSet "{node}"[{port}] PortCounters.{name}={value}'
                     for name, value in counters.items()))


def series_of_ends(view):
    return Counter((sample.labels["node"], sample.labels["port"])
                   for name, samples in view.samples.items() for sample in samples
                   if name.startswith("infiniband_fabric_port_"))


def test_ten_series_with_errors_everywhere_and_after_a_clear(folder, simulate, watch):
    tree = fat_tree(2, 2, 8)
    tree.nodes["leaf02"].device_id = QUANTUM
    fabric = simulate(tree)
    (folder / "settings").write_text('fabric = { series = "compact"; };')
    watcher = watch(fabric, f"--config.file={folder}/settings")
    ends = series_of_ends(watcher.next_sweep())
    assert set(ends.values()) == {10}
    assert watcher.view().port("other_errors_total", "node003", 1) == 0

    for count, other_errors in (3, 3), (0, 3), (2, 5):
        for node, port in ends:
            plant(fabric, node.split()[0], port, **dict.fromkeys(ERRORS, count))
        view = watcher.next_sweep()
        assert series_of_ends(view) == ends
        assert view.port("symbol_errors_total", "node003", 1) == count
        assert view.port("other_errors_total", "node003", 1) == other_errors * (
            len(ERRORS) - WITH_OWN_SERIES)

    # The agent's own alerts still have the counters that the scrape lacks.
    assert "link_error_recoveries" in watcher.request("/api/v1/links").body.decode()
    (folder / "settings").write_text("")
    assert watcher.reload()
    view = watcher.next_sweep()
    assert view.port("link_error_recoveries_total", "node003", 1) == 2
    assert not view.find("infiniband_fabric_port_other_errors_total")


def test_the_agent_alerts_on_a_counter_without_a_series(simulate, watch):
    fabric = simulate(fat_tree(2, 2, 8))
    watcher = watch(fabric, "--fabric.series=compact", "--alerts.hold=0s")
    counts = itertools.count(1)

    def has_alerted():
        plant(fabric, "leaf02", 1, LinkErrorRecoveryCounter=next(counts) % 200)
        watcher.next_sweep()
        return "LinkErrors" in str(warnings(watcher.alerts()))
    wait_until(has_alerted, "the alert")


def test_sums_never_fall_and_shards_add_up(folder, simulate, watch):
    fabric = simulate(fat_tree(2, 2, 8))
    plant(fabric, "leaf02", 1, SymbolErrorCounter=1000)
    whole, *shards = (watch(fabric, f"--path.state={folder}/{index}", f"--fabric.shard={shard}")
                      for index, shard in enumerate(("0/1", "0/2", "1/2")))

    def expect_sum(name, expected):
        figures = [[sample.value for sample in agent.next_sweep().find(
            f"infiniband_fabric_switch_{name}") if sample.labels["node"] == "leaf02"]
            for agent in (whole, *shards)]
        assert figures[0] == [expected] and sum(figures[1] + figures[2]) == expected

    expect_sum("symbol_errors_total", 0)
    for port in range(2, 9):
        plant(fabric, "leaf02", port, SymbolErrorCounter=1)
    plant(fabric, "node005", 1, SymbolErrorCounter=10)
    plant(fabric, "node002", 1, SymbolErrorCounter=500)  # on the other leaf
    expect_sum("symbol_errors_total", 17)
    plant(fabric, "leaf02", 1, SymbolErrorCounter=0)
    expect_sum("symbol_errors_total", 17)
    plant(fabric, "leaf02", 1, SymbolErrorCounter=3)
    expect_sum("symbol_errors_total", 20)

    # What a port counts while it cannot be read is added when it answers again.
    fabric.console('Error "node005"[1] 100')
    for agent in whole, *shards:
        agent.until(lambda view: not view.find(
            "infiniband_fabric_port_symbol_errors_total", node=described("node005")))
    plant(fabric, "node005", 1, SymbolErrorCounter=15)
    expect_sum("symbol_errors_total", 20)
    fabric.console('Error "node005"[1] 0')
    whole.until(lambda view: view.port("symbol_errors_total", "node005", 1) == 15)
    wait_until(lambda: any(agent.view().port("symbol_errors_total", "node005", 1) == 15
                           for agent in shards), "the shard to read the port")
    expect_sum("symbol_errors_total", 25)
    expect_sum("faulty_ports", 0)
    fabric.console('Unlink "node005"')
    expect_sum("symbol_errors_total", 25)
    expect_sum("faulty_ports", 2)


@pytest.mark.release_only
def test_prometheus_shows_the_same_from_compact_series(folder, started, simulate, watch):
    plan = build_sample()
    plan.nodes["leaf02"].device_id = QUANTUM
    (folder / "planned.topo").write_text(str(plan).replace("1xHDR", "4xHDR"))
    fabric = simulate(plan)
    shipped = (ROOT / "alerts/prometheus/alerts.yml").read_text()
    (folder / "alerts.yml").write_text(re.sub(r"(?m)^ +for: .*\n", "", shipped))
    prometheus = started(Prometheus(folder, None, rules=[folder / "alerts.yml"], static_configs=[
        {"labels": {"job": series}, "targets": [watch(
            fabric, f"--path.state={folder}/{series}", f"--fabric.series={series}",
            f"--fabric.topology={folder}/planned.topo", "--fabric.interval=500ms").address]}
        for series in ("full", "compact")]))
    prometheus.wait_for("count(infiniband_fabric_links_up == 32) == 2")

    fabric.console('Unlink "leaf04"', 'Unlink "leaf02"[7]')
    plant(fabric, "leaf03", 2, LocalLinkIntegrityErrors=15)
    for node, port in ("leaf02", 3), ("node007", 1):
        plant(fabric, node, port, **dict.fromkeys(ERRORS, 9))
    waits = itertools.count(10 ** 6, 10 ** 6)

    def panels_with_data(job):
        chosen = {"node": fabric.guid("leaf02"), "port": "3", "job": job}
        return {title for uid in ("ibwatch-fabric", "ibwatch-link")
                for page in [Page(prometheus, uid, **chosen)]
                for title, panel in page.panels.items() if any(map(page.ask, panel["targets"]))}

    def differences():
        for node, port in ("leaf02", 3), ("node007", 1):
            plant(fabric, node, port, PortXmitWait=next(waits))
        full, compact = map(panels_with_data, ("full", "compact"))
        return (full - compact, compact - full,
                {"Most congested", "Busiest", "Saturated counters", "Flapping, last 15 minutes",
                 "Most waiting, where the share is unknown", "Errors, far end"} - compact)
    expect(differences, (set(), {"Most other errors, last 15 minutes"}, set()))

    # The far end sends 990,000 packets of 4 KB, and 10,000 more arrive damaged.
    fabric.console('PerformanceSet "leaf02"[3] PortCounters.PortRcvErrors=10000',
                   f'PerformanceSet "node007"[1] PortCountersExtended.PortXmitData={990000 * 1024}')
    page = Page(prometheus, "ibwatch-fabric", job="compact")
    expect(lambda: [row for row in page.rows("Worst by packet error ratio, last 15 minutes", "node")
                    if row[0] == "leaf02"], [("leaf02", pytest.approx(0.01, rel=0.05))])

    def firing(job):
        return {(alert["labels"]["alertname"], alert["annotations"]["summary"])
                for alert in prometheus.get("alerts")["alerts"]
                if alert["labels"].get("job") == job and alert["labels"].get("scope") == "fabric"}
    expect(lambda: firing("full") ^ firing("compact"), set())
    assert {name.removeprefix("InfiniBand") for name, _ in firing("compact")} >= {
        "LinkDown", "LinkDegraded", "SwitchLost", "CounterSaturated"}


@pytest.mark.release_only
def test_the_overview_finds_the_worst_ports_without_reading_every_switch(folder, started, simulate,
                                                                         watch):
    fabric = simulate(fat_tree(leaves=4, spines=4, ports=8, pods=8, cores=16))
    watcher = watch(fabric, "--fabric.interval=300ms")
    prometheus = started(Prometheus(folder, watcher.address, "300ms"))
    prometheus.wait_for("infiniband_fabric_switch_peak_sending_ratio")
    host = max(name for name in fabric.nodes if name.startswith("node"))
    plant(fabric, host, 1, SymbolErrorCounter=7)
    plant(fabric, "leaf19", 2, SymbolErrorCounter=5)
    plant(fabric, "spine13", 1, SymbolErrorCounter=3)

    page = Page(prometheus, "ibwatch-fabric")
    expect(lambda: [node for node, _ in page.rows("Worst by bit error ratio, last 15 minutes",
                                                  "node")], ["leaf19", described(host), "spine13"])
    assert len(page.options["symbol_errors_switches"]) <= sum(
        node.is_switch for node in fabric.nodes.values()) / 2
    assert list(page.options["unsummed"]) == ["none"]


@pytest.mark.release_only
def test_the_overview_shows_the_faults_of_an_agent_without_sums(folder, started, simulate, watch):
    plan = build_sample()
    (folder / "planned.topo").write_text(str(plan).replace("1xHDR", "4xHDR"))
    fabric = simulate(plan)
    watcher = watch(fabric, f"--fabric.topology={folder}/planned.topo", "--fabric.interval=300ms")
    prometheus = started(Prometheus(folder, watcher.address, "300ms", metric_relabel_configs=[
        {"action": "drop", "source_labels": ["__name__"], "regex": "infiniband_fabric_switch_.+"}]))
    prometheus.wait_for("infiniband_fabric_links_up")
    plant(fabric, "leaf02", 3, SymbolErrorCounter=5)

    page = Page(prometheus, "ibwatch-fabric")
    assert page.numbers("Links degraded") == [1]
    expect(lambda: [node for node, _ in page.rows("Worst by bit error ratio, last 15 minutes",
                                                  "node")], ["leaf02"])
