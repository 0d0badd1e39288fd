"""`accept` and `repaired` on ibsim, and `check --scope` with the manual's health check."""

import json
import re

import pytest

from fabric_view import US
from journal_view import await_event
from rig import PROGRAM, ROOT, TOOLBOX, host_flags, run, wait_until, warnings
from sample_fabric import connect, fat_tree
from sample_host import ACTIVE, DOWN, write

CABLE = "leaf02 port 3 to node007 mlx5_0 port 1"
UPLINK = "leaf02 port 7 to spine01 port 4"


@pytest.fixture
def operator(folder):
    return lambda fabric, *arguments: fabric.run(
        US, PROGRAM, *arguments, f"--path.state={folder}/state").stdout.splitlines()


def follow_advice(fabric, operator, alert):
    command = re.search(r"run ibwatch (.*)\.$", alert["annotations"]["description"])[1]
    return operator(fabric, *command.split())


def faults(watcher):
    return [alert for alert in watcher.alerts() if warnings([alert])]


def test_a_bare_accept_tells_each_change_and_a_dry_run_none(folder, simulate, watch, operator):
    tree = fat_tree(4, 2, 8)
    connect(tree.nodes["leaf04"], 1, tree.nodes["node013"], 1, "1xHDR")
    tree.nodes["leaf02"].ports = 9
    fabric = simulate(tree)
    watcher = watch(fabric, "--alerts.hold=0s")
    fabric.console('Unlink "leaf02"[7]', 'Unlink "leaf02"[3]', 'Link "leaf02"[9] "node007"[1]')
    watcher.next_sweep()
    wait_until(lambda: len(faults(watcher)) == 3, "three faults")
    watcher.stop()
    stored = {path: path.read_bytes() for path in folder.glob("state/*.json")}
    changes = [f"the link at {CABLE}.", f"the link at {UPLINK}.",
               "leaf02 port 9 to node007 mlx5_0 port 1 as normal.",
               "leaf04 port 1 to node013 mlx5_0 port 1 at 1X HDR (50 Gb/s) as normal."]

    assert operator(fabric, "accept", "--dry-run")[:-2] == [
        f"Would {verb} {text}" for verb, text in zip(["forget"] * 2 + ["take"] * 2, changes)]
    assert {path: path.read_bytes() for path in folder.glob("state/*.json")} == stored
    assert operator(fabric, "accept")[:-2] == [
        f"{verb} {text}" for verb, text in zip(["Forgot"] * 2 + ["Took"] * 2, changes)]
    assert len(operator(fabric, "accept")) == 2
    watcher = watch(fabric, "--alerts.hold=0s")
    watcher.expect_alerts()
    event = await_event(watcher, "accepted", "There were 4 changes in all")
    assert len(event["places"]) == 4


def test_a_declared_cable_is_accepted_only_by_name(folder, fabric, watch, operator):
    (folder / "planned").write_text(fabric.run(US, "ibnetdiscover").stdout)
    watcher = watch(fabric, "--alerts.hold=0s", f"--fabric.topology={folder}/planned")
    fabric.console('Unlink "leaf02"[3]', 'Unlink "leaf02"[7]')
    down = [f"critical LinkDown: {UPLINK} is down", f"warning LinkDown: {CABLE} is down"]
    watcher.expect_alerts(*down)
    assert operator(fabric, "accept")[:-2] == [
        f"Left {cable} alone, as fabric.topology declares that cable. To accept it, run ibwatch "
        f"accept {fabric.guid('leaf02')}:{port}." for cable, port in ((CABLE, 3), (UPLINK, 7))]
    watcher.next_sweep()
    watcher.expect_alerts(*down)
    (alert,) = [alert for alert in faults(watcher) if warnings([alert]) == down[1:]]
    assert follow_advice(fabric, operator, alert) == [
        f"Forgot the link at {CABLE}.", "Fabric ports taken as normal: 1"]
    watcher.expect_alerts(down[0])


@pytest.mark.parametrize("target", ["leaf02:3", "LEAF02:[3-4]", "node007", "node007 mlx5_0:1",
                                    "node[007-008]", "node00?:1,leaf04"])
def test_accept_takes_every_kind_of_target(fabric, operator, target):
    operator(fabric, "dump", "--collector.fabric")
    fabric.console('Unlink "leaf02"[3]', 'Unlink "leaf02"[7]')
    assert operator(fabric, "accept", target)[0] == f"Forgot the link at {CABLE}."
    assert operator(fabric, "accept", "--dry-run")[:-2] == [f"Would forget the link at {UPLINK}."]


@pytest.mark.parametrize("flag, target, told", [
    ("--expect.ports=2", "mlx5_0:1", "mlx5_0 port 1 stays a fault, because of expect.ports."),
    ("--expect.ports=mlx5_2", "mlx5_2", "mlx5_2 stays a fault, because of expect.ports."),
    ("--expect.rate=800", "mlx5_1:1", "mlx5_1 port 1 stays a fault, because of expect.rate."),
    ("--expect.link-layer=mlx5_1=Ethernet", "mlx5_1",
     "mlx5_1 port 1 stays a fault, because of expect.link-layer."),
    ("--expect.ports=2", "mlx5_1", None),
    ("--expect.ports=1", "mlx5_0", None),
])
@pytest.mark.parametrize("dry", [[], ["--dry-run"]])
def test_accept_says_what_a_setting_still_expects(folder, host, flag, target, told, dry):
    first, _ = host.add_adapter("mlx5_0"), host.add_adapter("mlx5_1")
    flags = f"--path.state={folder}/state", *host_flags(host)
    run(PROGRAM, "dump", *flags)
    write(first.port(), DOWN)
    said = run(PROGRAM, "accept", target, flag, *dry, *flags).stdout
    assert re.findall(".* stays a fault.*", said) == ([told] if told else [])


@pytest.mark.parametrize("restarts", [False, True])
def test_a_repair_starts_the_windows_afresh(fabric, watch, operator, restarts):
    def count(port, errors):
        fabric.console(f'PerformanceSet "leaf02"[{port}] PortCounters.SymbolErrorCounter={errors}')
    watcher = watch(fabric)
    watcher.next_sweep()
    count(3, 5000)
    count(7, 600)
    other = f"warning SymbolErrors: {UPLINK} had 600 symbol errors in the last 1h"
    watcher.expect_alerts(
        other, f"critical SymbolErrors: {CABLE} had 5000 symbol errors in the last 1h")
    alert = faults(watcher)[0]
    if restarts:
        watcher.stop()
    assert follow_advice(fabric, operator, alert) == [
        f"{fabric.guid('leaf02')}:3 was repaired: errors and flaps are counted afresh on 1 cable."]
    watcher = watch(fabric) if restarts else watcher
    watcher.expect_alerts(other)
    assert len(watcher.scrape().find("infiniband_fabric_port_repaired_timestamp_seconds")) == 2
    assert await_event(watcher, "repaired")["places"][0]["peer_node"] == "node007 mlx5_0"
    watcher.next_sweep()
    count(3, 5600)
    watcher.expect_alerts(other, other.replace(UPLINK, CABLE))


def check(daemon, scope):
    done = run(PROGRAM, "check", "--json", f"--url=http://{daemon.address}", f"--scope={scope}",
               check=False)
    return done.returncode, warnings(json.loads(done.stdout)["alerts"])


def test_the_scope_host_has_only_this_host_and_its_cables(folder, fabric, watch):
    watcher = watch(fabric, "--alerts.hold=0s")
    fabric.console('Unlink "leaf03"')
    wait_until(lambda: check(watcher, "fabric")[0] == 2, "SwitchLost")
    assert check(watcher, "host") == (0, [])
    assert [fabric.run(US, PROGRAM, "check", "--collector.fabric", f"--path.state={folder}/state",
                       f"--scope={scope}", check=False).returncode
            for scope in ("host", "fabric", "fleet")] == [0, 2, 3]
    fabric.console('PerformanceSet "leaf01"[1] PortCounters.SymbolErrorCounter=5000')
    assert wait_until(lambda: check(watcher, "host")[1], "the errors") == [
        "critical SymbolErrors: leaf01 port 1 to node001 mlx5_0 port 1 had 5000 symbol errors in "
        "the last 1h"]


def test_the_scope_fabric_is_unknown_without_its_collector_and_has_no_port_of_the_host(host, serve):
    write(host.add_adapter("mlx5_0").port(), DOWN)
    daemon = serve(host, "--expect.ports=mlx5_0", "--alerts.hold=0s")
    wait_until(lambda: check(daemon, "host")[0] == 2, "PortDown")
    assert check(daemon, "fabric") == (3, [])


def test_the_health_check_resumes_only_what_it_drained(folder, host, serve):
    """The script that stands in for scontrol keeps the node's reason in a file."""
    adapter = host.add_adapter("mlx5_0")
    state = f"--path.state={folder}/state"
    daemon = serve(host, state, "--alerts.hold=0s", "--alerts.disable=LinkDropped,LinkFlapping")
    script = re.search(r"```sh\n(#!/bin/sh\n# HealthCheckProgram.*?)```",
                       (ROOT / "docs/deployment.md").read_text(), re.S)[1]
    write(folder, {"reason": "none", "bin/scontrol": """#!/bin/sh
        case $3,$(cat reason) in
        State=DRAIN,*) echo "${4#Reason=}" >reason ;;
        State=RESUME,*) echo none >reason ;;
        here,none) echo "   State=IDLE ThreadsPerCore=1" ;;
        here,*) printf '   State=IDLE+DRAIN ThreadsPerCore=1\\n   Reason=%s\\n' "$(cat reason)" ;;
        esac"""})
    (folder / "bin/scontrol").chmod(0o755)

    def reason_after(port_state):
        write(adapter.port(), port_state)
        wait_until(lambda: bool(daemon.alerts()) == (port_state is DOWN), "the alert")
        run("sh", "-c", script.replace("localhost:10315", daemon.address), cwd=folder,
            env={"PATH": f"{folder}/bin:{PROGRAM.parent}:{TOOLBOX.path}",
                 "SLURMD_NODENAME": "here"})
        return (folder / "reason").read_text().strip()
    assert reason_after(ACTIVE) == "none"
    drained = "ibwatch: CRITICAL: here mlx5_0 port 1 is down"
    assert reason_after(DOWN) == drained
    run(PROGRAM, "silence", "mlx5_0", "--for=1h", state, f"--path.sysfs={host.sysfs}")
    assert reason_after(DOWN) == drained
    assert reason_after(ACTIVE) == "none"
    run(PROGRAM, "silence", "--end=1", state)
    write(folder, {"reason": "bad memory"})
    assert reason_after(DOWN) == reason_after(ACTIVE) == "bad memory"
