"""What the phy collector reads, and that it burdens no node, on ibsim with the responder."""

import json
from collections import Counter

import pytest

import sample_phy_parts as parts
from fabric_view import US, View
from golden import GOLDEN
from phy_view import FAST, inventory, until, wait_for_rounds
from rig import PROGRAM, Daemon
from sample_fabric import fat_tree
from sample_phy import Hardware

# As mstlink, mstreg and vendstat read the same scene.
TOOLS = json.loads((GOLDEN / "phy.json").read_text())
TYPES = {"Passive copper cable": "passive_copper", "Optical Module (separated)": "transceiver",
         "Active cable (active copper / optics)": "active_cable"}
UNITS = {"celsius": ("temperature_celsius", 1), "volts": ("voltage_volts", 1),
         "receive_microwatts": ("receive_power_watts", 1e-6),
         "transmit_microwatts": ("transmit_power_watts", 1e-6),
         "bias_milliamps": ("bias_amperes", 1e-3)}
REGISTERS = set("""MSGI MTCAP MTMP MFCR MFSM MFSL FORE MSPS PLIB PMLP PLLP PDDR PPCNT PPHCR
    GENERAL_INFO CABLE_INFO""".split())


def ends_of(listing):
    return {(end["node"].split()[0], end["port"]): end
            for cable in listing["cables"] for end in cable["ends"]}


def nodes_of(listing):
    return {node["node"].split()[0]: node for node in listing["switches"] + listing["adapters"]}


def read_once(fabric, *arguments):
    return json.loads(fabric.run(US, PROGRAM, "inventory", "--json", *arguments).stdout)


def assert_module_equals(ours, theirs, quantities=tuple(UNITS)):
    def near(figures, name):
        # The tools round light to whole microwatts.
        factor = UNITS[name][1]
        return pytest.approx([figure * factor for figure in figures], rel=1e-6,
                             abs=0.51e-6 * ("microwatts" in name))
    assert [ours[name] for name in ("vendor", "part", "serial", "revision", "length_meters")] == [
        theirs[name] for name in ("vendor", "part", "serial", "revision", "meters")]
    if "alarm_limits" not in theirs:
        assert not {"limits", "lanes", "temperature_celsius"} & set(ours)
        return
    for name in quantities:
        own, limits = UNITS[name][0], theirs["alarm_limits"][name]
        assert [ours["limits"][own][key] for key in ("min", "max")] == near(
            (limits["low"], limits["high"]), name)
        if own in ours:
            assert [ours[own]] == near([theirs[name]], name)
        else:
            assert [lane[own] for lane in ours["lanes"]] == near(theirs[name], name)


def assert_end_equals(ours, theirs):
    assert_module_equals(ours["module"], theirs["module"])
    assert ours["module"]["type"] == TYPES[theirs["module"]["kind"]]
    assert ours.get("cable_speeds", []) == theirs["module"]["speeds"]
    assert ours["plugged"] and ours["status"] == {
        "code": theirs["status"], **({"message": theirs["message"]} if theirs["status"] else {})}
    counters = theirs["counters"]
    assert [ours["errors"][f"{name}_total"] for name in (
        "bits", "raw_errors", "effective_errors", "symbol_errors")] == [
        counters["bits"], sum(counters["lane_errors"]), counters["effective_errors"],
        counters["symbol_errors"]]
    assert [item["codewords"] for item in ours["histogram"]["bins"]] == counters["histogram"]
    label = theirs.get("label", {})
    assert ours.get("label") == (f"{label['cage']}/{label['port_in_cage']}"
                                 if label.get("port_in_cage") else None)


def assert_node_equals(ours, theirs):
    assert ours["firmware"] == "{}.{}.{:04}".format(*theirs["firmware"])
    for name in "psid", "part", "serial", "revision", "product", "uptime_seconds":
        assert ours[name] == theirs[name]
    assert [(sensor["celsius"], sensor["max_celsius"]) for sensor in ours["temperatures"]] == [
        (sensor["celsius"], sensor["limit"]) for sensor in theirs["sensors"].values()]
    if "fans" not in theirs:
        return
    assert {str(fan["fan"]): (fan["speed_rpm"], fan["up"]) for fan in ours["fans"]} == {
        number: (fan["rpm"], not fan["too_slow"]) for number, fan in theirs["fans"].items()}
    assert [(supply["up"], supply.get("watts", 0), supply["part"], supply["serial"])
            for supply in ours["power_supplies"]] == [
        (supply["has_power"], supply["watts"], supply["part"], supply["serial"])
        for supply in theirs["supplies"]]


@pytest.mark.parametrize("numbers", ["local", "InfiniBand"])
def test_the_values_equal_those_of_the_vendors_tools(scene, numbers):
    for name in "leaf01", "spine02":
        scene.hardware.node(name).takes_port_numbers = numbers == "InfiniBand"
    # Without PLIB the lanes of a shared module cannot be told, so only spine02 goes without.
    scene.hardware.node("spine02").faults = [parts.NO_REGISTER.at("PLIB")] * (numbers != "local")
    scene.hardware.write()
    listing = read_once(scene)
    ends, compared = ends_of(listing), 0
    for name, node in TOOLS.items():
        assert_node_equals(nodes_of(listing)[name], node)
        for number, port in node["ports"].items():
            assert ((name, int(number)) in ends) == bool(port["module"])
            if port["module"]:
                assert_end_equals(ends[name, int(number)], port)
                compared += 1
    assert compared == 9
    assert [lane["lane"] for lane in ends["leaf01", 6]["module"]["lanes"]] == [4, 5, 6, 7]
    assert ends["leaf01", 7]["down_reason"] == "an unplugged cable, as the far end reports"


def test_old_devices_give_the_same_modules_by_cable_info(scene):
    scene.hardware.node("leaf01").has_registers = False
    scene.hardware.node("node002").has_general_info = False
    scene.hardware.write()
    ends = ends_of(read_once(scene))
    for name in "leaf01", "node002":
        for number, port in TOOLS[name]["ports"].items():
            if port["module"]:
                # CableInfo cannot reach the page with a CMIS module's lanes.
                assert_module_equals(ends[name, int(number)]["module"], port["module"],
                                     list(UNITS)[:2 if port["module"]["form"] == "OSFP" else 5])
                assert ends[name, int(number)].get("cable_speeds", []) == port["module"]["speeds"]
    assert {request.subject for request in scene.vendor_requests()
            if request.node in ("leaf01", "node002")} == {"GENERAL_INFO", "CABLE_INFO"}


@pytest.mark.parametrize("scope", ["fabric", "host"])
def test_the_series(scene, scope):
    metrics = View(scene.run("node002", PROGRAM, "dump", "--collector.phy", "--phy.per-lane",
                             f"--collector.fabric={scope == 'fabric'}").stdout)
    prefix, at = (("infiniband_fabric_port_", {"node": "node002 mlx5_0"}) if scope == "fabric" else
                  ("infiniband_port_", {"device": "ibsim0"}))
    port = TOOLS["node002"]["ports"]["1"]
    module = port["module"]
    assert metrics.labels(prefix + "module_info", **at)["serial"] == module["serial"]
    for name, value in {
        "module_length_meters": 30, "module_temperature_celsius": module["celsius"],
        "module_voltage_volts": module["volts"], "module_receive_power_watts": 100e-6,
        "module_transmit_power_watts": min(module["transmit_microwatts"]) / 1e6,
        "module_receive_power_min_watts": 91e-6, "module_transmit_power_max_watts": 3162e-6,
        "phy_bits_total": port["counters"]["bits"],
        "phy_effective_errors_total": port["counters"]["effective_errors"],
        "phy_raw_bit_error_ratio": None, "phy_status_info": None,
    }.items():
        assert metrics.get(prefix + name, **at) == value, name
    assert [metrics.get(prefix + "module_lane_receive_power_watts", **at, lane=lane)
            for lane in range(4)] == [1544e-6, 1000e-6, 500e-6, 100e-6]
    assert len(metrics.find("infiniband_port_module_info")) == (scope == "host")
    assert {request.node for request in scene.vendor_requests()} == (
        {"node002"} if scope == "host" else set(scene.nodes))


def test_it_is_off_by_default(scene, watch):
    daemon = watch(scene)
    daemon.next_sweep()
    assert daemon.request("/api/v1/inventory").status == 404
    assert "module" not in daemon.scrape().text and not scene.vendor_requests()


def test_a_healthy_fabric_is_quiet_and_only_read(folder, equip, watch):
    fabric = fat_tree(4, 2, 8)
    fabric.nodes["spine02"].vendor_id = 0x1175
    hardware = Hardware(folder / "hardware", fabric)
    for device in hardware.devices.values():
        device.faults = [parts.late(0.002)]  # so that requests would overlap if they could
    hardware.port("leaf01", 5).fec, hardware.port("leaf01", 5).resend_ratio = 14, 1e-6
    hardware.write()
    simulator = equip(hardware)
    daemon = watch(simulator, *FAST, "--alerts.hold=0s")
    view = until(daemon, lambda view: len(view.find("infiniband_fabric_port_phy_fec_worst_bin")) ==
                 64 - 8, "two readings of every port")
    daemon.expect_alerts()
    assert "(warning)" not in daemon.log
    assert view.port("phy_raw_bit_error_ratio", "leaf01", 5) == pytest.approx(1e-9, rel=0.2)
    assert view.port("phy_fec_worst_bin", "leaf01", 5) <= 4
    assert view.where("node_phy_unsupported") == {("spine02",)}
    assert not view.where("node_phy_unknown")
    assert view.values_of("port", "infiniband_fabric_port_phy_retransmissions_total") == {"5"}
    series = Counter((sample.labels.get("node"), sample.labels.get("port"))
                     for samples in view.samples.values() for sample in samples
                     if "port" in sample.labels)
    assert max(series.values()) == series["leaf01", "5"] == 18

    requests = simulator.vendor_requests()
    assert not [request for request in requests if request.is_write]
    assert {request.subject for request in requests} == REGISTERS - {"CABLE_INFO"}
    assert {request.node for request in requests} == set(fabric.nodes) - {"spine02"}
    assert max(request.in_flight_to_node for request in requests) == 1
    assert 1 < max(request.in_flight for request in requests) <= 16


def test_a_round_is_spread_over_the_interval(equip, watch):
    simulator = equip()
    daemon = watch(simulator, "--collector.phy", "--phy.interval=1500ms")
    wait_for_rounds(daemon, 1)
    times = {(request.node, request.index): request.time
             for request in simulator.vendor_requests() if request.subject == "PPCNT"}
    assert max(times.values()) - min(times.values()) > 0.75


def test_bad_replies_cost_only_their_own_values(folder, equip, watch):
    hardware = Hardware(folder / "hardware", fat_tree(4, 2, 8))
    faults = {
        "node003": [parts.BUSY], "node004": [parts.NO_ATTRIBUTE], "node005": [parts.DROPPED],
        "node006": [parts.short()], "node007": [parts.all_ones()], "node008": [parts.late(1.5)],
        "node009": [parts.random_bytes().at("PDDR"), parts.random_bytes().at("PPCNT")],
        "node010": [parts.NO_REGISTER.at("PPCNT")], "node011": [parts.DROPPED.at("PPHCR")],
        "leaf04": [parts.answers_for(7).at("PDDR", 5), parts.BAD_INDEX.at("PPCNT", 7),
                   parts.all_ones(keep_index=True).at("PDDR", 8, page=3)],
        "spine01": [parts.all_ones().at(name) for name in ("FORE", "MSPS", "MTMP")]}
    for name, node_faults in faults.items():
        hardware.node(name).faults = node_faults
    hardware.write()
    simulator = equip(hardware)
    daemon = watch(simulator, *FAST, "--alerts.hold=0s")
    until(daemon, lambda view: view.port("phy_raw_bit_error_ratio", "node011", 1) is not None)
    wait_for_rounds(daemon, 3)
    view = until(daemon, lambda view: view.where("node_phy_unknown") == {
        (f"node00{number}",) for number in (3, 5, 6, 7, 8)})
    assert view.where("node_phy_unsupported") == {("node004",)}
    everything = daemon.view().where("port_info")
    assert everything - view.where("port_module_info") == {
        *((f"node00{number}", 1) for number in range(3, 10)), ("leaf04", 5), ("leaf04", 8)}
    assert not view.find("infiniband_fabric_node_power_supply_up", node="spine01")
    assert view.port("phy_bits_total", "leaf04", 7) is None
    assert view.port("phy_bits_total", "leaf04", 6) and view.get("ibwatch_collector_success") == 1
    assert "(warning)" not in daemon.log

    asked = Counter((request.node, request.subject) for request in simulator.vendor_requests())
    for node in "node004", "node005", "node008":
        assert asked[node, "GENERAL_INFO"] == 1
    assert asked["node004", "CABLE_INFO"] == 1
    assert asked["node010", "PPCNT"] == asked["node011", "PPHCR"] == 2


def test_values_go_when_they_are_old_but_the_alert_stays(equip, watch):
    simulator = equip()
    hardware = simulator.hardware
    hardware.node("spine01").fans[3].rpm = 0
    hardware.port("spine01", 1).module.celsius = 90
    hardware.write()
    daemon = watch(simulator, *FAST, "--alerts.hold=0s")
    until(daemon, lambda view: view.find("infiniband_fabric_port_phy_finding"))
    hardware.node("spine01").faults = [parts.DROPPED]
    hardware.write("spine01")
    view = until(daemon, lambda view: not view.find("infiniband_fabric_port_module_info",
                                                    node="spine01") and
                 not view.find("infiniband_fabric_node_fan_up", node="spine01"))
    assert view.where("node_phy_unknown") == {("spine01",)}
    assert view.where("port_last_module_info") == {("spine01", 1), ("spine01", 2)}
    daemon.next_sweep()
    assert {alert["labels"]["alertname"] for alert in daemon.alerts()} >= {
        "InfiniBandFanFailed", "InfiniBandModuleHot"}
    assert "has resolved" not in daemon.log


def test_the_parts_that_still_answer_do_not_end_the_alert_on_another(equip, watch):
    simulator = equip()
    spine = simulator.hardware.node("spine01")
    spine.fans[3].rpm, spine.sensors[0].celsius = 0, 104
    simulator.hardware.write()
    daemon = watch(simulator, *FAST, "--alerts.hold=0s")
    firing = ("warning FanFailed: switch spine01 has a fan that is stopped or too slow: fan 3",
              "warning SwitchHot: switch spine01 is at 104 C, near its limit")
    daemon.expect_alerts(*firing)
    spine.faults = [parts.BAD_INDEX.at("MFSM", 3), parts.BAD_INDEX.at("MTMP", 0)]
    simulator.hardware.write()
    view = until(daemon, lambda view: view.value("node_fan_up", node="spine01", fan=3) is None and
                 view.value("node_temperature_celsius", node="spine01", sensor="chip") is None)
    assert view.value("node_fan_up", node="spine01", fan=4) == 1
    assert view.find("infiniband_fabric_node_temperature_celsius", node="spine01")
    daemon.next_sweep()
    daemon.expect_alerts(*firing)
    assert "has resolved" not in daemon.log


def test_shards_read_each_cable_once(folder, equip):
    simulator = equip(Hardware(folder / "hardware", fat_tree(4, 2, 8)))
    views = [View(simulator.run(US, PROGRAM, "dump", "--collector.fabric", "--collector.phy",
                                f"--fabric.shard={shard}/2").stdout) for shard in range(2)]
    for view in views:
        assert view.where("port_module_info") == view.where("port_info") != set()
        assert view.where("node_hardware_info") == view.where("node_info")


def test_a_reload_turns_it_on_and_off(folder, equip, started):
    settings = folder / "ibwatch.conf"
    settings.write_text("")
    daemon = started(Daemon(folder, f"--config.file={settings}", "--host.interval=100ms",
                            env=equip().env(US)))
    for is_on in True, False, True:
        settings.write_text(f"collector = {{ phy = {is_on}; }};")
        assert daemon.reload()
        daemon.scrape_until(lambda metrics: bool(metrics.find("infiniband_port_module_info")) ==
                            is_on, "the module")
    assert inventory(daemon)["adapters"][0]["device"] == "ibsim0"
