"""A real kernel in QEMU, with ibwatch as an ordinary user. One boot serves all the checks."""

import re
from pathlib import Path

import pytest

import guest
from rig import PROGRAM, Metrics

pytestmark = [
    pytest.mark.release_only,
    pytest.mark.skipif(not guest.is_available(), reason="needs Debian's amd64 kernel package"),
]


def check_soft_roce(out, scrapes):
    assert scrapes["empty"].get("infiniband_devices") == 0
    assert scrapes["healthy"].get("infiniband_devices") == 2
    assert scrapes["healthy"].get("infiniband_port_info", device="rxe0", link_layer="Ethernet",
                                  netdev="bond0") == 1
    sent = {name: scrape.get("infiniband_port_hw_sent_pkts_total", device="rxe0")
            for name, scrape in scrapes.items()}
    assert sent["healthy"] == 0
    assert 100 < int((out / "sent-before").read_text()) <= sent["traffic"] <= int(
        (out / "sent-after").read_text())
    assert sent["replaced"] == 0
    assert scrapes["replaced"].labels("infiniband_port_info", device="rxe0")["netdev"] == "bond1"


def check_bonds(healthy, failed):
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


def check_pcie_and_ethtool(out, metrics):
    assert metrics.get("infiniband_device_info", device="rxe_pci", driver="e1000e") == 1
    assert metrics.get("infiniband_pcie_lanes") == 1
    assert metrics.get("infiniband_pcie_expected_lanes") == 1
    assert metrics.get("infiniband_pcie_bandwidth_bytes_per_second") == 250e6
    assert metrics.get("infiniband_pcie_correctable_errors_total") == 0

    def theirs(file, label):
        return re.search(rf"^\s*{label}:\s*(\w+?)(Mb/s)?$", (out / file).read_text(), re.M)[1]

    def ours(name):
        return metrics.get(f"infiniband_ethernet_{name}", netdev="eth0")

    assert ours("speed_bytes_per_second") == int(theirs("ethtool-link", "Speed")) * 125000
    assert ours("receive_pause_enabled") == (theirs("ethtool-pause", "RX") == "on")
    assert ours("crc_errors_total") == int(theirs("ethtool-statistics", "rx_crc_errors"))
    assert ours("receive_pause_frames_total") == int(
        theirs("ethtool-statistics", "rx_flow_control_xoff"))


def test_a_real_kernel(folder):
    out = guest.boot(folder, Path(__file__).with_name("kernel_guest.sh"), PROGRAM=PROGRAM)
    scrapes = {name: Metrics((out / name).read_text())
               for name in ("empty", "healthy", "traffic", "failed", "replaced")}
    check_soft_roce(out, scrapes)
    check_bonds(scrapes["healthy"], scrapes["failed"])
    check_pcie_and_ethtool(out, scrapes["traffic"])
    for scrape in scrapes.values():
        assert {sample.value for sample in scrape.find("ibwatch_collector_success")} == {1}
        assert scrape.get("ibwatch_mad_sent_total") == 0
    assert "warning" not in (out / "daemon.log").read_text()

    assert Metrics((out / "container").read_text()).get("infiniband_devices") == 2
    (message,) = (out / "container.log").read_text().splitlines()
    assert "network namespace" in message

    denied = Metrics((out / "denied").read_text())
    for collector in "pma", "sm":
        assert denied.get("ibwatch_collector_available", collector=collector) == 0
        assert denied.get("ibwatch_collector_success", collector=collector) == 1
    (message,) = (out / "denied.log").read_text().splitlines()
    assert "no access to /dev/infiniband/umad*" in message and "udev rule" in message
