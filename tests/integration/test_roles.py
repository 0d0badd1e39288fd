"""What each port is for, and which ports the settings mean."""

import json
from collections import Counter

import pytest

from machines import MACHINES
from rig import PROGRAM, dump, host_flags, run, unplug, wait_until, warnings
from sample_host import ACTIVE, DOWN, link, write


def faults(m, *flags):
    done = run(PROGRAM, "check", "--json", *host_flags(m), *flags, check=False)
    return warnings(json.loads(done.stdout)["alerts"])


def roles(metrics):
    return Counter(sample.labels["role"] for sample in metrics.find("infiniband_port_info"))


@pytest.fixture
def state(folder):
    return f"--path.state={folder}/state"


@pytest.mark.parametrize("name, expected", {
    "h100": {"cable": 10},
    "b200": {"cable": 10, "nvswitch_bridge": 4},
    "b300": {"cable": 8, "nvswitch_bridge": 4, "plane": 32},
    "cloud_guest": {"cable": 1, "cloud_front_end": 1},
    "bluefield": {"cable": 1, "representor": 3, "virtual_function": 1},
    "socket_direct": {"cable": 1, "socket_direct": 1},
    "back_to_back": {"cable": 2},
}.items())
def test_the_roles_of_a_machine(folder, name, expected):
    metrics = dump(MACHINES[name](folder))
    assert roles(metrics) == expected
    assert len(metrics.find("infiniband_port_secondary")) == sum(expected.values()) - expected[
        "cable"]
    assert metrics.log == ""


def test_a_setting_overrides_a_role(folder):
    m = MACHINES["b200"](folder)
    metrics = dump(m, "--host.roles=mlx5_4=Cable,MLX5_[10-11]:1=nvswitch_bridge")
    assert roles(metrics) == {"cable": 9, "nvswitch_bridge": 5}
    assert metrics.labels("infiniband_port_info", device="mlx5_4")["role"] == "cable"


def test_a_function_that_shares_a_cable_names_the_device_that_has_it(folder):
    for name, role in ("bluefield", "virtual_function"), ("socket_direct", "socket_direct"):
        metrics = dump(MACHINES[name](folder / name))
        assert metrics.labels("infiniband_port_info", role=role)["parent_device"] == "mlx5_0"


@pytest.mark.parametrize("count, slot_vendor", [(2, "0x1b36"), (3, "0x8086")])
def test_one_system_guid_is_not_always_socket_direct(host, count, slot_vendor):
    for number in range(count):
        card = host.add_adapter(f"mlx5_{number}")
        write(card.folder, {"sys_image_guid": "0200:5e10:0000:0001"})
        write(card.function.parent, {"vendor": slot_vendor})
    assert roles(dump(host)) == {"cable": count}


def test_a_front_end_stays_one_while_it_is_taken_apart(folder, serve):
    m = MACHINES["cloud_guest"](folder)
    daemon = serve(m)
    daemon.scrape()
    (m.sysfs / "class/net/enP1s1/master").unlink()
    assert roles(daemon.scrape())["cloud_front_end"] == 1
    m.remove_card(m.front_end)
    assert not daemon.scrape().find("infiniband_device_missing")


def test_a_baseline_from_before_roles_is_corrected(folder, state):
    """Version 0.1.0 remembered the front end, and the kernel's rounded rate."""
    for name, device in ("cloud_guest", "mlx5_0"), ("broadcom", "bnxt_re0"):
        m = MACHINES[name](folder / name)
        write(folder / "state", dict.fromkeys(["host.json", "host.json.copy"], json.dumps({
            "version": 1, "ports": [{
                "device": device, "port": "1", "guid": "0x02005e1000000100", "pci_address": "",
                "link": "100GbE", "peer_guid": "", "peer_node": "", "peer_port": "",
                "bytes_per_second": 12_500_000_000, "accepted": False, "gone_since": 0}]})))
        assert faults(m, state) == []
        dump(m, state)
        assert "100GbE" not in (folder / "state/host.json").read_text()


def test_an_ethernet_rate_is_the_speed_of_its_interface(folder, serve):
    m = MACHINES["broadcom"](folder)
    write(m.sysfs / "class/net/ens1np0", {"speed": -1})
    daemon = serve(m)
    assert daemon.scrape().get("infiniband_port_rate_bytes_per_second") is None
    write(m.sysfs / "class/net/ens1np0", {"speed": 50_000})
    metrics = daemon.scrape()
    assert metrics.get("infiniband_port_rate_bytes_per_second") == 50e9 / 8
    assert metrics.labels("infiniband_port_info")["speed"] == "50GbE"
    assert metrics.get("infiniband_port_expected_rate_bytes_per_second") == 50e9 / 8


def test_efa_has_the_common_traffic_series(folder):
    metrics = dump(MACHINES["efa"](folder))
    assert [metrics.get(f"infiniband_port_{name}_total", device="rdmap0s0") for name in (
        "transmit_bytes", "receive_bytes", "transmit_packets", "receive_packets")] == [
        7001, 2 ** 40, 9, 11]


def test_a_connectx_8_without_its_smi_device_is_explained_once(host):
    for number in range(2):
        write(host.add_adapter(f"mlx5_{number}").folder,
              {"hca_type": "MT4131", "ports/1/cap_mask": "0x00000400"})
    assert dump(host).log.count("rdma dev add smi-mlx5_") == 1


def test_a_card_that_cannot_be_faster_is_no_bottleneck(host):
    card = host.add_adapter("mlx5_0", "200 Gb/sec (4X HDR)")
    write(card.function, {"max_link_speed": "8.0 GT/s PCIe", "current_link_speed": "8.0 GT/s PCIe"})
    assert faults(host) == []


def test_a_slow_uplink_is_a_bottleneck_without_a_gpu_beside_the_card(host):
    card = host.add_adapter("mlx5_0", bridges=3)
    write(card.function.parents[2], {"max_link_width": 8})
    write(card.function.parents[1], {"current_link_width": 8})
    assert faults(host) == ["warning PCIeBottleneck: here mlx5_0 has a 400 Gb/s port behind PCIe "
                            "that carries 252.1 Gb/s"]


def test_a_slow_backup_on_another_card_and_a_link_local_address_are_no_fault(host):
    cards = [host.add_adapter(f"mlx5_{number}", link_layer="Ethernet") for number in range(2)]
    members = [host.add_netdev(f"ens{number}", card) for number, card in enumerate(cards)]
    write(members[1], {"speed": 10_000})
    host.add_bond("bond0", members)
    write(host.procfs, {"net/if_inet6": f"fe80{'0' * 27}1 05 40 20 80 ens0",
                        "net/route": "ens1 0000FEA9 00000000 0001 0 0 1002 0000FFFF 0 0 0"})
    assert faults(host) == []


@pytest.mark.parametrize("link_layer, driver", [("InfiniBand", "vfio-pci"),
                                                ("Ethernet", "mlx5_core")])
def test_a_card_that_is_used_without_rdma_is_no_fault(host, link_layer, driver):
    host.add_adapter("mlx5_0")
    card = host.add_adapter("mlx5_1", link_layer=link_layer)
    unplug(host, card)
    link(card.function / "driver", host.sysfs / "bus/pci/drivers" / driver)
    assert faults(host) == []


def test_what_is_accepted_as_unused_is_quiet_until_it_has_worked(host, state):
    idle, dead = host.add_adapter("mlx5_0"), host.add_adapter("mlx5_1")
    write(idle.port(), DOWN)
    unplug(host, dead)
    run(PROGRAM, "accept", *host_flags(host), state, dead.function.name)
    assert faults(host, state) == [
        "warning PortDown: here is not on its network: every port for it is down"]
    run(PROGRAM, "accept", *host_flags(host), state)
    assert faults(host, state) == []
    for files in ACTIVE, DOWN:
        write(idle.port(), files)
        dump(host, state)
    assert faults(host, state) == ["critical PortDown: here mlx5_0 port 1 is down"]


def test_a_card_without_a_driver_hides_no_other_fault(folder):
    m = MACHINES["b200"](folder)
    for function in m.bridge:
        unplug(m, function)
    write(m.rails[0].port(), DOWN)
    assert [alert.split()[1] for alert in faults(m, "--expect.ports=8")] == [
        "AdapterMissing:", "PortDown:"]


def test_a_function_that_has_joined_a_lag_is_not_missing(host, state):
    cards = [host.add_adapter("mlx5_0", link_layer="Ethernet")]
    cards.append(host.add_adapter("mlx5_1", link_layer="Ethernet",
                                  function=cards[0].function.with_suffix(".1")))
    members = [host.add_netdev(f"ens1f{number}", card) for number, card in enumerate(cards)]
    dump(host, state)
    host.add_bond("bond0", members, lacp=True)
    host.remove_rdma_device(cards[1])
    assert faults(host, state) == []


def test_a_spare_infiniband_card_in_a_roce_host_is_no_fault(host):
    host.add_adapter("mlx5_0", link_layer="Ethernet")
    for number in 1, 2:
        write(host.add_adapter(f"mlx5_{number}").port(), DOWN)
    assert faults(host) == faults(host, "--expect.rate=mlx5_0=400") == []


def test_another_link_layer_is_normal_once_accepted_or_declared(host, state):
    card = host.add_adapter("mlx5_0")
    dump(host, state)
    write(card.port(), {"link_layer": "Ethernet", "rate": "100 Gb/sec (4X EDR)"})
    dump(host, state)
    assert faults(host, state) == [
        "critical WrongLinkLayer: here mlx5_0 port 1 is in Ethernet mode, expected InfiniBand"]
    assert faults(host, state, "--expect.link-layer=mlx5_0=Ethernet") == []
    run(PROGRAM, "accept", *host_flags(host), state)
    assert faults(host, state) == []


def test_tcp_limits_that_are_expected_and_cannot_be_read_are_unknown(host):
    host.add_adapter("mlx5_0")
    assert dump(host).get("infiniband_tcp_receive_buffer_max_bytes") == 212_992
    done = run(PROGRAM, "check", *host_flags(host), "--path.procfs=/nowhere",
               "--expect.tcp-buffer=1M", check=False)
    assert done.stdout == "UNKNOWN: rmem_max and wmem_max cannot be read in path.procfs\n"


@pytest.fixture
def twelve(host):
    return [host.add_adapter(f"mlx5_{number}") for number in range(12)]


def test_settings_take_hostlists(host, twelve):
    assert dump(host, "--host.exclude=mlx5_[8-11]").values_of(
        "device", "infiniband_device_info") == {f"mlx5_{number}" for number in range(8)}
    write(twelve[10].port(), DOWN)
    host.remove_card(twelve[5])
    assert faults(host, "--expect.ports=mlx5_[0-11]") == [
        "critical AdapterMissing: here has no adapter mlx5_5",
        "critical PortDown: here mlx5_10 port 1 is down"]
    assert faults(host, "--expect.ports=mlx5_[0-9]") == []
    assert [alert.split()[3] for alert in faults(host, "--expect.rate=mlx5_[9-11]:1=800")] == [
        "mlx5_11", "mlx5_9"]


def test_a_target_that_matches_nothing_is_warned_of(folder, host, twelve, serve):
    wrong = {"host.exclude": "0001:01:00.0", "host.roles": "mlx5_0:2=plane",
             "expect.rate": "mlx4_*=56", "expect.link-layer": "eth0=Ethernet",
             "fabric.ports": "ib0", "alerts.ignore": "LinkDown=node000[16-47]"}
    right = ["--host.include=mlx5_*", "--expect.rate=400", "--alerts.ignore=here:2,mlx5_[10-11]:1"]
    flags = [*right, *(f"--{setting}={item}" for setting, item in wrong.items())]
    daemon = serve(host, *flags)
    wait_until(lambda: "alerts.ignore" in daemon.log, "the last warning")
    checked = run(PROGRAM, "check", *host_flags(host), *flags).stderr
    for log in daemon.log, dump(host, *flags).log, checked:
        assert log.count("matches no") == len(wrong)
        assert all(f"{setting}: {item} matches no" in log for setting, item in wrong.items())


@pytest.mark.parametrize("flag, message", [
    ("alerts.ignore=node[47-16]", "ranges that rise"),
    ("host.exclude=mlx5_[7-1]", "ranges that rise"),
    ("host.roles=cable", "a pattern and a role"),
    ("host.roles=mlx5_0=bridge", "nvswitch_bridge"),
    ("expect.link-layer=RoCE", "InfiniBand or Ethernet"),
    ("expect.tcp-buffer=4MB", "(KiB, MiB, GiB), from 0 to 2147483647"),
    ("expect.tcp-buffer=99999999999999999999GiB", "(KiB, MiB, GiB)"),
])
def test_a_wrong_setting_names_its_cause(flag, message):
    done = run(PROGRAM, "config", "--check", f"--{flag}", check=False)
    assert done.returncode == 2 and message in done.stderr
