"""The partitions collector on ibsim, judged by OpenSM, smpquery and saquery."""

import json
import re
import shutil
import signal

import pytest

from fabric_view import US, View
from rig import PROGRAM, ROOT, preload, run, wait_until, warnings
from sample_fabric import connect, fat_tree
from simulator import SimulatedFabric

pytestmark = pytest.mark.xdist_group("partitions")

ON = "--collector.partitions"
FAST = ON, "--partitions.interval=100ms", "--alerts.hold=0s"
DEFAULT = "Default=0x7fff, ipoib : ALL=full ;\n"
GROUP_RATE = "ipoib_group_rate_bytes_per_second"


class Subnet:
    """node001 to node016 at 200 Gb/s, and `old`, whose two ports have 40 Gb/s."""

    def __init__(self, simulator):
        self.simulator = simulator
        self.file = simulator.folder / "partitions.conf"
        self.guids = {name: f"{node.guid + 1:#x}" for name, node in simulator.nodes.items()}
        self.guids["old2"] = f"{simulator.nodes['old'].guid + 2:#x}"
        # Each group is made once, so all come with the first file.
        self.file.write_text(DEFAULT + "storage=0x10, ipoib, rate=16 : ALL ;\n"
                             "jumbo=0x20, ipoib, mtu=5, rate=7 : ALL ;\n")
        self.manager = simulator.start_sm("node002", "-P", self.file)
        self.lids = dict(re.findall(r"^\[\d\]\((\w+)\).*?# lid (\d+)",
                                    simulator.run(US, "ibnetdiscover").stdout, re.M))
        self.id = self.dump().labels("infiniband_fabric_info")["subnet"]

    def program(self, rules):
        """The groups' partitions stay, without an adapter unless the rules give them one."""
        self.file.write_text(rules.format(**self.guids) + "\n0x10 : ALL_SWITCHES ;\n"
                             "0x20 : ALL_SWITCHES ;\n")
        log = self.simulator.folder / "opensm-0/log"
        sweeps = log.read_text().count("SUBNET UP")
        self.manager.process.send_signal(signal.SIGHUP)
        wait_until(lambda: log.read_text().count("SUBNET UP") > sweeps, "OpenSM's sweep")
        assert "PARSE ERROR" not in log.read_text()

    def their_keys(self):
        def keys(lid):
            table = self.simulator.run(US, "smpquery", "pkeys", lid).stdout
            return set(re.findall(r"0x\w{4}", table)) - {"0x0000", "0x8000"}
        return {int(guid, 16): keys(lid) for guid, lid in self.lids.items()}

    def ibwatch(self, *arguments, **options):
        return self.simulator.run(US, PROGRAM, *arguments, "--collector.fabric", **options)

    def dump(self, *flags):
        return View(self.ibwatch("dump", ON, *flags).stdout)

    def check(self, *flags):
        return json.loads(self.ibwatch("check", "--json", ON, *flags, check=False).stdout)["alerts"]


@pytest.fixture(scope="module")
def subnet(tmp_path_factory):
    fabric = fat_tree(4, 2, 8)
    old = fabric.add("old mlx4_0", 2)
    for port in 1, 2:
        spine = fabric.nodes[f"spine0{port}"]
        spine.ports += 1
        connect(spine, spine.ports, old, port, "4xQDR")
    with SimulatedFabric(tmp_path_factory.mktemp("pkeys"), fabric) as simulator:
        yield Subnet(simulator)


def our_keys(view):
    ports = [sample.labels for sample in view.find("infiniband_fabric_port_pkeys_info")]
    return {int(port["guid"], 16) + int(port["port"]): set(port["pkeys"].split(","))
            for port in ports}


FILES = {
    "tenants": DEFAULT + """
        red=0x30 : {node003}=full, {node004}=limited, {node005}, {old2}=both ;  # a comment
        blue = 0x8031 , defmember=full , indx0 : {node003},
            {node006}=limi
            {old}, {node007} ; 0x32 : {node008}=f ;""",
    "no default": "red=0x30 : ALL_CAS=full ;",
    "the last rule wins": """
        Default=0x7fff : ALL=full, {node003}=limited ;
        red=0x30 : {node004}=full, ALL, {node005}=full ;
        again=0x30 : {node006}=full, SELF=full, {node005} ;
        blue=0x31 : SELF=full, ALL=limited ;""",
    "a limited master": "Default=0x7fff : ALL=limited, {node001}=full ;",
    "keywords and generated keys": DEFAULT + """
        one=1 : ALL_SWITCHES=full, ALL_ROUTERS=full, NONE, SELF ;
        first : {node003} ;
        second, ipoib :
            mgid=ff12:401b::fb,sl=0
            mgid=ff12::9,rate=3,mtu=2
            {node004}=full ;
        first : {node005}=full ;
        nobody=0x33 : ;""",
    "a second block": DEFAULT + "".join(f"{key} : {{node009}}=full ;\n" for key in range(64, 104)),
}


@pytest.mark.parametrize("name", FILES)
def test_keys_equal_smpquery_s_and_the_file_reads_as_opensm_reads_it(subnet, name):
    subnet.program(FILES[name])
    view, theirs = subnet.dump(f"--partitions.file={subnet.file}"), subnet.their_keys()
    assert len(theirs) == 18
    assert our_keys(view) == {guid: keys if len(keys) <= 32 else {*sorted(keys)[:32], "..."}
                              for guid, keys in theirs.items()}
    assert view.labels("infiniband_fabric_pkeys_info").get("problem") is None
    assert view.value("pkeys_mismatched_ports") == view.value("pkeys_unknown_ports") == 0
    held = [int(key, 16) for keys in theirs.values() for key in keys]
    for key in {key & 0x7fff for key in held}:
        full = held.count(key | 0x8000)
        assert view.value("partition_full_members", pkey=f"{key:#06x}") == full
        assert view.value("partition_members", pkey=f"{key:#06x}") == full + held.count(key)


def test_with_allow_both_pkeys_the_last_rule_wins_too(simulate, folder):
    fabric = simulate(fat_tree(1, 1, 8), sm=False)
    file, port = folder / "both.conf", f"{fabric.nodes['node003'].guid + 1:#x}"
    file.write_text(f"{DEFAULT}0x30 : {port}=full, {port}=limited ; 0x31 : {port}=both, ALL ;\n"
                    f"0x32 : {port}=both ; 0x33 : ALL, {port}=full ;\n")
    fabric.start_sm("node002", "--allow_both_pkeys", "-P", file)
    table = fabric.run(US, "smpquery", "-D", "pkeys", "0,1,3").stdout
    assert set(re.findall(r"0x\w{4}", table)) == {
        "0x0000", "0x0030", "0x0031", "0x0032", "0x8032", "0x8033", "0xffff"}
    view = View(fabric.run(US, PROGRAM, "dump", "--collector.fabric", ON,
                           f"--partitions.file={file}").stdout)
    assert our_keys(view)[int(port, 16)] == {"0x0030", "0x0031", "0x8032", "0x8033", "0xffff"}
    assert view.value("pkeys_mismatched_ports") == view.value("pkeys_unknown_ports") == 0


def test_groups_equal_saquery_s(subnet):
    subnet.program(DEFAULT + "0x10 : ALL ; 0x20 : ALL ; plain=0x30 : ALL ;")
    view = subnet.dump()
    listed = subnet.simulator.run(US, "saquery", "-g").stdout
    # ibsim cuts the list after three records.
    theirs = re.findall(r"MGID\.+ff12:401b:(\w+)::ffff:ffff.*?Mtu\.+(\w+).*?Rate\.+(\w+)", listed,
                        re.S)
    assert len(theirs) == len(view.find(f"infiniband_fabric_{GROUP_RATE}")) == 3
    for key, mtu, rate in theirs:
        pkey = f"{int(key, 16) & 0x7fff:#06x}"
        assert view.value("ipoib_group_mtu_bytes", pkey=pkey) == {"0x84": 2048, "0x85": 4096}[mtu]
        assert view.value(GROUP_RATE, pkey=pkey) * 8e-9 == {"0x83": 10, "0x87": 40,
                                                            "0x90": 100}[rate]
    assert view.find("infiniband_fabric_ipoib_group_unknown") == []


def test_the_default_group_s_rate_is_only_a_note(subnet):
    subnet.program(DEFAULT)
    (note,) = (alert for alert in subnet.check() if "IPoIB" in alert["labels"]["alertname"])
    assert note["labels"]["severity"] == "info"
    assert note["annotations"]["summary"].endswith(
        "runs at 10 Gb/s, though its slowest port has 40 Gb/s; to raise the group, set rate=7 in "
        "the line for 0x7fff in the subnet manager's partition file")
    subnet.ibwatch("check", ON)


def test_a_port_or_a_crowd_that_cannot_join_gets_the_line_to_change(subnet):
    subnet.program(DEFAULT + "storage=0x10, ipoib, rate=16 : {node001}, {node003}, {old2} ;\n"
                   "jumbo=0x20, ipoib, mtu=5, rate=7 : ALL ;")
    flag = f"--partitions.file={subnet.file}"
    expected = [
        "warning IPoIBGroupMismatch: old mlx4_0 port 2 cannot join the IPoIB broadcast group of "
        "partition 0x0010 (storage): the group needs 100 Gb/s, but the port has 40 Gb/s; to lower "
        f"the group, set rate=7 in line 2 of {subnet.file}",
        "warning IPoIBGroupMismatch: the IPoIB broadcast group of partition 0x0020 in subnet "
        f"{subnet.id} shuts out 18 ports, such as node001 mlx5_0 port 1: the group needs MTU 4096, "
        f"but the weakest port has 2048; to lower the group, set mtu=4 in line 3 of {subnet.file}"]
    assert warnings(subnet.check(flag)) == expected
    assert sorted(alert for shard in range(3) for alert in warnings(
        subnet.check(flag, f"--fabric.shard={shard}/3"))) == expected


def test_a_degraded_link_that_cannot_join_has_one_alert(subnet, folder):
    subnet.program(DEFAULT + "0x10 : {node001}, {old} ;")
    declared = folder / "topology"
    declared.write_text(subnet.ibwatch("topology").stdout.replace("4xQDR", "4xHDR"))
    flag = f"--fabric.topology={declared}"
    assert {alert.partition(":")[0] for alert in warnings(subnet.check(flag))} == {
        "warning LinkDegraded"}
    assert subnet.dump(flag).where("port_ipoib_group_covered") == {("old", 1)}


def test_the_file_is_followed_and_a_bad_one_refused(subnet, watch, folder):
    subnet.program(DEFAULT + "red=0x30 : {node003}=full, {node004} ;")
    good, file = subnet.file.read_text(), folder / "declared"
    file.write_text(good)
    daemon = watch(subnet.simulator, ON, "--alerts.hold=0s", f"--partitions.file={file}")
    daemon.scrape_until(lambda metrics: metrics.get("infiniband_fabric_pkeys_unknown_ports") == 0,
                        "the first reading, after which the next is half an hour away")
    file.write_text(good.replace("=0x30", "=0x30, defmember=full") +
                    "blue=0x31 : {node004} ;".format(**subnet.guids))
    one = ("warning PartitionMismatch: node004 mlx5_0 port 1 has P_Keys that are not as declared: "
           "0x0030 (red) is limited instead of full; 0x0031 (blue) is missing")
    daemon.expect_alerts(one)

    file.write_text(DEFAULT + "red=0x30 : node003 ;")
    cause = f"{file}:2: expected a port's GUID"
    daemon.wait_for_log(cause)
    assert not daemon.reload() and daemon.log.count(cause) == 2
    for command in ["config", "--check"], ["serve", ON, "--collector.fabric"]:
        done = run(PROGRAM, *command, f"--partitions.file={file}", check=False)
        assert done.returncode == 2 and cause in done.stderr
    daemon.expect_alerts(one)

    file.write_text(good + "all=0x31 : ALL ;")
    wait_until(lambda: (
        f"warning PartitionMismatch: 18 ports in subnet {subnet.id} have P_Keys that are not as "
        "declared: 0x0031 (all) is missing at 18 ports, such as node001 mlx5_0 port 1"
    ) in warnings(daemon.alerts()), "the subnet's alert")
    assert len(warnings(daemon.alerts())) == 2  # an alert that fired is not called resolved
    subnet.ibwatch("silence", "node002", "--for=1h", "--alert=PartitionMismatch",
                   f"--path.state={folder}/state")
    wait_until(lambda: [alert["labels"]["reason"] for alert in daemon.alerts()
                        if "silencedBy" in alert] == ["subnet"], "the silence")
    file.write_text(good)
    daemon.expect_alerts()


def test_remembered_keys_outlast_a_restart_until_they_are_accepted(subnet, watch, folder):
    def changed(node):
        return (f"warning PartitionMismatch: {node} mlx5_0 port 1 has P_Keys that are not as "
                "remembered: 0x0030 is missing")

    state = f"--path.state={folder}/state"
    subnet.program(DEFAULT + "0x30 : {node003}, {node004}, {node005} ;")
    daemon = watch(subnet.simulator, *FAST)
    wait_until((folder / "state/partitions.json").exists, "the state file")
    assert daemon.stop() == 0
    subnet.program(DEFAULT + "0x30 : {node005} ;")
    subnet.ibwatch("silence", "node004", "--for=1h", state)
    daemon = watch(subnet.simulator, *FAST)
    silenced = wait_until(lambda: [alert for alert in daemon.alerts() if "silencedBy" in alert],
                          "the silenced alert")
    assert [alert["labels"]["node"] for alert in silenced] == ["node004 mlx5_0"]
    subnet.ibwatch("accept", "--dry-run", state)
    assert "P_Keys" not in subnet.ibwatch("accept", "leaf01", state).stdout
    assert "P_Keys are taken as normal: 1" in subnet.ibwatch("accept", "node004", state).stdout
    wait_until(lambda: "silencedBy" not in str(daemon.alerts()), "the acceptance")
    daemon.expect_alerts(changed("node003"))


def test_a_port_that_is_down_keeps_its_alert(subnet, watch, folder):
    subnet.program(DEFAULT)
    (folder / "declared").write_text(DEFAULT + "0x30 : {node016} ;".format(**subnet.guids))
    daemon = watch(subnet.simulator, *FAST, f"--partitions.file={folder}/declared",
                   "--alerts.disable=LinkDown,LinkFlapping")
    alert = ("warning PartitionMismatch: node016 mlx5_0 port 1 has P_Keys that are not as "
             "declared: 0x0030 is missing")
    daemon.expect_alerts(alert)
    subnet.simulator.console('Unlink "node016"[1]')
    try:
        daemon.scrape_until(lambda metrics: metrics.find("infiniband_fabric_port_pkeys_unknown"),
                            "the port to be unknown")
        daemon.next_sweep()
        daemon.expect_alerts(alert)
    finally:
        subnet.simulator.console('ReLink "node016"[1]')
    subnet.program((folder / "declared").read_text())
    daemon.expect_alerts()


def test_a_state_file_of_version_1(subnet, folder):
    subnet.program(DEFAULT)
    shutil.copytree(ROOT / "tests/fixtures/state-1-partitions", folder / "state")
    assert warnings(subnet.check(f"--path.state={folder}/state")) == [
        "warning PartitionMismatch: node001 mlx5_0 port 1 has P_Keys that are not as remembered: "
        "0x0010 is missing"]


@pytest.mark.release_only
def test_an_odd_sa_costs_at_most_the_groups(subnet, folder):
    subnet.program(DEFAULT + "0x10 : {node001} ;")
    env = subnet.simulator.env(US)
    env.update(ODD_SA=str(folder / "order"),
               LD_PRELOAD=f"{preload(folder, 'odd_sa')} {env['LD_PRELOAD']}")
    for order, groups in ("long", 2), ("cut", 0), ("other", 0), ("lost", 0):
        (folder / "order").write_text(order)
        view = View(run(PROGRAM, "dump", "--collector.fabric", ON, env=env).stdout)
        assert len(view.find(f"infiniband_fabric_{GROUP_RATE}")) == groups, order
        assert len(view.find("infiniband_fabric_ipoib_group_unknown")) == 2 - groups
        assert view.value("partition_members", pkey="0x7fff") == 18
        assert {sample.value for sample in view.find("ibwatch_collector_success")} == {1}
