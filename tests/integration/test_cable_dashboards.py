"""The panels that need the phy collector, against a real Prometheus."""

import pytest

from dashboard import DASHBOARDS, Page, expect
from phy_view import FAST
from rig import Daemon
from sample_fabric import fat_tree
from sample_phy import Hardware
from sample_phy_parts import DROPPED, optical
from servers import Prometheus

pytestmark = pytest.mark.release_only

DIM, OF_HOST, OF_AGENT = "MT0000FT00901", "MT0000FT00902", "MT0000FT00903"
PRESENT, REMEMBERED = 1, 0


def build_hardware(folder):
    """node001 to node004 are on leaf01, and node005 to node008 on leaf02."""
    hardware = Hardware(folder / "hardware", fat_tree(2, 2, 8))
    for end, serial in (("leaf01", 5), DIM), (("node003", 1), OF_HOST), (("node005", 1), OF_AGENT):
        hardware.replace_cable(*end, optical(serial))
    for port in hardware.port("leaf01", 5), hardware.port("node003"):
        port.effective_ratio, port.status, port.message = 1e-10, 15, "Bad signal integrity"
    hardware.port("leaf01", 5).module.receive_microwatts[2] = 50
    hardware.port("spine01", 1).status = 15
    hardware.port("node003").module.receive_microwatts[0] = 0
    hardware.port("leaf02", 6).module.celsius = 78
    hardware.port("leaf02", 7).raw_ratio, hardware.port("leaf02", 7).worst_bin = 1e-6, 9
    hardware.node("leaf02").sensors[0].celsius = 90
    hardware.node("leaf02").firmware = 27, 2000, 1886
    hardware.node("spine01").fans[3].rpm = 0
    hardware.node("spine02").supplies[1].has_power = False
    hardware.node("node007").has_registers = hardware.node("node007").has_cable_info = False
    hardware.node("node008").faults = [DROPPED]
    hardware.write()
    return hardware


def test_every_query_returns_data_and_the_worst_comes_first(folder, started, equip, watch):
    hardware = build_hardware(folder)
    fabric = equip(hardware)
    # Two agents read the fabric, so a row that counted twice would show.
    first = watch(fabric, *FAST)
    second = watch(fabric, *FAST, f"--path.state={folder}/second", node="node005")
    hosts = {node: started(Daemon(folder, *FAST, f"--path.state={folder}/{node}",
                                  env=fabric.env(node)))
             for node in ("node003", "node004", "node007", "node008")}
    targets = [daemon.address for daemon in (first, second, *hosts.values())]
    prometheus = started(Prometheus(folder, None, static_configs=[
        {"targets": targets, "labels": {"cluster": "alpha"}}]))
    prometheus.wait_for('count(infiniband_port_module_info) == 2 and count(infiniband_devices) == 6'
                        ' and count(infiniband_fabric_port_module_info{node=~"node004.*"}) == 2')
    hardware.write(*hardware.unplug("node004", 1))

    chosen = {"node": fabric.guid("leaf01"), "port": "5", "host": hosts["node003"].address}
    expect(lambda: [f"{uid}: {gap}" for uid in DASHBOARDS
                    for gap in Page(prometheus, uid, **chosen).gaps("phy")], [])

    cables = Page(prometheus, "ibwatch-cables")
    expect(lambda: cables.numbers("The phy collector", "Open findings", "Fans failed",
                                  "Supplies failed"), [2, 3, 1, 1])

    def ranked(title, *labels):
        return [(*row[:-1], pytest.approx(row[-1], rel=0.02))
                for row in sorted(cables.rows(title, *labels), key=lambda row: row[-1])]
    # The module's lower limit is 91 microwatts, or -10.4 dBm.
    light = ranked("Weakest light received", "node", "port", "dbm", "serial")
    assert len(light) == 10 and light[:2] == [("node003 mlx5_0", "1", "-40", OF_HOST, -29.6),
                                              ("leaf01", "5", "-13", DIM, -2.6)]
    assert ranked("Weakest light received, on hosts", "instance", "dbm", "serial") == [
        (chosen["host"], "-40", OF_HOST, -29.6)]
    assert ranked("Hottest modules", "node", "port", "celsius")[0] == ("leaf02", "6", "78", 2)
    assert ranked("Worst raw bit error ratios", "node", "port")[-1] == ("leaf02", "7", 1e-6)
    assert ranked("Worst FEC bins", "node", "port")[-1] == ("leaf02", "7", 9)
    assert ranked("Findings", "node", "finding", "serial") == [
        ("node003 mlx5_0", "fibre", OF_HOST, -40), ("leaf01", "fibre", DIM, -13)]

    heat = ranked("Hottest switches", "node", "sensor", "celsius")
    assert len(heat) == 4 and heat[0] == ("leaf02", "chip", "90", 15)
    assert cables.rows("Switch firmware", "firmware") == [("27.2000.1886", 1), ("27.2012.1010", 3)]
    assert cables.rows("Fans that have failed", "node", "fan", "serial") == [
        ("spine01", "3", hardware.node("spine01").serial, 0)]
    assert cables.rows("Power supplies that have failed", "node", "supply") == [("spine02", "2", 0)]

    assert Page(prometheus, "ibwatch-link", **chosen).rows(
        "Module, far end", "node", "serial", "meters") == [("spine01", DIM, "30", PRESENT)]

    def module_of(daemon):
        return Page(prometheus, "ibwatch-hosts", host=daemon.address).rows(
            "Module", "device", "serial", "meters")
    assert module_of(hosts["node003"]) == [("ibsim0", OF_HOST, "30", PRESENT)]
    # An agent that reads the fabric has only the fabric's series for its own port.
    assert module_of(second) == [("ibsim0", OF_AGENT, "30", PRESENT)]
    expect(lambda: [row[2:] for row in module_of(hosts["node004"])], [("2", REMEMBERED)])
