"""Incidents on ibsim that must give neither a false all-clear nor a storm."""

import json
import signal

import pytest

from fabric_view import US, View
from rig import PROGRAM, preload, run, wait_until, warnings
from sample_fabric import Fabric, connect, fat_tree
from simulator import parse_topology

FACTORY = "Quantum Mellanox Technologies"
LOST = "critical SwitchLost: switch leaf03 is lost, with all its links, and has cut off 4 hosts"


@pytest.fixture
def alerting(watch):
    """ibsim counts each packet that it drops as an error."""
    return lambda fabric, *flags, **options: watch(
        fabric, "--alerts.hold=0s", "--alerts.disable=LinkErrors,Congestion", *flags, **options)


def check(fabric, *flags):
    done = fabric.run(US, PROGRAM, "check", "--json", "--collector.fabric", *flags, check=False)
    return done.returncode, json.loads(done.stdout)


def hosts(first, last):
    return [f"node{number:03}" for number in range(first, last + 1)]


def set_loss(fabric, names, percent):
    fabric.console(*(f'Error "{name}"[1] {percent}' for name in names))


def test_hosts_that_boot_are_all_back_within_three_sweeps(simulate, watch):
    fabric = simulate(fat_tree(8, 4, 32), sm=False)
    set_loss(fabric, hosts(2, 128), 100)
    watcher = watch(fabric, "--fabric.interval=1h")
    set_loss(fabric, hosts(2, 128), 0)
    for sweeps in 2, 3, 4:
        assert watcher.reload()
        view = watcher.until(lambda view: view.get("ibwatch_collector_runs_total") == sweeps)
    assert view.value("adapters") == 128 and view.findings() == {}


def test_100_silent_hosts_hide_no_other_and_stay_silent_across_a_restart(simulate, alerting):
    fabric = simulate(fat_tree(8, 4, 32))
    watcher = alerting(fabric)
    fabric.sm.process.send_signal(signal.SIGSTOP)  # or it would take the hosts off the fabric
    set_loss(fabric, hosts(3, 102), 100)
    wait_until(lambda: str(warnings(watcher.alerts())).count("NodeUnresponsive") == 100, "them")
    watcher.stop()

    watcher = alerting(fabric)
    watcher.next_sweep()
    assert "NodeUnresponsive has resolved" not in watcher.log
    assert len(watcher.view().where("node_responsive", 0)) == 100

    view = View(fabric.run(US, PROGRAM, "dump", "--collector.fabric").stdout)
    assert len(view.where("port_peer_unresponsive")) == 100 and view.value("adapters") == 28
    done = fabric.run(US, PROGRAM, "topology")
    assert parse_topology(done.stdout) == parse_topology(fabric.run(US, "ibnetdiscover").stdout)
    assert "the far ends of 100 links do not answer" in done.stderr


def test_errors_between_two_resets_raise_an_alert(fabric, alerting):
    errors = 'PerformanceSet "leaf02"[7] PortCounters.SymbolErrorCounter=55000'
    fabric.console(errors)
    watcher = alerting(fabric, "--fabric.reset-saturated", "--fabric.interval=1h")

    def is_cleared():
        return "SymbolErrorCounter:..............0" in fabric.run(US, "perfquery", lid, 7).stdout
    lid = watcher.view().labels("infiniband_fabric_port_info", node="leaf02", port=7)["lid"]
    for sweeps in 2, 3, 4:
        wait_until(is_cleared, "the reset")
        fabric.console(errors)
        assert watcher.reload()
        watcher.until(lambda view: view.get("ibwatch_collector_runs_total") == sweeps)
        watcher.alerts()
    watcher.expect_alerts("critical SymbolErrors: leaf02 port 7 to spine01 port 4 had 165000 "
                          "symbol errors in the last 1h")


@pytest.mark.parametrize("flags", [
    ["--alerts.disable=PortDown"], ["--no-collector.ports", "--fabric.shard=0/2"],
    ["--no-collector.ports", "--fabric.shard=1/2"]])
def test_a_host_that_is_cut_off_never_calls_the_fabric_ok(folder, fabric, flags):
    flags = [*flags, f"--path.state={folder}/state"]
    fabric.run(US, PROGRAM, "dump", "--collector.fabric", *flags[-1:])
    assert check(fabric, *flags)[0] == 0
    fabric.console('Unlink "leaf01"[1]')
    status, report = check(fabric, *flags)
    assert (status, report["unknown"]) == (
        3, "this host's own cable is down, so the fabric cannot be seen")


def test_a_destroyed_baseline_resolves_nothing(folder, fabric, alerting):
    watcher = alerting(fabric)
    fabric.console('Unlink "leaf03"')
    watcher.expect_alerts(LOST)
    watcher.stop()
    for name in "fabric.json", "fabric.json.copy":
        (folder / "state" / name).write_text('{"version": 1, "nod')

    watcher = alerting(fabric)
    watcher.next_sweep()
    watcher.expect_alerts(
        LOST, "warning StateFileUnusable: ibwatch on here cannot read its state file fabric.json")
    report = json.loads(run(PROGRAM, "check", "--json", f"--url=http://{watcher.address}",
                            check=False).stdout)
    assert report["unknown"] == "the baseline in fabric.json cannot be read"
    assert check(fabric, f"--path.state={folder}/state")[0] == 3

    fabric.console('ReLink "leaf03"')
    wait_until(lambda: LOST not in warnings(watcher.alerts()), "the switch to be back")


def test_a_state_file_that_cannot_be_written_raises_an_alert(folder, host, serve):
    host.add_adapter("mlx5_0")
    (folder / "file").write_text("")
    daemon = serve(host, f"--path.state={folder}/file/state", "--alerts.hold=0s")
    # Without a hold, the journal has an alert too if it happens to fail first.
    wait_until(lambda: [words for words in warnings(daemon.alerts()) if "journal" not in words] == [
        f"warning StateFileUnusable: ibwatch on here cannot write its state file {name}"
        for name in ("alerts.json", "host.json")], "the alerts")


def test_a_clock_that_is_set_forgets_no_switch_and_forgetting_is_logged(folder, fabric, watch):
    watcher = watch(fabric)
    fabric.console('Unlink "leaf03"')
    watcher.until(lambda view: view.where("node_lost"))
    watcher.stop()

    step = folder / "step"
    step.symlink_to(str(-400 * 24 * 3600))
    simulated = fabric.env
    library = preload(folder, "stepped_clock")
    fabric.env = lambda node: {**simulated(node), "CLOCK_STEP": str(step),
                               "LD_PRELOAD": f"{simulated(node)['LD_PRELOAD']} {library}"}
    watcher = watch(fabric)
    (folder / "next").symlink_to("0")
    (folder / "next").replace(step)
    assert watcher.next_sweep().where("node_lost") == {("leaf03",)}
    watcher.stop()

    watcher = watch(fabric, "--baseline.forget-after=1s")
    watcher.until(lambda view: "leaf03" not in view.text, "the switch to be forgotten")
    assert watcher.log.count("forgetting the cable") == 8


@pytest.fixture
def with_spare(simulate):
    tree = fat_tree(4, 2, 8)
    spare, shelf = (tree.add(name, 8, is_switch=True) for name in ("spare", "shelf"))
    spare.name = FACTORY
    for port in range(1, 9):  # ibsim takes a port's speed from the cable that it starts with
        connect(spare, port, shelf, port)
    fabric = simulate(tree)
    fabric.console('Unlink "spare"')
    return fabric


def fit_spare(fabric, hosts_by_port):
    fabric.console(*(f'Link "spare"[{port}] "{name}"[1]' for port, name in hosts_by_port.items()),
                   *(f'Link "spare"[{port}] "{far.name}"[{far_port}]'
                     for port, (far, far_port, _) in fabric.nodes["leaf03"].links.items()
                     if far.is_switch))


def test_a_spare_leaf_while_one_of_its_hosts_is_off(with_spare, alerting):
    watcher = alerting(with_spare)
    with_spare.console('Unlink "leaf03"')
    watcher.expect_alerts(LOST)
    fit_spare(with_spare, {1: "node009", 2: "node010", 3: "node011"})
    watcher.expect_alerts("warning LinkDown: leaf03 port 4 to node012 mlx5_0 port 1 is down")
    assert watcher.view().value("node_info", node="leaf03", guid=with_spare.guid("spare")) == 1


@pytest.mark.parametrize("is_declared", [False, True])
def test_a_spare_with_two_hosts_on_each_other_s_ports(folder, with_spare, alerting, is_declared):
    with_spare.run(US, PROGRAM, "topology", "--output", folder / "saved.topo")
    watcher = alerting(with_spare, *[f"--fabric.topology={folder}/saved.topo"] * is_declared)
    with_spare.console('Unlink "leaf03"')
    fit_spare(with_spare, {2: "node009", 1: "node010", 3: "node011", 4: "node012"})
    watcher.expect_alerts(*(
        f"warning CablingChanged: the cabling has changed at leaf03 port {port}: expected {usual} "
        f"mlx5_0 port 1, found {now} mlx5_0 port 1"
        for port, now, usual in ((1, "node010", "node009"), (2, "node009", "node010"))))


def test_a_host_whose_port_another_has_taken_stays_down(fabric, alerting):
    watcher = alerting(fabric)
    fabric.console('Unlink "leaf02"[1]')
    watcher.expect_alerts("warning LinkDown: leaf02 port 1 to node005 mlx5_0 port 1 is down")
    fabric.console('Unlink "leaf02"[2]', 'Link "leaf02"[1] "node006"[1]')
    watcher.expect_alerts(
        "warning LinkDown: node005 mlx5_0 port 1 to leaf02 port 1 is down",
        "warning CablingChanged: the cabling has changed at leaf02 port 1: expected node005 mlx5_0 "
        "port 1, found node006 mlx5_0 port 1")
    assert "has resolved (warning): leaf02 port 1 to node005" not in watcher.log
    view = watcher.view()
    assert [view.value(f"links_{state}") for state in ("up", "down", "unknown")] == [31, 1, 0]


def test_without_a_manager_a_pulled_uplink_makes_no_node_unresponsive(fabric, alerting):
    watcher = alerting(fabric)
    fabric.sm.stop()
    fabric.console('Unlink "leaf01"[5]', *(f'{verb} "leaf04"[{port}]' for port in (1, 2)
                                           for verb in ("Unlink", "ReLink")))
    cut_off = watcher.until(lambda view: view.where("node_unreachable") and view.where(
        "port_state", 2)) and watcher.next_sweep().where("node_unreachable")
    for (name,) in cut_off:
        (lid,) = watcher.view().values_of("lid", "infiniband_fabric_port_info",
                                          guid=fabric.guid(name))
        assert fabric.run(US, "perfquery", lid, 1, check=False).returncode != 0
    watcher.expect_alerts(
        "critical LinkDown: leaf01 port 5 to spine01 port 1 is down",
        "critical NoMasterSM: subnet 0x02005e2000000010 has no master subnet manager; links that "
        f"wait to be activated: 2; nodes that have no route: {len(cut_off)}")


def test_a_topology_file_of_another_fabric_is_not_ok(folder, fabric):
    other = Fabric()
    for _ in range(100):
        other.add(f"unused{len(other.nodes)}")
    connect(other.add("far", 8, is_switch=True), 1, other.add("away"), 1)
    (folder / "other.topo").write_text(other.nodes["far"].record())
    code, report = check(fabric, f"--fabric.topology={folder}/other.topo")
    assert (code, report["unknown"]) == (
        3, f"the topology file {folder}/other.topo describes another fabric")


def test_a_topology_file_saved_at_1x_ends_no_warning(folder, simulate):
    tree = fat_tree(4, 2, 8)
    connect(tree.nodes["leaf02"], 3, tree.nodes["node007"], 1, "1xHDR")
    fabric = simulate(tree)
    (folder / "saved.topo").write_text(fabric.run(US, "ibnetdiscover").stdout)
    flags = f"--fabric.topology={folder}/saved.topo", f"--path.state={folder}/state"
    assert warnings(check(fabric, *flags)[1]["alerts"]) == [
        "warning LinkDegraded: leaf02 port 3 to node007 mlx5_0 port 1 runs at 1X HDR (50 Gb/s), "
        "expected 4X HDR (200 Gb/s)"]
    fabric.run(US, PROGRAM, "accept", "leaf02:3", "--collector.fabric", *flags)
    assert check(fabric, *flags)[0] == 0
