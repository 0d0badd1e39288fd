"""Notifications, through a real snmpd to a real snmptrapd."""

import signal

import pytest

from fabric_view import US
from rig import PROGRAM, wait_until
from sample_fabric import connect, fat_tree
from sample_host import ACTIVE, DOWN, write
from snmp import OIDS, Snmpd, Snmptrapd

CABLE = "leaf02 port 3 to node007 mlx5_0 port 1"


@pytest.fixture
def manager(folder, started):
    return started(Snmptrapd(folder))


@pytest.fixture
def snmpd(folder, started, manager):
    return started(Snmpd(folder, manager))


def test_a_pulled_cable_as_a_trap_and_an_inform(manager, snmpd, fabric, watch):
    watch(fabric, f"--snmp.agentx={snmpd.agentx}", "--alerts.hold=LinkDown=0s")
    fabric.console('Unlink "leaf02"[3]')
    (firing,) = manager.wait_for(1)
    assert firing == {"": "ibwAlertFiring", "index": firing["index"], "ibwAlertSubject": CABLE,
                      "ibwAlertName": "InfiniBandLinkDown", "ibwAlertSeverity": "warning",
                      "ibwAlertSummary": f"{CABLE} is down"}
    assert snmpd.get("ibwAlertSubject", firing["index"]) == CABLE
    fabric.console('ReLink "leaf02"[3]')
    both = [firing, {**firing, "": "ibwAlertResolved"}]
    assert manager.wait_for(2) == both == manager.wait_for(2, kind="INFORM, SNMP v3")
    assert snmpd.walk(OIDS["ibwAlertName"]) == {}


def test_those_raised_while_snmpd_is_away_or_frozen_follow(folder, started, manager, host, serve):
    port = host.add_adapter("mlx5_0").port()
    daemon = serve(host, f"--snmp.agentx={folder}/agentx", "--alerts.hold=0s")

    def change(state):
        write(port, state)
        assert len(daemon.alerts()) == (state == DOWN)
    for state in ACTIVE, DOWN, ACTIVE:
        change(state)
    snmpd = started(Snmpd(folder, manager))
    assert [heard[""] for heard in manager.wait_for(2)] == ["ibwAlertFiring", "ibwAlertResolved"]

    snmpd.process.send_signal(signal.SIGSTOP)
    change(DOWN)
    daemon.wait_for_log("lost the AgentX master")
    snmpd.process.send_signal(signal.SIGCONT)
    snmpd.wait_for_agent()
    change(ACTIVE)
    wait_until(lambda: len(heard := manager.heard()) > 3 and heard[-1][""] == "ibwAlertResolved",
               "both changes")
    assert manager.heard()[2][""] == "ibwAlertFiring"


def test_the_index_of_an_alert_outlasts_a_restart(folder, manager, snmpd, host, serve):
    host.add_adapter("mlx5_0")
    flags = [f"--snmp.agentx={snmpd.agentx}", "--alerts.hold=0s", f"--path.state={folder}/state"]
    first = serve(host, *flags, "--expect.ports=mlx5_1")
    (firing,) = manager.wait_for(1)
    first.stop()
    serve(host, *flags)
    assert manager.wait_for(2) == [firing, {**firing, "": "ibwAlertResolved"}]


def test_a_storm_is_paced_and_summarised(manager, snmpd, simulate, watch):
    tree = fat_tree(48, 32, 64)
    for node in tree.nodes.values():
        for port, (peer, peer_port, _) in list(node.links.items()):
            connect(node, port, peer, peer_port, "1xHDR")
    watcher = watch(simulate(tree, sm=False), f"--snmp.agentx={snmpd.agentx}", "--alerts.hold=0s",
                    "--fabric.interval=1h")
    storm, *_ = manager.wait_for(1)
    assert storm == {"": "ibwAlertStorm", "index": "0", "ibwStormFired": str(3072 - 100),
                     "ibwStormResolved": "0"}
    listed = sorted(snmpd.walk(OIDS["ibwAlertSummary"]).values())
    assert listed == sorted(alert["annotations"]["summary"] for alert in watcher.alerts())
    assert len(listed) == 3072 + 1
    names = [heard["ibwAlertName"] for heard in manager.wait_for(102)[1:]]
    assert names == ["InfiniBandLinkDegraded"] * 100 + ["InfiniBandNoMasterSM"]


def test_a_silenced_alert_is_in_the_table_but_sends_nothing(folder, manager, snmpd, fabric, watch):
    watch(fabric, f"--snmp.agentx={snmpd.agentx}", "--alerts.hold=LinkDown=0s")
    fabric.run(US, PROGRAM, "silence", "node007", "--for=1h", "--reason=firmware",
               f"--path.state={folder}/state")
    fabric.console('Unlink "leaf02"[3]')
    (reason,) = wait_until(lambda: snmpd.walk(OIDS["ibwAlertSilenceReason"]), "the row").values()
    fabric.console('Unlink "leaf03"[1]')
    assert [heard["ibwAlertSubject"][:6] for heard in manager.wait_for(1)] == ["leaf03"]
    assert reason == "firmware"
    assert sorted(map(int, snmpd.walk(OIDS["ibwAlertSilenced"]).values())) == [0, 1]
