"""The pcie, hwmon and ethtool collectors."""

import shutil

from rig import dump
from sample_host import link, pcie_function, write

GEN4 = "16.0 GT/s PCIe"


def pcie(metrics, name, **labels):
    return metrics.get(f"infiniband_pcie_{name}", **labels)


def test_a_gen5_card_in_a_gen4_slot_is_not_degraded(host):
    card = host.add_adapter("mlx5_0").function
    write(card.parent, pcie_function("16.0"))
    write(card, {"current_link_speed": GEN4})
    metrics = dump(host)
    assert pcie(metrics, "speed_transfers_per_second") == 16e9
    assert pcie(metrics, "expected_speed_transfers_per_second") == 16e9
    assert pcie(metrics, "max_speed_transfers_per_second") == 32e9
    assert pcie(metrics, "lanes") == pcie(metrics, "expected_lanes") == 16
    assert pcie(metrics, "bandwidth_bytes_per_second") == 32e9 * 128 // 130


def test_a_narrow_hop_above_a_switch_sets_the_bandwidth(host):
    card = host.add_adapter("mlx5_0", bridges=3).function
    write(card.parents[1], {"current_link_width": 4, "current_link_speed": "5 GT/s"})
    metrics = dump(host)
    assert pcie(metrics, "lanes") == pcie(metrics, "hop_lanes", hop=0) == 16
    assert pcie(metrics, "hop_lanes", hop=1, pci_address="0001:01:00.0") == 4
    assert pcie(metrics, "hop_expected_lanes", hop=1) == 16
    assert pcie(metrics, "bandwidth_bytes_per_second") == 2e9


def test_unknown_links_are_absent(host):
    card = host.add_adapter("mlx5_0", bridges=0).function
    write(card, {"current_link_speed": "Unknown", "max_link_width": 255})
    metrics = dump(host)
    assert pcie(metrics, "lanes") == 16
    for name in ("speed_transfers_per_second", "max_lanes", "expected_lanes",
                 "expected_speed_transfers_per_second", "bandwidth_bytes_per_second"):
        assert pcie(metrics, name) is None
    assert metrics.log == ""


def test_aer_errors_at_both_ends_of_a_link(host):
    card = host.add_adapter("mlx5_0").function
    write(card, {"aer_dev_correctable": "Receiver Error 2\nBad TLP 3\nTOTAL_ERR_COR 4"})
    write(card.parent, {"aer_dev_correctable": "RxErr 10\nTOTAL_ERR_COR 10"})
    for function in card, card.parent:
        (function / "aer_dev_fatal").unlink()
    metrics = dump(host)
    assert pcie(metrics, "correctable_errors_total") == 4
    assert pcie(metrics, "hop_correctable_errors_total") == 14
    assert pcie(metrics, "nonfatal_errors_total") == 0
    assert pcie(metrics, "fatal_errors_total") is None


def test_temperatures_and_limits(host):
    (monitor,) = host.add_adapter("mlx5_0").function.glob("hwmon/*")
    write(monitor, {"temp1_input": 71250, "temp2_label": "Module0", "temp2_input": -1500,
                    "temp2_crit": 0, "temp3_input": 30000, "temp4_input": 40000,
                    "temp4_label": "asic"})
    metrics = dump(host)
    assert {sample.labels["sensor"]: sample.value
            for sample in metrics.find("infiniband_temperature_celsius")} == {
        "asic": 71.25, "Module0": -1.5, "temp3": 30, "temp4": 40}
    assert metrics.get("infiniband_temperature_critical_celsius") == 105


def test_a_virtual_function_has_no_pcie_link_and_no_ethtool_by_default(host):
    physical = host.add_adapter("mlx5_0", link_layer="Ethernet")
    virtual = host.add_adapter("mlx5_1", link_layer="Ethernet")
    link(virtual.function / "physfn", physical.function)
    host.add_netdev("ens1", physical)
    host.add_netdev("ens1v0", virtual)
    speed = "infiniband_ethernet_speed_bytes_per_second"

    metrics = dump(host)
    assert metrics.labels("infiniband_device_info", device="mlx5_1")["function"] == "virtual"
    assert metrics.values_of("device", "infiniband_pcie_lanes") == {"mlx5_0"}
    assert metrics.values_of("netdev", speed) == {"ens1"}
    assert dump(host, "--ethtool.virtual-functions").get(speed, netdev="ens1v0") == 50e9


def test_a_roce_lag_is_asked_member_by_member(host):
    adapter = host.add_adapter("mlx5_bond_0", link_layer="Ethernet")
    host.add_bond("bond0", [host.add_netdev("ens1"), host.add_netdev("ens2")], lacp=True)
    write(adapter.port(), {"gid_attrs/ndevs/0": "bond0"})
    shutil.rmtree(adapter.function / "hwmon")
    metrics = dump(host)
    assert metrics.values_of("netdev", "infiniband_ethernet_speed_bytes_per_second",
                             device="mlx5_bond_0") == {"ens1", "ens2"}
    assert metrics.get("ibwatch_collector_available", collector="hwmon") == 0
