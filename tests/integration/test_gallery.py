"""Each machine of the gallery is quiet, and each fault in it gives one alert that names the cause.

`check` judges each case, and then promtool judges its scrape with the shipped rules.
"""

import functools
import json
import re
import shutil

import pytest
import yaml

from machines import MACHINES, set_link
from rig import PROGRAM, ROOT, as_in_prometheus, dump, host_flags, run, tool, unplug, warnings
from sample_host import DOWN, write

RULES = ROOT / "alerts/prometheus/alerts.yml"
ALERT_NAMES = set(re.findall(r"alert: (\w+)", RULES.read_text()))
WITH_BRIDGE = {"b200", "b300"}
GPU_SERVERS = {"h100", *WITH_BRIDGE}
INFINIBAND = {*GPU_SERVERS, "cloud_guest", "socket_direct", "omni_path", "back_to_back"}
MELLANOX = set(MACHINES) - {"broadcom", "efa", "omni_path"}
WITH_BOND = {"roce_lag", "back_to_back"}
SANITIZED = {"cloud_guest", "roce_lag", "socket_direct"}  # enough to meet nearly every fault
FAULTS = {}


def fault(machines=MACHINES, baseline=True):
    """The function plants the fault. It returns the pattern of the one alert, or None for no
    alert, and then any flags. With `baseline`, ibwatch has seen the machine healthy before."""
    def register(plant):
        FAULTS[plant.__name__] = set(machines), baseline, plant
        return plant
    return register


def cable_of(m, rail):
    """The ports of all devices that show the rail's cable."""
    showing = [rail.function, *([m.auxiliary.function] if hasattr(m, "auxiliary") else [])]
    planes = [port for function in showing for port in function.glob("infiniband/smi*/ports/*")]
    return [*planes, *(port for function in showing
                       for port in function.glob("infiniband/*/ports/1"))]


def set_state(m, rail, files):
    for port in cable_of(m, rail):
        write(port, files)
    if rail.name in m.interfaces:
        write(m.interfaces[rail.name], {"carrier": 0})


def expecting_all(m):
    return f"--expect.ports={len(m.rails)}", f"--expect.rate={m.gbps}"


@fault(baseline=False)
def as_built(m):
    return None,


@fault()
def as_built_with_expectations(m):
    return None, *expecting_all(m), "--expect.tcp-buffer=200KiB", "--expect.ipoib-mtu=4092"


@fault()
def a_rail_that_was_up_is_down(m):
    set_state(m, m.rails[-1], DOWN)
    return f"critical PortDown: here {m.rails[-1].name} port 1 is down",


@fault(baseline=False)
def an_expected_rail_is_down(m):
    return *a_rail_that_was_up_is_down(m), *expecting_all(m)


@fault(baseline=False)
def every_rail_is_down(m):
    for rail in m.rails:
        set_state(m, rail, DOWN)
    return "warning PortDown: here is not on its network",


@fault(INFINIBAND - {"cloud_guest"}, baseline=False)
def a_port_is_down_with_a_link(m):
    set_state(m, m.rails[0], {"state": "1: DOWN"})
    return f"critical PortNoSubnetManager: here {m.rails[0].name} port 1 is LinkUp .* sminfo",


@fault(INFINIBAND - {"cloud_guest"})
def a_port_that_was_active_is_down_with_a_link(m):
    return a_port_is_down_with_a_link(m)


@fault({"cloud_guest"})
def a_virtual_function_is_down_with_a_link(m):
    set_state(m, m.rails[0], {"state": "1: DOWN"})
    return "critical PortNoSubnetManager: .* is a virtual function .* GUID.* link policy",


@fault(WITH_BRIDGE)
def the_nvswitch_fabric_manager_does_not_run(m):
    for function in m.bridge:
        write(function.port(), {"state": "2: INIT"})
    return "critical PortNoSubnetManager: .*NVSwitch fabric manager", *expecting_all(m)


@fault(WITH_BRIDGE)
def the_bridge_has_left_the_bus(m):
    for function in m.bridge:
        m.remove_card(function)
    return f"critical AdapterMissing: here has no adapter {m.bridge[0].name}\\.", *expecting_all(m)


@fault({"cloud_guest"})
def the_front_end_is_withdrawn(m):
    m.remove_card(m.front_end)
    return None, *expecting_all(m)


@fault({"cloud_guest"})
def the_front_end_is_between_drivers(m):
    unplug(m, m.front_end)
    return None,


@fault(WITH_BRIDGE)
def the_bridge_has_no_link(m):
    for function in m.bridge:
        write(function.port(), DOWN)
    return "critical PortNoSubnetManager: the NVSwitch bridge of here",


@fault({"bluefield"})
def a_virtual_machine_stops(m):
    write(m.rails[0].port(3), DOWN)
    shutil.rmtree(m.rails[0].port(3) / "gid_attrs")
    return None, *expecting_all(m)


@fault(set(MACHINES) - {"socket_direct", "bluefield"})
def a_card_has_left_the_bus(m):
    slot = m.rails[0].function.parent
    for rail in m.rails:
        if rail.function.parent == slot:
            m.remove_card(rail)
    return f"critical AdapterMissing: here has no adapter {m.rails[0].name}\\.", *expecting_all(m)


@fault(MELLANOX - {"socket_direct", "bluefield"})
def a_driver_has_failed(m):
    unplug(m, m.rails[-1])
    return "critical AdapterMissing: .* the card is there, but its RDMA driver is not",


@fault(MELLANOX - {"socket_direct", "bluefield"}, baseline=False)
def a_driver_has_failed_at_the_first_boot(m):
    return a_driver_has_failed(m)


@fault(MELLANOX - {"socket_direct", "bluefield"}, baseline=False)
def the_driver_of_an_expected_card_has_failed(m):
    return *a_driver_has_failed(m), *expecting_all(m)


@fault(INFINIBAND)
def ipoib_has_no_carrier(m):
    interface = m.interfaces[m.rails[0].name]
    for netdev in interface, m.add_ipoib_child(interface, 0x8001):
        write(netdev, {"carrier": 0})
    return "warning IPoIBDown: here ib0 .* broadcast group of partition 0xffff",


@fault(INFINIBAND & MELLANOX)
def a_port_has_come_back_as_ethernet(m):
    set_state(m, m.rails[0], {**DOWN, "link_layer": "Ethernet"})
    return ("critical WrongLinkLayer: .* is in Ethernet mode, expected InfiniBand.* mlxconfig.* "
            "reboot"), *expecting_all(m)


@fault({"bluefield", "roce_lag"}, baseline=False)
def a_port_is_not_the_declared_ethernet(m):
    write(m.rails[0].port(), {"link_layer": "InfiniBand", "state": "2: INIT"})
    return ("critical WrongLinkLayer: .* is in InfiniBand mode, expected Ethernet",
            "--expect.link-layer=ethernet")


@fault(INFINIBAND)
def a_rail_is_slow(m):
    for port in cable_of(m, m.rails[0]):
        write(port, {"rate": "10 Gb/sec (4X SDR)"})
    return f"warning LinkDegraded: here {m.rails[0].name} port 1 runs at 4X SDR",


@fault({"broadcom"})
def an_ethernet_link_is_slow(m):
    write(m.sysfs / "class/net/ens1np0", {"speed": 25_000})
    return "warning LinkDegraded: here bnxt_re0 port 1 runs at 25 Gb/s, expected 50 Gb/s",


@fault(MELLANOX - {"cloud_guest"})
def a_card_is_in_a_narrow_slot(m):
    for function in m.rails[0].function.parent.glob("*:*.?"):
        set_link(function, "8.0", 4, own=("32.0", 16))
    return f"warning PCIeBottleneck: here {m.rails[0].name} has a {m.gbps} Gb/s port",


@fault({"socket_direct"})
def the_auxiliary_card_has_come_loose(m):
    m.remove_card(m.auxiliary)
    return f"critical AdapterMissing: here has no adapter {m.auxiliary.name}\\.",


@fault({"socket_direct"})
def both_halves_have_lost_their_driver(m):
    for half in m.rails[0], m.auxiliary:
        unplug(m, half)
    return "critical AdapterMissing: here has no adapter mlx5_0: the card is there",


@fault({"socket_direct"}, baseline=False)
def the_auxiliary_card_was_never_seated(m):
    m.remove_card(m.auxiliary)
    return "warning PCIeBottleneck: .* carries 126 Gb/s.* auxiliary card",


@fault({"socket_direct"})
def the_auxiliary_card_is_not_activated(m):
    write(m.auxiliary.port(), {"state": "2: INIT"})
    return f"critical PortNoSubnetManager: here {m.auxiliary.name} port 1", *expecting_all(m)


@fault(MELLANOX - {"cloud_guest"})
def a_card_is_hot(m):
    for sensor in m.sysfs.glob("class/infiniband/*/device/hwmon/*/temp1_input"):
        device = sensor.parents[3]
        if (device / "device").resolve().parent == m.rails[0].function.parent or len(m.rails) == 1:
            sensor.write_text("99000\n")
    return f"warning AdapterHot: here {m.rails[0].name} is at 99 C on sensor asic",


@fault({"h100"})
def a_module_has_reached_its_limit(m):
    write(next(m.rails[2].function.glob("hwmon/*")), {"temp2_input": 70_000})
    return "warning AdapterHot: here mlx5_2 is at 70 C on sensor Module0",


@fault(MELLANOX)
def a_counter_that_no_rule_reads_is_full(m):
    write(m.rails[0].port() / "counters",
          {"port_xmit_constraint_errors": 255, "VL15_dropped": 65535})
    return None,


@fault(WITH_BOND)
def a_bond_without_miimon_has_a_dead_active_member(m):
    active, backup = m.bonds["bond0"]
    write(m.sysfs / "class/net/bond0/bonding", {"mode": "active-backup 1", "miimon": 0})
    write(backup, {"bonding_slave/state": "backup"})
    write(active, {"flags": "0x1002", "carrier": b"", "operstate": "down", "speed": -1})
    return f"critical BondDown: here bond0 cannot fail over from its dead member {active.name}",


@fault({"roce_lag"})
def a_member_of_the_lag_is_slow(m):
    write(m.bonds["bond0"][0], {"speed": 50_000})
    write(m.sysfs / "class/net/bond0", {"speed": 250_000})
    write(m.rails[0].port(), {"rate": "50 Gb/sec (1X HDR)"})
    return ("warning BondDegraded: here bond0 member ens2f0 runs at 50 Gb/s, expected 200 Gb/s",
            *expecting_all(m))


@fault({"roce_lag"})
def a_member_of_an_active_backup_lag_is_slow(m):
    write(m.sysfs / "class/net/bond0/bonding", {"mode": "active-backup 1"})
    return a_member_of_the_lag_is_slow(m)


@fault({"roce_lag"})
def a_member_that_is_the_interface_of_the_port_is_slow(m):
    write(m.rails[0].port(), {"gid_attrs/ndevs/0": "ens2f0"})
    return a_member_of_the_lag_is_slow(m)


@fault(WITH_BOND)
def an_address_was_left_on_a_member(m):
    member = m.bonds["bond0"][1].name
    with open(m.procfs / "net/route", "a") as routes:
        print(member, "000200C0 00000000 0001 0 0 0 00FFFFFF 0 0 0", file=routes)
    return f"warning BondDegraded: here bond0 has an IP address left on its member {member}",


@fault()
def tcp_buffers_are_small(m):
    write(m.procfs, {"sys/net/core/rmem_max": 4 << 20})
    return ("warning IPoIBMisconfigured: here limits TCP's buffers to 212992 bytes, expected at "
            "least 4194304", "--expect.tcp-buffer=4MiB")


def play(root, machine, name):
    """Returns the machine with the fault, the pattern of its alert, and the flags to look with."""
    _, baseline, plant = FAULTS[name]
    m = MACHINES[machine](root)
    flags = [f"--path.state={root}/state"] if baseline else []
    if baseline:
        dump(m, *flags)
    pattern, *more = plant(m)
    return m, pattern, flags + more


def check(m, flags):
    done = run(PROGRAM, "check", "--json", *host_flags(m), *flags, check=False)
    return done.returncode, json.loads(done.stdout)["alerts"]


@functools.cache
def rules_on_a_host():
    """promtool takes longest to load rules, and no case has a fabric or a counter that moves."""
    states = yaml.load(RULES.read_text(), yaml.CSafeLoader)["groups"][0]
    states["rules"] = [rule for rule in states["rules"]
                       if rule.get("labels", {}).get("scope") != "fabric"]
    return json.dumps({"groups": [states]})


def agrees_with_prometheus(root, metrics, alerts):
    series = [line.rsplit(" ", 1) for line in metrics.text.splitlines()
              if line.startswith("infiniband_") and not re.match(r"\w+_total", line)]
    target = 'job="ibwatch",instance="here"'
    test = {
        "interval": "1m",
        "input_series": [{
            "series": name.replace("{", "{" + target + ",", 1) if "{" in name
            else f"{name}{{{target}}}", "values": f"{value}+0x6"} for name, value in series],
        "alert_rule_test": [{"eval_time": "6m", "alertname": name, "exp_alerts": [
            {"exp_labels": {"job": "ibwatch", **alert["labels"]},
             "exp_annotations": as_in_prometheus(alert)}
            for alert in alerts if alert["labels"]["alertname"] == name]} for name in ALERT_NAMES],
    }
    (root / "rules.yml").write_text(rules_on_a_host())
    (root / "test.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": [test]}))
    run(tool("promtool"), "test", "rules", root / "test.yml")


@pytest.mark.parametrize("machine, name", [
    pytest.param(machine, name, marks=[] if machine in SANITIZED else pytest.mark.release_only)
    for name, (machines, *_) in FAULTS.items() for machine in sorted(machines)])
def test_a_machine_with_a_fault(folder, machine, name):
    m, pattern, flags = play(folder, machine, name)
    code, alerts = check(m, flags)
    if pattern:
        assert len(alerts) == 1, warnings(alerts)
        words = f"{warnings(alerts)[0]}. {alerts[0]['annotations']['description']}"
        assert re.match(pattern, words), words
    assert (code, len(alerts)) == ((1 + pattern.startswith("critical"), 1) if pattern else (0, 0))
    agrees_with_prometheus(folder, dump(m, *flags), alerts)
