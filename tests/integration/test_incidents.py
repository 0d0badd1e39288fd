"""Each incident on ibsim gives its alert, in the words an operator reads, and no other warning."""

import json
import re
import signal

import pytest

from fabric_view import US, lid_of
from rig import PROGRAM, run, warnings
from sample_fabric import Fabric, connect, fat_tree

SUBNET = "subnet 0x02005e2000000010"
CABLE = "leaf02 port 3 to node007 mlx5_0 port 1"
UPLINK = "leaf02 port 7 to spine01 port 4"
NO_MASTER = f"critical NoMasterSM: {SUBNET} has no master subnet manager"
QUICK_POLLING = "sminfo_polling_timeout 500\npolling_retry_number 2\n"


@pytest.fixture
def alerting(watch):
    return lambda fabric, *flags: watch(fabric, "--alerts.hold=0s", *flags)


def ever_raised(daemon):
    """Even for a moment."""
    return set(re.findall(r"alert InfiniBand(\w+) is firing \((?:warning|critical)", daemon.log))


def check(fabric, *flags):
    done = fabric.run(US, PROGRAM, "check", "--json", "--collector.fabric", *flags, check=False)
    return done.returncode, warnings(json.loads(done.stdout)["alerts"])


def test_a_healthy_fabric_has_only_a_remark(fabric, alerting):
    watcher = alerting(fabric)
    watcher.next_sweep()
    (alert,) = watcher.alerts()
    assert alert["labels"] == {"alertname": "InfiniBandNoStandbySM", "severity": "info",
                               "scope": "fabric", "subnet": SUBNET.split()[1]}
    assert ever_raised(watcher) == set() and check(fabric) == (0, [])


def test_cables_pulled_and_put_back(folder, fabric, alerting):
    watcher = alerting(fabric)
    fabric.console('Unlink "leaf02"[3]', 'Unlink "leaf02"[7]',
                   'PerformanceSet "leaf02"[3] PortCounters.LinkDownedCounter=1')
    down = [f"critical LinkDown: {UPLINK} is down", f"warning LinkDown: {CABLE} is down"]
    watcher.expect_alerts(*down)
    assert check(fabric, f"--path.state={folder}/state") == (2, down)
    fabric.console('ReLink "leaf02"[3]', 'ReLink "leaf02"[7]')
    watcher.expect_alerts()


def test_a_dead_switch_is_one_alert_on_any_number_of_shards(folder, fabric, alerting):
    watcher = alerting(fabric)
    fabric.console('Unlink "leaf03"')
    lost = "critical SwitchLost: switch leaf03 is lost, with all its links, and has cut off 4 hosts"
    watcher.expect_alerts(lost)
    assert ever_raised(watcher) == {"SwitchLost"}
    assert [alert for shard in range(3) for alert in check(
        fabric, f"--path.state={folder}/state", f"--fabric.shard={shard}/3")[1]] == [lost]
    fabric.console('ReLink "leaf03"')
    watcher.expect_alerts()


def test_our_own_cable_is_not_the_whole_fabric(folder, fabric, alerting):
    """ibsim writes its sysfs as a program starts, so only `check` sees the host's port down."""
    watcher = alerting(fabric)
    watcher.scrape_until(lambda m: m.find("infiniband_port_info", peer_node="leaf01"), "the peer")
    fabric.console('Unlink "leaf01"[1]')
    watcher.expect_alerts("warning LinkDown: leaf01 port 1 to node001 mlx5_0 port 1 is down")
    assert ever_raised(watcher) == {"LinkDown"}
    assert check(fabric, f"--path.state={folder}/state") == (
        2, ["critical PortDown: here ibsim0 port 1 to leaf01 port 1 is down"])


def test_swapped_cables(folder, fabric, alerting):
    watcher = alerting(fabric)
    fabric.console('Unlink "leaf02"[1]', 'Unlink "leaf03"[1]',
                   'Link "leaf02"[1] "node009"[1]', 'Link "leaf03"[1] "node005"[1]')
    watcher.expect_alerts(*(
        f"warning CablingChanged: the cabling has changed at {leaf} port 1: expected {usual} "
        f"mlx5_0 port 1, found {now} mlx5_0 port 1"
        for leaf, now, usual in (("leaf02", "node009", "node005"),
                                 ("leaf03", "node005", "node009"))))
    fabric.run(US, PROGRAM, "accept", f"--path.state={folder}/state")
    watcher.expect_alerts()


def test_a_cable_moved_to_a_free_port(simulate, alerting):
    tree = fat_tree(4, 2, 8)
    tree.nodes["leaf02"].ports = 9
    fabric = simulate(tree)
    watcher = alerting(fabric)
    fabric.console('Unlink "leaf02"[3]', 'Link "leaf02"[9] "node007"[1]')
    watcher.expect_alerts(
        "warning CablingChanged: the cabling has changed at node007 mlx5_0 port 1: expected leaf02 "
        "port 3, found leaf02 port 9")


def test_errors_clears_and_saturation(fabric, alerting):
    fabric.console('PerformanceSet "leaf02"[3] PortCounters.SymbolErrorCounter=70000',
                   'PerformanceSet "leaf04"[1] PortCounters.SymbolErrorCounter=5000')
    watcher = alerting(fabric)
    watcher.expect_alerts(f"warning CounterSaturated: {CABLE} cannot count new errors, as "
                          "counters are full: symbol_errors at leaf02 port 3")
    for node, port in ("leaf02", 3), ("leaf04", 1):
        fabric.run(US, "perfquery", "-R", lid_of(watcher.view(), node, port), port)
    watcher.next_sweep()
    watcher.expect_alerts()
    assert ever_raised(watcher) == {"CounterSaturated"}

    fabric.console('PerformanceSet "leaf02"[7] PortCounters.SymbolErrorCounter=600',
                   'PerformanceSet "spine01"[4] PortCounters.SymbolErrorCounter=50')
    watcher.expect_alerts(f"warning SymbolErrors: {UPLINK} had 600 symbol errors in the last 1h")
    fabric.console('PerformanceSet "spine01"[4] PortCounters.SymbolErrorCounter=900')
    watcher.expect_alerts(f"critical SymbolErrors: {UPLINK} had 900 symbol errors in the last 1h")


@pytest.mark.parametrize("attribute", ["", "18", "29"])
def test_a_silent_node(fabric, alerting, attribute):
    """ibsim counts each packet that it drops as a receive error."""
    watcher = alerting(fabric, "--alerts.disable=LinkErrors")
    fabric.console(f'Error "node007"[1] 100 {attribute}')
    watcher.expect_alerts("warning NodeUnresponsive: node007 mlx5_0 has a link but does not answer")
    fabric.console('Error "node007"[1] 0')
    watcher.expect_alerts()
    assert ever_raised(watcher) == {"NodeUnresponsive"}


@pytest.mark.parametrize("node, fault", [("node007 mlx5_0", '"node007"[1]'),
                                         ("leaf03", '"leaf03"')])
def test_the_links_that_a_silent_node_leaves_in_init(fabric, alerting, node, fault):
    watcher = alerting(fabric)
    fabric.console(f"Error {fault} 100")
    fabric.sm.process.send_signal(signal.SIGHUP)
    watcher.until(lambda view: view.where("port_state", 2), "OpenSM to drop the node")
    watcher.next_sweep()
    watcher.expect_alerts(f"warning NodeUnresponsive: {node} has a link but does not answer")


def test_narrow_from_the_start_but_not_slow_on_purpose(simulate):
    tree = fat_tree(4, 2, 8)
    connect(tree.nodes["leaf02"], 3, tree.nodes["node007"], 1, "1xHDR")
    connect(tree.nodes["leaf02"], 4, tree.nodes["node008"], 1, "4xEDR")
    connect(tree.nodes["leaf01"], 1, tree.nodes[US], 1, "1xHDR")
    assert check(simulate(tree)) == (1, [
        f"warning LinkDegraded: {cable} runs at 1X HDR (50 Gb/s), expected 4X HDR (200 Gb/s)"
        for cable in ("leaf01 port 1 to node001 mlx5_0 port 1", CABLE)])


@pytest.mark.parametrize("change, rate", [(["width", 1], "1X HDR (50"),
                                          (["espeed", 3], "4X EDR (100")])
def test_narrow_or_slow_while_running(fabric, alerting, change, rate):
    """The subnet manager is stopped, or it would undo the change."""
    watcher = alerting(fabric)
    fabric.sm.stop()
    fabric.run(US, "ibportstate", lid_of(watcher.view(), "leaf02", 3), 3, *change)
    watcher.expect_alerts(NO_MASTER, f"warning LinkDegraded: {CABLE} runs at {rate} Gb/s), "
                                     "expected 4X HDR (200 Gb/s)")


def test_failover_then_no_sm_then_a_link_in_init(simulate, alerting):
    fabric = simulate(sm=False)
    first = fabric.start_sm("node002", "--priority", "9", settings=QUICK_POLLING)
    watcher = alerting(fabric)
    second = fabric.start_sm("node013", "--priority", "3", settings=QUICK_POLLING,
                             wait_for="STANDBY")
    watcher.until(lambda view: view.value("standby_sms") == 1)
    assert watcher.alerts() == []
    first.stop()
    watcher.expect_alerts(
        f"warning SMFailover: {SUBNET} has a new master subnet manager, on node013 mlx5_0 port 1")
    second.stop()
    watcher.expect_alerts(NO_MASTER)
    fabric.console('Unlink "leaf02"[3]', 'ReLink "leaf02"[3]')
    watcher.expect_alerts(f"{NO_MASTER}; links that wait to be activated: 1")


def test_a_standby_that_has_gone_is_remembered(folder, simulate, alerting):
    fabric = simulate(sm=False)
    fabric.start_sm("node002", "--priority", "9")
    standby = fabric.start_sm("node013", "--priority", "3", wait_for="STANDBY")
    state = f"--path.state={folder}/state"
    fabric.run(US, PROGRAM, "dump", "--collector.fabric", state)
    standby.stop()
    assert check(fabric, state) == (1, [f"warning NoStandbySM: {SUBNET} has lost its standby "
                                        "subnet manager; only node002 mlx5_0 port 1 is left"])
    fabric.run(US, PROGRAM, "accept", state)
    assert check(fabric, state) == (0, [])


def test_two_masters(fabric, alerting):
    watcher = alerting(fabric)
    rogue = fabric.start_sm("node013", "--smkey", "0x2", wait_for="MASTER")
    watcher.expect_alerts(f"critical MultipleMasterSMs: {SUBNET} has 2 master subnet managers, on "
                          "node002 mlx5_0 port 1, node013 mlx5_0 port 1")
    rogue.stop()
    watcher.expect_alerts()


def test_a_subnet_that_never_had_a_manager_is_one_alert(simulate):
    fabric = simulate(sm=False)
    assert check(fabric) == (2, [f"{NO_MASTER}; links that wait to be activated: 32"])
    code, (alert,) = check(fabric, "--no-collector.fabric")
    assert code == 2 and alert.startswith(
        "critical PortNoSubnetManager: here ibsim0 port 1 to leaf01 port 1 is LinkUp")


def test_a_host_alone_sees_its_subnet_manager_die(simulate):
    pair = Fabric()
    connect(pair.add("node001 mlx5_0"), 1, pair.add("node002 mlx5_0"), 1)
    fabric = simulate(pair)
    assert check(fabric, "--no-collector.fabric") == (0, [])
    fabric.sm.stop()
    assert check(fabric, "--no-collector.fabric") == (
        2, ["critical NoMasterSM: the subnet manager of here ibsim0 port 1 does not answer "
            "as the master"])


def test_a_flapping_link_holds_until_it_is_stable(fabric, alerting):
    watcher = alerting(fabric)
    for _ in range(3):
        assert "LinkFlapping" not in ever_raised(watcher)
        for command, down in ("Unlink", {("leaf02", 3), ("node007", 1)}), ("ReLink", set()):
            fabric.console(f'{command} "leaf02"[3]')
            watcher.until(lambda view: view.where("port_state", 1) == down)
            watcher.alerts()
    watcher.next_sweep()
    watcher.expect_alerts(
        f"warning LinkFlapping: {CABLE} is flapping: it went down 3 or more times within 30m")


def test_names_stay_text(simulate, alerting):
    tree = fat_tree(4, 2, 8)
    tree.nodes["leaf02"].name = "<b>|\\ \x1b[2J"
    fabric = simulate(tree)
    watcher = alerting(fabric)
    fabric.console('Unlink "leaf02"[3]')
    watcher.expect_alerts(
        "warning LinkDown: <b>|\\ \\x1b[2J port 3 to node007 mlx5_0 port 1 is down")
    printed = run(PROGRAM, "check", f"--url=http://{watcher.address}", check=False).stdout
    assert "<b>\\x7c\\ \\x1b[2J port 3" in printed and "\x1b" not in printed + watcher.log


def test_a_subnet_goes_by_its_name(fabric, alerting):
    watcher = alerting(fabric, "--fabric.subnet-names=mlx5_0=other,ibsim0:1=compute")
    fabric.sm.stop()
    watcher.expect_alerts(NO_MASTER.replace(SUBNET, "subnet compute"))
    assert watcher.view().labels("infiniband_fabric_info")["alias"] == "compute"
    title, headings, first, *_ = run(PROGRAM, "top", "--filter=Compute", "--batch",
                                     f"--url=http://{watcher.address}").stdout.splitlines()
    assert title.startswith("32 of 32 links") and headings.startswith("SUBNET   PORT")
    assert first.startswith("compute  leaf0")
