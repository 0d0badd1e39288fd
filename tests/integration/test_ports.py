"""The ports collector, on the inputs that break monitors in the field."""

import os
import re
import shutil

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families as openmetrics

from rig import Metrics, dump, run, tool
from sample_host import write

EINVAL_FILE = "/sys/class/net/lo/speed"  # loopback has no speed


def replace_with_link(path, target):
    path.unlink()
    path.symlink_to(target)


def test_each_counter_file_has_its_own_series(host):
    endings = {
        "port_rcv_data": "receive_bytes", "port_xmit_data": "transmit_bytes",
        "port_rcv_packets": "receive_packets", "port_xmit_packets": "transmit_packets",
        "unicast_rcv_packets": "unicast_receive_packets",
        "unicast_xmit_packets": "unicast_transmit_packets",
        "multicast_rcv_packets": "multicast_receive_packets",
        "multicast_xmit_packets": "multicast_transmit_packets",
        "symbol_error": "symbol_errors", "link_error_recovery": "link_error_recoveries",
        "link_downed": "link_downed", "port_rcv_errors": "receive_errors",
        "port_rcv_remote_physical_errors": "receive_remote_physical_errors",
        "port_rcv_switch_relay_errors": "receive_switch_relay_errors",
        "port_xmit_discards": "transmit_discards", "port_rcv_discards": "receive_discards",
        "port_xmit_constraint_errors": "transmit_constraint_errors",
        "port_rcv_constraint_errors": "receive_constraint_errors",
        "local_link_integrity_errors": "local_link_integrity_errors",
        "excessive_buffer_overrun_errors": "excessive_buffer_overrun_errors",
        "VL15_dropped": "vl15_dropped", "port_xmit_wait": "transmit_wait_ticks",
    }
    counts = {file: 100 + number for number, file in enumerate(endings)}
    write(host.add_adapter("mlx5_0").port() / "counters", counts)
    metrics = dump(host)
    for file, ending in endings.items():
        factor = 4 if ending.endswith("bytes") else 1
        assert metrics.get(f"infiniband_port_{ending}_total") == counts[file] * factor
    assert metrics.log == ""


def test_identity(host):
    adapter = host.add_adapter("mlx5_0")
    host.add_ipoib("ib0", adapter)
    write(adapter.port(), {"lid": "0x3a4", "sm_lid": "0x10"})
    metrics = dump(host)
    assert metrics.labels("infiniband_device_info") == {
        "device": "mlx5_0", "firmware_version": "28.39.1002", "board_id": "MT_0000000838",
        "hca_type": "MT4129", "guid": "0x02005e1000000100", "system_guid": "0x02005e1000000100",
        "description": "sample mlx5_0", "node_type": "CA", "driver": "mlx5_core",
        "pci_address": "0001:01:00.0", "function": "physical",
    }
    assert metrics.labels("infiniband_port_info") == {
        "device": "mlx5_0", "port": "1", "link_layer": "InfiniBand", "speed": "NDR", "lid": "932",
        "port_guid": "0x02005e1000000101", "netdev": "ib0", "expected_link": "4X NDR",
        "role": "cable",
    }
    assert metrics.get("infiniband_port_sm_lid") == 16
    assert metrics.get("infiniband_port_state") == 4
    assert metrics.get("infiniband_port_physical_state") == 5


@pytest.mark.parametrize("fault", ["N/A (no PMA)", b"", "-1", "12 apples", EINVAL_FILE])
def test_a_bad_counter_is_absent_counted_and_logged_once(host, serve, fault):
    counters = host.add_adapter("mlx5_0").port() / "counters"
    if fault == EINVAL_FILE:
        replace_with_link(counters / "symbol_error", fault)
    else:
        write(counters, {"symbol_error": fault})
    daemon = serve(host)
    for _ in range(3):
        metrics = daemon.scrape()
        assert metrics.get("infiniband_port_symbol_errors_total") is None
        assert metrics.get("infiniband_port_link_downed_total") == 0
        assert metrics.get("ibwatch_collector_success", collector="ports") == 1
    errors = metrics.get("ibwatch_collector_read_errors_total", collector="ports")
    assert errors == 1 if fault == EINVAL_FILE else errors >= 3
    assert daemon.log.count("symbol_error") == 1


def test_a_device_without_counters_or_identity_gives_the_rest(host):
    adapter = host.add_adapter("irdma0", link_layer="Ethernet")
    shutil.rmtree(adapter.port() / "counters")
    for name in "board_id", "hca_type", "fw_ver":
        (adapter.folder / name).unlink()
    metrics = dump(host)
    assert "board_id" not in metrics.labels("infiniband_device_info")
    assert metrics.get("infiniband_port_state") == 4
    assert metrics.get("infiniband_port_hw_out_of_buffer_total") == 0
    assert metrics.get("infiniband_port_receive_bytes_total") is None
    assert metrics.log == ""


@pytest.mark.parametrize("text, link_layer, lanes, rate", [
    ("0 GB/sec", "InfiniBand", None, None),
    (b"", "InfiniBand", None, None),
    (EINVAL_FILE, "InfiniBand", None, None),
    ("2.5 Gb/sec (1X SDR)", "InfiniBand", 1, 0.25e9),
    ("10 Gb/sec (4X)", "InfiniBand", 4, 1e9),
    ("40 Gb/sec (4X QDR)", "InfiniBand", 4, 4e9),
    ("100 Gb/sec (2X HDR)", "InfiniBand", 2, 12.5e9),
    ("800 Gb/sec (4X XDR)", "InfiniBand", 4, 100e9),
    ("40 Gb/sec (4X QDR)", "Ethernet", 4, 5e9),
    ("400 Gb/sec (4X NDR)", "Ethernet", 4, 50e9),
])
def test_rates_and_bytes_at_every_width(host, text, link_layer, lanes, rate):
    port = host.add_adapter("mlx5_0", text, link_layer).port()
    write(port, {"counters/port_rcv_data": 1000})
    if text == EINVAL_FILE:
        replace_with_link(port / "rate", text)
    metrics = dump(host)
    assert metrics.get("infiniband_port_state") == 4
    assert metrics.get("infiniband_port_lanes") == lanes
    assert metrics.get("infiniband_port_rate_bytes_per_second") == rate
    assert metrics.get("infiniband_port_receive_bytes_total") == 4000
    assert (metrics.get("infiniband_port_sm_lid") is None) == (link_layer == "Ethernet")


def test_a_down_port_keeps_its_series_but_has_no_rate_or_lid(host):
    adapter = host.add_adapter("mlx4_0")
    write(adapter.add_port(2, "10 Gb/sec (4X SDR)"),
          {"state": "1: DOWN", "phys_state": "2: Polling"})
    write(adapter.port(1), {"state": "2: INIT", "lid": "0xffff"})
    metrics = dump(host)
    assert metrics.get("infiniband_port_state", port=2) == 1
    assert metrics.get("infiniband_port_link_downed_total", port=2) == 0
    for name in "rate_bytes_per_second", "lanes", "sm_lid":
        assert metrics.values_of("port", f"infiniband_port_{name}") == {"1"}
    assert not {"lid", "speed"} & set(metrics.labels("infiniband_port_info", port=2))
    assert "lid" not in metrics.labels("infiniband_port_info", port=1)
    assert metrics.log == ""


def test_a_counter_is_saturated_only_at_its_own_ceiling(host):
    write(host.add_adapter("mlx5_0").port() / "counters", {
        "local_link_integrity_errors": 15, "link_downed": 255, "symbol_error": 65535,
        "port_xmit_wait": 4294967295,
        "link_error_recovery": 15, "port_rcv_errors": 255, "port_xmit_packets": 65535,
        "port_rcv_data": 4294967295, "excessive_buffer_overrun_errors": 14,
    })
    old = host.add_adapter("mthca0").port() / "counters"
    for name in old.glob("*cast*"):
        name.unlink()
    write(old, {"port_rcv_data": 4294967295})
    metrics = dump(host)
    assert metrics.values_of("counter", "infiniband_port_counter_saturated", device="mlx5_0") == {
        "local_link_integrity_errors", "link_downed", "symbol_errors", "transmit_wait_ticks"}
    assert metrics.values_of("counter", "infiniband_port_counter_saturated", device="mthca0") == {
        "receive_bytes"}


def test_counters_ext_replaces_the_narrow_traffic_counters(host):
    port = host.add_adapter("mlx4_0").port()
    for name in port.glob("counters/*cast*"):
        name.unlink()
    write(port, {"counters/port_rcv_data": 4294967295, "counters_ext/port_rcv_data_64": 77,
                 "counters_ext/port_unicast_rcv_packets": 5})
    metrics = dump(host)
    assert metrics.get("infiniband_port_receive_bytes_total") == 308
    assert metrics.get("infiniband_port_unicast_receive_packets_total") == 5
    assert not metrics.find("infiniband_port_counter_saturated")


@pytest.mark.parametrize("flag", ["--host.exclude=mgmt*", "--host.include=mlx5_[0,3]"])
def test_an_excluded_device_is_never_opened(host, flag):
    host.add_adapter("mlx5_0")
    management = host.add_adapter("mgmt0")
    host.add_ipoib("ib9", management)
    # Whoever opened one of these would hang, and be reported.
    for path in [*management.folder.rglob("*"), *management.function.glob("*_link_*")]:
        if path.is_file():
            path.unlink()
            os.mkfifo(path)
    metrics = dump(host, flag)
    assert metrics.get("infiniband_devices") == 1
    assert "mgmt0" not in metrics.text and "ib9" not in metrics.text
    assert metrics.log == ""


def test_nothing_depends_on_names_or_numbers(host, serve):
    many_ports = host.add_adapter("ibp202s0")
    for number in range(2, 13):
        many_ports.add_port(number, "56 Gb/sec (4X FDR)")
    shutil.rmtree(many_ports.port(1))
    names = {"rocex525400c0fe123455", "x" * 63, *(f"mlx5_{number}" for number in range(141))}
    for name in names:
        host.add_adapter(name)
    metrics = serve(host).scrape()
    assert metrics.get("infiniband_devices") == 144
    for name in "port_receive_bytes_total", "port_hw_np_cnp_sent_total", "pcie_lanes":
        assert metrics.values_of("device", "infiniband_" + name) == names | {"ibp202s0"}
    assert metrics.values_of("port", "infiniband_port_state", device="ibp202s0") == set(
        map(str, range(2, 13)))


def test_odd_counter_names_give_valid_distinct_series(host, serve):
    adapter = host.add_adapter("bnxt_re0")
    shutil.rmtree(adapter.port() / "hw_counters")
    odd = ["rx_pkts", "Rx Pkts", "rx,pkts", "rx_pkts_total", "ip4InDiscards", "CNP sent (all)",
           "%%", "\"\n", "café"]
    write(adapter.port() / "hw_counters", {name: number for number, name in enumerate(odd)})
    write(adapter.port(), {"hw_counters/lifespan": 10})
    write(adapter.folder, {"hw_counters/keep_alive_rcvd": 9})
    daemon = serve(host)
    metrics = daemon.scrape()
    values = [samples[0].value for name, samples in metrics.samples.items()
              if name.startswith("infiniband_port_hw_")]
    assert sorted(values) == list(range(len(odd)))
    assert metrics.get("infiniband_port_hw_rx_pkts_total") == 0
    assert metrics.get("infiniband_port_hw_ip4_in_discards_total") == 4
    assert metrics.get("infiniband_port_hw_cnp_sent_all_total") == 5
    assert metrics.get("infiniband_device_hw_keep_alive_rcvd_total", device="bnxt_re0") == 9
    run(tool("promtool"), "check", "metrics", input=metrics.text)
    strict = daemon.request(headers={"Accept": "application/openmetrics-text"})
    assert Metrics(strict.body.decode(), openmetrics).samples.keys() == metrics.samples.keys()


def test_a_hostile_description_stays_text(host):
    write(host.add_adapter("mlx5_0").folder, {"node_desc": b'a"} 1\nevil{x="\\ \x1b[2J\xff\r.\n'})
    metrics = dump(host)
    assert metrics.labels("infiniband_device_info")["description"] == (
        'a"} 1\nevil{x="\\ \\x1b[2J\\xff\\x0d.')
    run(tool("promtool"), "check", "metrics", input=metrics.text)


def test_a_function_whose_driver_failed_is_no_device(host):
    adapter = host.add_adapter("mlx5_0")
    host.add_adapter("mlx5_1")
    shutil.rmtree(adapter.function / "infiniband")  # which leaves a link to nothing
    metrics = dump(host)
    assert metrics.get("infiniband_devices") == 1
    assert "mlx5_0" not in metrics.text


def test_a_container_s_own_sysfs_gets_one_message_with_the_cure(host, serve):
    for name in "mlx5_0", "mlx5_1":
        port = host.add_adapter(name).port()
        shutil.rmtree(port / "counters")
        shutil.rmtree(port / "hw_counters")
    daemon = serve(host)
    for _ in range(2):
        assert daemon.scrape().get("infiniband_port_state", device="mlx5_1") == 4
    (warning,) = [line for line in daemon.log.splitlines() if "warning" in line]
    assert "network namespace" in warning and "path.sysfs" in warning


def test_devices_come_and_go(host, serve):
    daemon = serve(host)
    metrics = daemon.scrape()
    assert metrics.get("infiniband_devices") == 0
    assert {sample.value for sample in metrics.find("ibwatch_collector_success")} == {1}
    assert {sample.value for sample in metrics.find("ibwatch_collector_available")} == {0}

    for errors in 5, 6:
        adapter = host.add_adapter("mlx5_0")
        write(adapter.port(), {"counters/symbol_error": errors})
        metrics = daemon.scrape_until(lambda m: m.find("infiniband_pcie_lanes"), "the new device")
        assert metrics.get("infiniband_port_symbol_errors_total") == errors
        (host.sysfs / "class/infiniband/mlx5_0").unlink()
        shutil.rmtree(adapter.function)
        assert re.findall(r"(\w+){device=", daemon.scrape().text) == ["infiniband_device_missing"]
    assert daemon.log.count("collector bond is unavailable") == 1
    assert "warning" not in daemon.log


def test_a_wrong_sysfs_path_is_named(host):
    metrics = dump(host, "--path.sysfs=/no/such/sys")
    assert metrics.get("infiniband_devices") == 0
    assert "/no/such/sys/class: No such file" in metrics.log


def test_a_blocked_read_costs_only_its_adapter(host, serve):
    stuck = host.add_adapter("mlx5_0").port() / "counters/symbol_error"
    host.add_adapter("mlx5_1")
    daemon = serve(host, "--host.timeout=2s")
    daemon.scrape_until(lambda m: m.find("infiniband_port_state", device="mlx5_0"), "a first read")
    stuck.unlink()
    os.mkfifo(stuck)

    for _ in range(20):
        metrics = daemon.scrape()
        assert metrics.values_of("device", "infiniband_port_state") == {"mlx5_1"}
        assert metrics.values_of("device", "infiniband_pcie_lanes") == {"mlx5_0", "mlx5_1"}
        assert metrics.get("ibwatch_collector_success", collector="ports") == 0
    assert daemon.reload()
    assert daemon.log.count("mlx5_0 did not answer") == 1
    assert daemon.request("/-/ready").status == 200
    assert daemon.stop() == 0
    assert dump(host).values_of("device", "infiniband_port_state") == {"mlx5_1"}


@pytest.mark.parametrize("has_hardware", [True, False])
def test_only_hardware_is_expected_to_have_counters(host, has_hardware):
    adapter = host.add_adapter("mlx5_0")
    for counters in list(adapter.folder.glob("**/*counters")):
        shutil.rmtree(counters)
    if not has_hardware:
        (adapter.folder / "device").unlink()
    assert ("shows no counters" in dump(host).log) == has_hardware
