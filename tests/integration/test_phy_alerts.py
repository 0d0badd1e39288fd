"""Each fault of a cable gives one alert that says where to go, on ibsim with the responder."""

import json
import shutil

import pytest

import sample_phy_parts as parts
from fabric_view import US
from phy_view import FAST, inventory, until, wait_for_rounds
from rig import PROGRAM, ROOT, Daemon, wait_until, warnings
from sample_fabric import connect, fat_tree
from sample_phy import Hardware

FIBRE = "loses light in its fibre, although the far end sends well"
MARGIN = "is losing its FEC margin"


def uplink(leaf, port):
    """In fat_tree(4, 2, 8)."""
    return (f"leaf0{leaf} port {port} to spine0{(port - 5) % 2 + 1} "
            f"port {2 * (leaf - 1) + (port - 5) // 2 + 1}")


def about(daemon, name):
    """The annotations of the one alert of that rule."""
    def find():
        return [alert["annotations"] for alert in daemon.alerts()
                if alert["labels"]["alertname"] == "InfiniBand" + name]
    (annotations,) = wait_until(find, name)
    return annotations


def expect_starts(daemon, *starts):
    """Waits until just these fire. Each is the start of an alert's words."""
    def cut():
        return sorted(next((start for start in starts if words.startswith(start)), words)
                      for words in warnings(daemon.alerts()))
    try:
        wait_until(lambda: cut() == sorted(starts), "the alerts")
    except AssertionError:
        assert cut() == sorted(starts)
        raise


@pytest.fixture
def simulator(folder, equip):
    return equip(Hardware(folder / "hardware", fat_tree(4, 2, 8)))


@pytest.fixture
def learned(watch):
    """A daemon that knows what is normal for each cable."""
    def start(simulator, *flags):
        daemon = watch(simulator, *FAST, "--alerts.hold=0s", *flags)
        until(daemon, lambda view: len(view.find("infiniband_fabric_port_phy_fec_worst_bin")) ==
              len(view.find("infiniband_fabric_port_module_info")) > 0)
        wait_for_rounds(daemon, 1)
        return daemon
    return start


def test_many_faults_at_once_give_one_alert_each(simulator, learned):
    hardware = simulator.hardware
    for port in 5, 6, 7, 8:
        for leaf in "leaf01", "leaf02":
            for end in (leaf, port), hardware.peer(leaf, port):
                module = hardware.port(*end).module
                module.receive_microwatts, module.transmit_microwatts = [1000] * 4, [1000] * 4
    hardware.write()
    daemon = learned(simulator)

    def far(leaf, port):
        return hardware.port(*hardware.peer(leaf, port))
    # Dirt dims a lane and costs the margin too. A weak laser shows at both ends.
    far("leaf01", 5).module.receive_microwatts[2], far("leaf01", 5).raw_ratio = 50, 1e-4
    hardware.port("leaf01", 6).module.receive_microwatts[0] = 50
    far("leaf01", 6).module.transmit_microwatts[0] = 100
    hardware.port("leaf01", 7).module.receive_microwatts[1] = 500
    hardware.port("leaf01", 8).module.receive_microwatts[1] = 520  # not quite 3 dB
    hardware.port("leaf02", 5).module.bias_milliamps[3] = 16
    hardware.port("leaf02", 6).module.celsius = far("leaf02", 6).module.celsius = 81
    hardware.port("leaf02", 7).module.receive_microwatts[0] = 5000
    hardware.port("leaf03", 5).raw_ratio = far("leaf03", 5).raw_ratio = 1e-4
    hardware.port("leaf03", 6).raw_ratio = 1e-6
    hardware.port("leaf03", 7).raw_ratio = 2e-8  # high, but far from a hundredfold
    hardware.port("leaf03", 8).worst_bin = 13
    hardware.node("leaf04").sensors[0].celsius = 99
    for port in 5, 6, 7, 8:
        hardware.port("leaf04", port).module.celsius = 85
    hardware.node("spine01").fans[3].rpm, hardware.node("spine01").fans[4].rpm = 0, 900
    hardware.node("spine02").supplies[0].is_present = False
    hardware.write(*(name for name in hardware.devices if not name.startswith("node")))
    expect_starts(
        daemon,
        f"warning OpticsFailing: {uplink(1, 5)} {FIBRE}: at spine01 port 1, the light received on "
        "lane 2 is -13.01 dBm, below its limit of -10.41 dBm",
        f"warning OpticsFailing: {uplink(1, 6)} has a failing module: at spine02 port 1, the light "
        "sent on lane 0 is -10 dBm, below its limit of -8.51 dBm",
        f"warning OpticsFailing: {uplink(1, 7)} {FIBRE}: at leaf01 port 7, the light received on "
        "lane 1 is -3.01 dBm, down from its normal of 0 dBm",
        f"warning OpticsFailing: {uplink(2, 5)} has a failing module: at leaf02 port 5, the "
        "laser's bias on lane 3 is 16 mA, above its limit of 15 mA",
        f"warning ModuleHot: {uplink(2, 6)} has a hot module: at leaf02 port 6, the module's "
        "temperature is 81 C, above its limit of 80 C",
        f"warning OpticsFailing: {uplink(2, 7)} has a light level that is out of bounds: at leaf02 "
        "port 7, the light received on lane 0 is 6.99 dBm, above its limit of 6 dBm",
        f"warning LinkMarginal: {uplink(3, 5)} {MARGIN}: at leaf03 port 5, the raw bit error ratio "
        "is 0.0001, above the limit of 2.4e-05",
        f"warning LinkMarginal: {uplink(3, 6)} {MARGIN}: at leaf03 port 6, the raw bit error ratio "
        "is 1e-06, over 100 times its normal of ",
        f"warning LinkMarginal: {uplink(3, 8)} {MARGIN}: at leaf03 port 8, the number of errors in "
        "the worst codeword is 13, and FEC can correct at most 15",
        "warning SwitchHot: switch leaf04 is at 99 C, near its limit",
        "warning FanFailed: switch spine01 has a fan that is stopped or too slow: fan 3, 4",
        "warning PowerSupplyFailed: switch spine02 gets no power from supply 1")
    advice = {alert["labels"].get("reason"): alert["annotations"]["description"]
              for alert in daemon.alerts()}
    assert advice["fibre"].startswith("Clean the fibre")
    assert advice["module"].startswith("Replace the module")


def test_a_normal_outlasts_a_restart_and_ends_with_accept_or_another_cable(
        folder, simulator, learned):
    hardware = simulator.hardware
    daemon = learned(simulator)
    hardware.port("leaf01", 5).module.receive_microwatts[1] = 300
    hardware.port("leaf02", 5).module.receive_microwatts[1] = 300
    hardware.port("leaf03", 5).raw_ratio = 1e-6
    hardware.write("leaf01", "leaf02", "leaf03")
    dim = [f"warning OpticsFailing: {uplink(leaf, 5)} {FIBRE}" for leaf in (1, 2)]
    risen = f"warning LinkMarginal: {uplink(3, 5)} {MARGIN}"
    expect_starts(daemon, *dim, risen)
    daemon.stop()
    daemon = learned(simulator)
    expect_starts(daemon, *dim, risen)
    assert "has resolved" not in daemon.log

    # The new cable is dimmer and noisier than the old one was, which is no fault.
    module = parts.optical("MT0000FT09999")
    module.receive_microwatts = [300] * 4
    hardware.replace_cable("leaf02", 5, module)
    hardware.write("leaf02", "spine01", *hardware.replace_cable("leaf03", 5, module))
    expect_starts(daemon, dim[0])
    simulator.run(US, PROGRAM, "accept", f"--path.state={folder}/state",
                  f"{simulator.nodes['spine01'].guid:#x}:1")
    expect_starts(daemon)


def test_a_pulled_cable_is_read_at_once_and_remembered(simulator, watch):
    flags = "--collector.phy", "--phy.interval=1h", "--alerts.hold=0s"
    daemon = watch(simulator, *flags)
    wait_for_rounds(daemon)
    serial = simulator.hardware.port("leaf02", 3).module.serial
    simulator.hardware.write(*simulator.hardware.unplug("leaf02", 3))
    simulator.console('Unlink "leaf02"[3]')
    for _ in "before a restart", "after it":
        wait_until(lambda: "cause" in about(daemon, "LinkDown"), "the cause")
        wait_for_rounds(daemon)
        daemon.next_sweep()
        annotations = about(daemon, "LinkDown")
        assert annotations["cable"] == f"MCP1650-H002E26, serial {serial}, 2 m"
        assert annotations["cause"] == (
            "At leaf02 port 3: The link went down because of an unplugged cable. The firmware's "
            'verdict is 1024: "Cable is unplugged".')
        (cable,) = inventory(daemon, "?target=leaf02:3")["cables"]
        assert cable["state"] == "down" and cable["ends"][0]["last_module"]["serial"] == serial
        assert cable["ends"][0]["plugged"] is False
        daemon.expect_alerts("warning LinkDown: leaf02 port 3 to node007 mlx5_0 port 1 is down")
        daemon.stop()
        daemon = watch(simulator, *flags)


def test_the_released_form_of_cables_json_opens(folder, simulator, watch):
    (folder / "state").mkdir()
    shutil.copy(ROOT / "tests/fixtures/state-1-cables/cables.json", folder / "state/cables.json")
    # When the file was written, port 5 received three times the light that it does now.
    simulator.hardware.port("leaf01", 6).raw_ratio = 1e-6
    simulator.hardware.write("leaf01")
    daemon = watch(simulator, *FAST, "--alerts.hold=0s")
    expect_starts(daemon, f"warning OpticsFailing: {uplink(1, 5)} {FIBRE}: at leaf01 port 5",
                  f"warning LinkMarginal: {uplink(1, 6)} {MARGIN}")


def test_a_ratio_past_its_limit_does_not_become_normal(simulator, learned):
    simulator.hardware.port("leaf01", 5).raw_ratio = 1e-4
    simulator.hardware.write("leaf01")
    (cable,) = inventory(learned(simulator), "?target=leaf01:5")["cables"]
    assert ["normal_raw_bit_error_ratio" in end["errors"] for end in cable["ends"]] == [False, True]


def test_a_register_that_hangs_or_is_busy_hides_no_other(simulator, watch):
    first, second = map(simulator.hardware.node, ("spine01", "spine02"))
    first.faults, first.fans[3].rpm = [parts.DROPPED.at("MTMP", 1), parts.BUSY.at("FORE")], 900
    second.faults, second.supplies[0].has_power = [parts.BUSY.at("MTMP")], False
    simulator.hardware.node("leaf01").faults = [parts.DROPPED.at("PDDR", 2, page=3)]
    simulator.hardware.write()
    daemon = watch(simulator, *FAST, "--alerts.hold=0s", "--mad.timeout=200ms")
    expect_starts(daemon, "warning FanFailed: switch spine01", "warning PowerSupplyFailed")
    wait_for_rounds(daemon, 3)
    assert sum(request.node == "leaf01" and request.status is None
               for request in simulator.vendor_requests()) == 2


def test_what_cannot_be_read_resolves_nothing_even_after_a_restart(simulator, learned, watch):
    hardware = simulator.hardware
    hardware.port("leaf03", 5).raw_ratio = 1e-4
    hardware.port("leaf04", 5).worst_bin = 13
    hardware.write()
    daemon = learned(simulator)
    hot, dim, stuck = (hardware.port("leaf01", port).module for port in (5, 6, 7))
    hot.celsius, dim.receive_microwatts[0], stuck.receive_microwatts[0] = 90, 50, 50
    hardware.node("spine02").supplies[0].is_present = False
    hardware.write()
    firing = ("warning ModuleHot", f"warning OpticsFailing: {uplink(1, 6)} {FIBRE}",
              f"warning OpticsFailing: {uplink(1, 7)} {FIBRE}", "warning PowerSupplyFailed",
              f"warning LinkMarginal: {uplink(3, 5)}", f"warning LinkMarginal: {uplink(4, 5)}")
    expect_starts(daemon, *firing)
    hot.celsius, dim.receive_microwatts, stuck.part, stuck.serial = 0, [0] * 4, "", ""
    hardware.write()
    wait_for_rounds(daemon, 2)
    daemon.next_sweep()
    assert "has resolved" not in daemon.log
    daemon.stop()

    hot.celsius = 90
    hardware.node("leaf03").faults = [parts.BUSY.at("PDDR", 5, page=0)]
    hardware.node("leaf04").faults = [parts.BUSY.at("PPHCR", 5)]
    hardware.write()
    daemon = watch(simulator, *FAST, "--alerts.hold=0s")
    wait_for_rounds(daemon, 3)
    expect_starts(daemon, *firing)
    assert "has resolved" not in daemon.log


def test_symbol_errors_take_the_place_of_failing_optics_and_keep_their_cause(simulator, learned):
    daemon = learned(simulator)
    simulator.hardware.port("leaf01", 5).module.receive_microwatts[0] = 50
    simulator.hardware.write("leaf01")
    expect_starts(daemon, "warning OpticsFailing")
    simulator.console('PerformanceSet "leaf01"[5] PortCounters.SymbolErrorCounter=5000')
    expect_starts(daemon, f"critical SymbolErrors: {uplink(1, 5)}")
    assert about(daemon, "SymbolErrors")["cause"] == "At leaf01 port 5: The fibre loses light."


def check(simulator, *flags):
    done = simulator.run(US, PROGRAM, "check", "--json", "--collector.phy", *flags, check=False)
    return json.loads(done.stdout)["alerts"]


def test_ethernet_cables_are_named(folder, equip):
    fabric = fat_tree(2, 2, 8)
    connect(fabric.nodes["leaf01"], 1, fabric.nodes["node001"], 1, "4xSDR")
    hardware = Hardware(folder / "hardware", fabric)
    hardware.replace_cable("leaf01", 1, parts.ethernet_copper("SLOW"))
    # One cable joins the two spines and never trains. A good one leads to a host that is off.
    for spine in "spine01", "spine02":
        hardware.port(spine, 7).plug(parts.ethernet_copper("DEAD"))
    hardware.port("spine01", 8).plug(parts.copper("GOOD"))
    hardware.write()
    simulator = equip(hardware)
    assert warnings(check(simulator, "--collector.fabric")) == [
        "warning CableUnsuitable: leaf01 port 1 to node001 mlx5_0 port 1 has a cable that is not "
        "made for InfiniBand",
        "warning CableUnsuitable: spine01 port 7 gets no link, because its cable is not made for "
        "InfiniBand"]
    (alert,) = check(simulator, "--expect.rate=200")
    assert alert["labels"]["alertname"] == "InfiniBandCableUnsuitable"
    assert alert["annotations"]["cable"] == "MCP1600-C003, serial SLOW, 3 m"


def test_a_cable_that_is_too_slow_is_named_in_place_of_a_degraded_link(folder, equip):
    fabric = fat_tree(2, 2, 4)
    (folder / "plan").write_text(str(fabric))
    for port, host in (1, "node003"), (2, "node004"):
        connect(fabric.nodes["leaf02"], port, fabric.nodes[host], 1, "4xEDR")
    hardware = Hardware(folder / "hardware", fabric)
    for end in ("leaf02", 1), ("node003", 1):
        hardware.port(*end).module.speeds = parts.UP_TO_EDR
    hardware.write()
    slow = "mlx5_0 port 1 runs at 4X EDR (100 Gb/s), expected 4X HDR (200 Gb/s)"
    alerts = check(equip(hardware), "--collector.fabric", f"--fabric.topology={folder}/plan")
    assert [alert["annotations"]["cause"] for alert in alerts if "cause" in alert["annotations"]
            ] == ["At leaf02 port 1: The cable allows at most EDR."]
    assert warnings(alerts) == [
        f"warning CableUnsuitable: leaf02 port 1 to node003 {slow}, because its cable allows no "
        "more", f"warning LinkDegraded: leaf02 port 2 to node004 {slow}"]


def test_a_hosts_own_module(folder, started, equip):
    hardware = Hardware(folder / "hardware", fat_tree(2, 2, 4))
    hardware.replace_cable("leaf01", 1, parts.optical("MT0000FT09999"))
    hardware.port(US).module.receive_microwatts[3] = 0
    hardware.write()
    daemon = started(Daemon(folder, *FAST, "--alerts.hold=0s", "--host.interval=100ms",
                            env=equip(hardware).env(US)))
    daemon.expect_alerts(
        "warning OpticsFailing: here ibsim0 port 1 to leaf01 port 1 has a light level that is out "
        "of bounds: the light received on lane 3 is -40 dBm, below its limit of -10.41 dBm")
    hardware.port(US).module.receive_microwatts[3] = 1000
    hardware.write(US)
    daemon.expect_alerts()


def test_a_new_serial_number_starts_the_error_windows_afresh(equip, watch):
    fabric = equip()
    watcher = watch(fabric, *FAST)
    wait_for_rounds(watcher, 2)
    fabric.console(*(f'PerformanceSet "leaf01"[{port}] PortCounters.SymbolErrorCounter=5000'
                     for port in (3, 4)))
    expect_starts(watcher, *(f"critical SymbolErrors: leaf01 port {port}" for port in (3, 4)))
    fabric.hardware.port("leaf01", 3).module.serial = "NEW0001"
    fabric.hardware.write("leaf01")
    expect_starts(watcher, "critical SymbolErrors: leaf01 port 4")
