"""A real kernel in QEMU: ib_umad on the adapter of rigs/canned_hca, Soft-RoCE, bonds and PCIe.

One boot plays all the scenes of kernel_guest.sh, and the tests judge what each left behind.
"""

import json
import re
from pathlib import Path

import pytest

import guest
from fabric_view import View
from rig import PROGRAM, warnings
from simulator import ERRORS, TRAFFIC, fields, parse_topology

pytestmark = [
    pytest.mark.release_only,
    pytest.mark.xdist_group("kernel"),
    pytest.mark.skipif(not guest.is_available(), reason="needs Debian's amd64 kernel package"),
]

# Each end of a cable in the canned subnet, with the LID that leads to it.
LIDS = {("node001", 1): 11, ("node002", 1): 12, ("node003", 1): 13,
        ("leaf01", 1): 20, ("leaf01", 2): 20, ("leaf01", 3): 20}


class Scene:
    """The files of a scene that ran to its end, and left the kernel sound."""

    def __init__(self, path):
        self.path = path
        assert self.number("status") == 0, self.text("log")[-4000:]
        assert "Call Trace" not in self.text("kernel.log")

    def text(self, name):
        return (self.path / name).read_text()

    def number(self, name):
        return int(self.text(name))

    def scrape(self, name):
        return View(self.text(name))

    def warnings(self, name):
        return warnings(json.loads(self.text(f"{name}.alerts"))["alerts"])

    def alert_names(self, name):
        """Of the warnings, each after its severity."""
        return [warning.partition(":")[0] for warning in self.warnings(name)]

    def late_transactions(self):
        """The ID of every packet that the subnet was slow to answer."""
        return re.findall(r"late reply to transaction (\w+)", self.text("kernel.log"))

    def perfquery(self, lid, port):
        """Its counters, by the endings of our names for them and in our units."""
        theirs = fields(self.text(f"perfquery-{lid}-{port}"))
        return {f"{ending}_total": int(theirs[name]) * (4 if name.endswith("Data") else 1)
                for name, ending in {**ERRORS, **TRAFFIC}.items()}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    guest.boot(folder, Path(__file__).with_name("kernel_guest.sh"), PROGRAM=PROGRAM,
               ERROR_COUNTERS=" ".join(ERRORS))
    return lambda name: Scene(folder / "out" / name)


def ports_with_counters(view):
    return {place for place in LIDS if view.port("symbol_errors_total", *place) is not None}


def assert_all_is_well(out, name):
    view = out.scrape(name)
    assert out.warnings(name) == []
    assert view.findings() == {}
    assert ports_with_counters(view) == set(LIDS)
    assert view.value("master_sms") == view.get("infiniband_sm_up") == 1
    assert view.get("ibwatch_collector_available", collector="pma") == 1
    assert {sample.value for sample in view.find("ibwatch_collector_success")} == {1}


def assert_own_counters_equal_perfquery(out, name):
    metrics, theirs = out.scrape(name), out.perfquery(LIDS["node001", 1], 1)
    assert {ending: metrics.get(f"infiniband_port_{ending}") for ending in theirs} == theirs
    assert theirs["receive_errors_total"] == 300
    assert metrics.get("ibwatch_collector_available", collector="pma") == 1


def test_a_healthy_subnet_is_quiet(scene):
    out = scene("sweep")
    assert_all_is_well(out, "healthy")
    assert out.text("healthy.log") == ""


def test_the_topology_equals_ibnetdiscover(scene):
    out = scene("sweep")
    nodes, ends = parse_topology(out.text("their-topology"))
    assert parse_topology(out.text("our-topology")) == (nodes, ends)
    assert (len(nodes), len(ends)) == (4, len(LIDS))


def test_the_links_equal_iblinkinfo(scene):
    out = scene("sweep")
    view = out.scrape("healthy")
    end = r'(0x\w+) +(?:".*" +)?(\d+) +(\d+)\[ *\]'
    links = re.findall(rf"^{end} ==\( *(\d+)X +(\S+) Gbps Active/ *LinkUp\)==> +{end}",
                       out.text("their-links"), re.M)
    assert len(links) == len(view.find("infiniband_fabric_port_info")) == len(LIDS)
    for guid, lid, port, lanes, lane_gbps, peer_guid, _, peer_port in links:
        place = {"guid": guid, "port": port}
        assert view.value("port_info", **place, lid=lid, speed={"53.125": "HDR"}[lane_gbps],
                          peer_guid=peer_guid, peer_port=peer_port) == 1
        assert view.value("port_lanes", **place) == int(lanes)
        assert view.value("port_state", **place) == 4
        assert view.value("port_physical_state", **place) == 5
    assert view.get("infiniband_port_info", peer_node="leaf01", peer_port=1) == 1


def test_the_counters_equal_perfquery(scene):
    out = scene("sweep")
    view = out.scrape("healthy")
    for (node, port), lid in LIDS.items():
        theirs = out.perfquery(lid, port)
        assert {ending: view.port(ending, node, port) for ending in theirs} == theirs
    planted = out.perfquery(LIDS["leaf01", 3], 3)
    assert 0 not in planted.values() and len(set(planted.values())) == len(planted)
    assert_own_counters_equal_perfquery(out, "healthy")


def test_the_subnet_manager_equals_sminfo(scene):
    out = scene("sweep")
    view = out.scrape("healthy")
    line = r"sm lid (\d+) sm guid (\w+), activity count (\d+) priority (\d+) state (\d+)"
    before, after = ([int(word, 0) for word in re.search(line, out.text(name)).groups()]
                     for name in ("sminfo-before", "sminfo-after"))
    lid, guid, activity_before, priority, state = before
    for prefix, guid_label in ("infiniband_sm", "guid"), ("infiniband_fabric_sm", "port_guid"):
        assert view.get(f"{prefix}_info", lid=lid, **{guid_label: f"{guid:#018x}"}) == 1
        assert view.get(f"{prefix}_priority") == priority
        assert view.get(f"{prefix}_state") == state
        assert activity_before < view.get(f"{prefix}_activity_total") < after[2]


def test_the_classes_of_the_sa_and_of_ping_are_registered_only_when_used(scene):
    out = scene("rare_classes")
    host, partitions, ping = (
        {int(word, 16) for word in re.findall(r"class (\w+)", out.text(f"{name}.agents"))}
        for name in ("host", "partitions", "ping"))
    assert host == {0x01, 0x04, 0x0a, 0x81}
    assert (partitions - host, ping - host) == ({0x03}, {0x32})


def test_partitions_and_the_sa_s_groups_are_read(scene):
    out = scene("rare_classes")
    view = out.scrape("partitions")
    theirs = set(re.findall(r"0x\w{4}", out.text("their-keys"))) - {"0x0000"}
    assert [set(port.labels["pkeys"].split(","))
            for port in view.find("infiniband_fabric_port_pkeys_info")] == [theirs] * 3
    assert view.value("ipoib_group_rate_bytes_per_second", pkey="0x7fff") == 200e9 / 8
    assert view.value("ipoib_group_mtu_bytes", pkey="0x7fff") == 2048
    assert len(view.find("infiniband_fabric_ipoib_group_info")) == 1
    assert view.find("infiniband_fabric_ipoib_group_unknown") == []


def test_a_counter_in_sysfs_costs_the_driver_one_request(scene):
    out = scene("sweep")
    assert out.number("port_rcv_errors") == 300
    assert guest.driver_calls(out.path / "requests-before", out.path / "requests-after") == {
        "process_mad": 1}


@pytest.mark.parametrize("name, expected", [
    ("steady", {"process_mad": 3, "query_port": 2, "get_hw_stats": 1}),
    ("denied", {"process_mad": 21, "query_port": 2, "get_hw_stats": 1})])
def test_a_scrape_costs_the_driver_few_calls(scene, name, expected):
    path = scene("few_calls").path
    assert guest.driver_calls(path / f"{name}.before", path / f"{name}.after") == expected


@pytest.mark.parametrize("name", ["steady", "ignored", "answered", "denied"])
def test_values_equal_the_files_whether_or_not_the_pma_answers(scene, name):
    out = scene("few_calls")
    metrics = out.scrape(name)
    files = {file: int(value, 0)
             for file, value in re.findall(r"/(\w+):(\w+)", out.text(f"{name}.files"))}
    assert metrics.get("infiniband_port_receive_bytes_total") == files["port_rcv_data"] * 4
    assert metrics.get("infiniband_port_info", lid=files["lid"]) == 1
    for ending, file in {"receive_errors_total": "port_rcv_errors", "state": "state",
                         "multicast_transmit_packets_total": "multicast_xmit_packets",
                         "link_downed_total": "link_downed", "physical_state": "phys_state",
                         "sm_lid": "sm_lid"}.items():
        assert metrics.get(f"infiniband_port_{ending}") == files[file], ending
    assert metrics.get("ibwatch_collector_success", collector="pma") == (name != "ignored")


def test_the_default_pkey_is_found_at_another_index(scene):
    out = scene("moved_pkey")
    assert_all_is_well(out, "moved")
    assert out.number("violations") == 0 < out.number("violations-with-perfquery")


def test_a_virtual_function_gives_its_counters_and_no_alert(scene):
    out = scene("virtual_function")
    assert_own_counters_equal_perfquery(out, "host")
    assert out.warnings("host") == []
    assert out.scrape("host").get("infiniband_sm_up") is None
    (message,) = out.text("host.log").splitlines()
    assert "virtual functions" in message


def test_a_virtual_function_says_that_it_cannot_sweep(scene):
    out = scene("virtual_function")
    (warning,) = out.warnings("fabric")
    assert warning.startswith("warning CollectorFailing") and "fabric" in warning
    assert out.scrape("fabric").find("infiniband_fabric_port_info") == []


def test_an_adapter_that_goes_is_missed_and_its_subnet_unknown(scene):
    out = scene("removal")
    assert_all_is_well(out, "before")
    view = out.scrape("gone")
    assert view.get("infiniband_devices") == view.value("collected") == 0
    assert ports_with_counters(view) == set()
    assert out.alert_names("gone") == ["critical AdapterMissing", "warning CollectorFailing"]


def test_an_adapter_that_returns_is_used_again(scene):
    out = scene("removal")
    assert_all_is_well(out, "back")
    assert out.scrape("back").port("transmit_wait_ticks_total", "node003", 1) == (
        out.perfquery(LIDS["node003", 1], 1)["transmit_wait_ticks_total"]) == 77


def test_a_late_manager_is_still_the_master(scene):
    out = scene("late_manager")
    assert "SMINFO_MASTER" in out.text("sminfo-late")
    assert_all_is_well(out, "patient")
    assert out.late_transactions()


def test_a_manager_that_is_later_than_the_timeout_is_missed(scene):
    assert set(scene("impatience").alert_names("impatient")) == {"critical NoMasterSM"}


def test_all_attempts_at_a_request_have_one_transaction_id(scene):
    out = scene("hung_manager")
    assert out.scrape("hung").get("infiniband_sm_up") == 0
    attempts = out.late_transactions()
    assert len(attempts) > 1 and len(set(attempts)) == 1


@pytest.mark.parametrize("delay", ["300ms", "600ms"])
@pytest.mark.parametrize("agent", ["sma", "pma"])
def test_a_late_agent_is_not_unresponsive(scene, agent, delay):
    out = scene(f"late_{agent}")
    assert_all_is_well(out, f"after-{delay}")
    assert out.late_transactions()


def test_a_limited_member_has_one_warning_that_names_the_cause(scene):
    assert scene("limited_member").alert_names("limited") == ["warning LimitedMember"]


def test_a_limited_member_stops_causing_violations(scene):
    out = scene("limited_member")
    assert out.number("violations-late") == out.number("violations-early")


def test_full_membership_ends_the_alert_and_brings_the_counters_back(scene):
    out = scene("limited_member")
    assert ports_with_counters(out.scrape("limited")) < set(LIDS)
    assert ports_with_counters(out.scrape("full")) == set(LIDS)
    assert out.warnings("limited") != [] and out.warnings("full") == []


def test_soft_roce(scene):
    out = scene("soft_roce")
    scrapes = {name: out.scrape(name)
               for name in ("empty", "healthy", "traffic", "failed", "replaced")}
    assert scrapes["empty"].get("infiniband_devices") == 0
    assert scrapes["healthy"].get("infiniband_devices") == 2
    assert scrapes["healthy"].get("infiniband_port_info", device="rxe0", link_layer="Ethernet",
                                  netdev="bond0") == 1
    sent = {name: scrape.get("infiniband_port_hw_sent_pkts_total", device="rxe0")
            for name, scrape in scrapes.items()}
    assert sent["healthy"] == 0
    assert 100 < out.number("sent-before") <= sent["traffic"] <= out.number("sent-after")
    assert sent["replaced"] == 0
    assert scrapes["replaced"].labels("infiniband_port_info", device="rxe0")["netdev"] == "bond1"
    for scrape in scrapes.values():
        assert {sample.value for sample in scrape.find("ibwatch_collector_success")} == {1}
        assert scrape.get("ibwatch_mad_sent_total") == 0
    assert "warning" not in out.text("daemon.log")


def test_bonds(scene):
    healthy, failed = map(scene("soft_roce").scrape, ("healthy", "failed"))
    for bond, member in ("bond0", "leg0"), ("bond1", "leg2"):
        assert healthy.get("infiniband_bond_members_up", bond=bond) == 2
        assert failed.get("infiniband_bond_members", bond=bond) == 2
        assert failed.get("infiniband_bond_members_up", bond=bond) == 1
        assert failed.get("infiniband_bond_member_up", member=member) == 0
        assert failed.get("infiniband_bond_member_link_failures_total", member=member) == (
            healthy.get("infiniband_bond_member_link_failures_total", member=member) + 1)
    assert failed.labels("infiniband_bond_info", bond="bond0")["active_member"] == "leg1"
    assert failed.get("infiniband_bond_member_aggregator_id", member="leg3") == (
        failed.get("infiniband_bond_aggregator_id", bond="bond1")) > 0


def test_an_address_that_was_left_on_a_member(scene):
    out = scene("careless_bond")
    assert "198.51.100.1/24" in out.text("addresses")
    assert out.alert_names("address") == ["warning BondDegraded"]
    assert out.warnings("address")[0].endswith("has an IP address left on its member member1")
    assert out.warnings("healthy") == []


def test_a_bond_without_miimon_does_not_notice_its_dead_member(scene):
    out = scene("careless_bond")
    assert "Currently Active Slave: member0" in out.text("their-view")
    assert "MII Status: down" not in out.text("their-view")
    assert out.alert_names("stuck") == ["critical BondDown"]
    assert "bond9 cannot fail over from its dead member member0" in out.warnings("stuck")[0]


def test_pcie_and_ethtool(scene):
    out = scene("soft_roce")
    metrics = out.scrape("traffic")
    assert metrics.get("infiniband_device_info", device="rxe_pci", driver="e1000e") == 1
    assert metrics.get("infiniband_pcie_lanes") == 1
    assert metrics.get("infiniband_pcie_expected_lanes") == 1
    assert metrics.get("infiniband_pcie_bandwidth_bytes_per_second") == 250e6
    assert metrics.get("infiniband_pcie_correctable_errors_total") == 0

    def theirs(file, label):
        return re.search(rf"^\s*{label}:\s*(\w+?)(Mb/s)?$", out.text(file), re.M)[1]

    def ours(name):
        return metrics.get(f"infiniband_ethernet_{name}", netdev="eth0")

    assert ours("speed_bytes_per_second") == int(theirs("ethtool-link", "Speed")) * 125000
    assert ours("receive_pause_enabled") == (theirs("ethtool-pause", "RX") == "on")
    assert ours("crc_errors_total") == int(theirs("ethtool-statistics", "rx_crc_errors"))
    assert ours("receive_pause_frames_total") == int(
        theirs("ethtool-statistics", "rx_flow_control_xoff"))


def test_a_container_with_a_network_namespace_of_its_own(scene):
    out = scene("soft_roce")
    assert out.scrape("container").get("infiniband_devices") == 2
    (message,) = out.text("container.log").splitlines()
    assert "network namespace" in message


def test_denied_access_to_umad(scene):
    out = scene("soft_roce")
    denied = out.scrape("denied")
    for collector in "pma", "sm":
        assert denied.get("ibwatch_collector_available", collector=collector) == 0
        assert denied.get("ibwatch_collector_success", collector=collector) == 1
    (message,) = out.text("denied.log").splitlines()
    assert "no access to /dev/infiniband/umad*" in message and "udev rule" in message
