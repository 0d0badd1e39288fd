"""What is remembered of the host, and the state files that hold it."""

import os
import shutil
from pathlib import Path

import pytest

from rig import PROGRAM, ROOT, Metrics, dump, host_flags, run, unplug, wait_until
from sample_host import DOWN, link, write

EXPECTED = "infiniband_port_expected_rate_bytes_per_second"


@pytest.fixture
def state(folder):
    return folder / "state"


@pytest.fixture
def look(host, state):
    return lambda *flags: dump(host, f"--path.state={state}", *flags)


def accept(host, state, *target, check=True):
    return run(PROGRAM, "accept", *host_flags(host), f"--path.state={state}", *target, check=check)


def faults(metrics):
    return {flag for flag in ("lost", "unwritable")
            if metrics.get(f"ibwatch_state_{flag}", file="host.json")}


def test_the_best_rate_is_expected_until_a_lower_is_accepted(host, state, serve):
    first, second = host.add_adapter("mlx5_0"), host.add_adapter("mlx5_1")
    daemon = serve(host, f"--path.state={state}")
    daemon.scrape_until(lambda m: m.get("ibwatch_state_stored", file="host.json"), "the write")
    for adapter in first, second:
        write(adapter.port(), {"rate": "200 Gb/sec (4X HDR)"})
    metrics = daemon.scrape()
    assert metrics.get(EXPECTED, device="mlx5_0") == 50e9
    assert metrics.get("infiniband_port_info", device="mlx5_0", expected_link="4X NDR") == 1

    assert accept(host, state, "mlx5_0:1").stdout == (
        "Took mlx5_0 port 1 at 4X HDR (200 Gb/s) as normal.\nHost ports taken as normal: 1\n")
    metrics = daemon.scrape_until(lambda m: m.get(EXPECTED, device="mlx5_0") == 25e9, "the rate")
    assert metrics.get(EXPECTED, device="mlx5_1") == 50e9
    assert accept(host, state, "mlx5_9", check=False).returncode == 1
    assert accept(host, state, "mlx5_0:x", check=False).returncode == 2


def test_one_lane_is_expected_at_four_below_xdr(host, state, look):
    host.add_adapter("narrow", "50 Gb/sec (1X HDR)")
    host.add_adapter("plane", "200 Gb/sec (1X XDR)")
    host.add_adapter("roce", "25 Gb/sec (1X EDR)", "Ethernet")
    assert {sample.labels["device"]: sample.value for sample in look().find(EXPECTED)} == {
        "narrow": 25e9, "plane": 25e9, "roce": 25e9 / 8}
    accept(host, state)
    assert look().get(EXPECTED, device="narrow") == 6.25e9


def test_a_declared_rate_is_as_ibstat_prints_it(host, look):
    for name in "a", "b", "c":
        host.add_adapter(name)
    host.add_adapter("roce", link_layer="Ethernet")
    metrics = look("--expect.rate=b=56,c=200,roce=40,40")
    assert {sample.labels["device"]: sample.value for sample in metrics.find(EXPECTED)} == {
        "a": 4e9, "b": 6818181818, "c": 25e9, "roce": 5e9}


def test_only_a_port_that_was_up_is_expected(host, look):
    adapter = host.add_adapter("mlx4_0")
    write(adapter.add_port(2, "10 Gb/sec (4X SDR)"), DOWN)
    virtual = host.add_adapter("mlx5_vf")
    link(virtual.function / "physfn", adapter.function)
    look()
    for port in adapter.port(1), virtual.port():
        write(port, DOWN)
    (sample,) = look().find(EXPECTED)
    assert (sample.labels, sample.value) == ({"device": "mlx4_0", "port": "1"}, 50e9)


def test_a_function_whose_driver_failed_is_missing(host, state, look):
    failed, renamed, _ = (host.add_adapter(f"mlx5_{number}") for number in range(3))
    look()
    unplug(host, failed)
    classes = host.sysfs / "class/infiniband"
    (classes / renamed.name).rename(classes / "ibp2s0")
    assert look("--host.exclude=mlx5_2").labels("infiniband_device_missing") == {
        "device": "mlx5_0", "guid": "0x02005e1000000100", "pci_address": "0001:01:00.0"}
    assert not look("--host.exclude=mlx5_0").find("infiniband_device_missing")
    accept(host, state, "mlx5_0")
    assert not look().find("infiniband_device_missing")


def test_what_is_gone_is_forgotten_in_time(host, state, serve):
    adapter = host.add_adapter("mlx5_0")
    daemon = serve(host, f"--path.state={state}", "--baseline.forget-after=1s")
    daemon.scrape()
    unplug(host, adapter)
    daemon.scrape_until(lambda m: "mlx5_0" not in m.text, "the device to be forgotten")
    wait_until(lambda: "mlx5_0" not in (state / "host.json").read_text(), "the file to follow")
    assert "mlx5_0 port 1 is forgotten, as it has been gone for " in daemon.log


@pytest.mark.parametrize("damage", ["", "{", '{"version": 1, "ports": [{}]}', '{"version": 99}'])
def test_a_damaged_file_is_left_alone_and_loses_nothing(host, state, look, damage):
    adapter = host.add_adapter("mlx5_0")
    look()
    write(adapter.port(), DOWN)
    (state / "host.json").write_text(damage)
    for _ in range(2):
        metrics = look()
        assert metrics.get(EXPECTED) == 50e9 and metrics.get("ibwatch_state_stored") == 0
        assert "cannot use" in metrics.log and (state / "host.json").read_text() == damage
        assert faults(metrics) == {"unwritable"}

    (state / "host.json.copy").write_text(damage)
    host.add_adapter("mlx5_1")
    metrics = look()
    assert metrics.values_of("device", EXPECTED) == {"mlx5_1"}
    assert faults(metrics) == {"lost", "unwritable"}
    assert accept(host, state, check=False).returncode == 1
    assert [path.read_text() for path in state.iterdir()] == [damage] * 2


@pytest.mark.release_only  # the sanitizers write files of their own
def test_a_full_disk_loses_nothing(host, state, look):
    host.add_adapter("mlx5_0")
    look()
    stored = (state / "host.json").read_bytes()
    host.add_adapter("mlx5_1")
    (state / "host.json.0badc0de.tmp").write_text("left by a kill")
    done = run("prlimit", "--fsize=100", PROGRAM, "dump", *host_flags(host),
               f"--path.state={state}")
    assert "cannot write" in done.stderr and 'stored{file="host.json"} 0' in done.stdout
    assert faults(Metrics(done.stdout)) == {"unwritable"}
    assert (state / "host.json").read_bytes() == stored
    assert sorted(os.listdir(state)) == ["host.json", "host.json.copy"]


def test_the_faults_end_when_the_damaged_files_are_removed(host, state, serve):
    host.add_adapter("mlx5_0")
    state.mkdir()
    files = [state / "host.json", state / "host.json.copy"]
    for file in files:
        file.write_text("{")
    daemon = serve(host, f"--path.state={state}")
    daemon.scrape_until(lambda m: faults(m) == {"lost", "unwritable"}, "both faults")
    for file in files:
        file.unlink()
    metrics = daemon.scrape_until(
        lambda m: m.get("ibwatch_state_stored", file="host.json") and all(map(Path.exists, files)),
        "the write")
    assert not faults(metrics)


def test_without_a_folder_the_baseline_lives_in_memory(host, serve):
    adapter = host.add_adapter("mlx5_0")
    daemon = serve(host, "--path.state=/no/such/state")
    daemon.scrape_until(lambda m: faults(m) == {"unwritable"}, "the write to fail")
    write(adapter.port(), DOWN)
    assert daemon.scrape().get(EXPECTED) == 50e9
    assert daemon.log.count("the baseline is kept in memory only") == 1


def test_version_1_of_the_state_files_opens_whole(host, state, look):
    shutil.copytree(ROOT / "tests/fixtures/state-1", state)
    write(host.add_adapter("mlx5_0").port(), DOWN)
    metrics = look("--collector.fabric", "--baseline.forget-after=3650d")
    assert "cannot use" not in metrics.log
    assert metrics.get("infiniband_port_info", device="mlx5_0", expected_link="4X HDR",
                       peer_node="leaf01", peer_port=7) == 1
    assert metrics.labels("infiniband_device_missing")["device"] == "mlx5_1"
    assert {(labels["node"], labels["port"], labels["peer_node"], labels["expected_link"])
            for _, labels, *_ in metrics.find("infiniband_fabric_port_info")} == {
        ("leaf01", "1", "manager", "4X HDR"), ("manager", "1", "leaf01", "4X HDR"),
        ("leaf01", "7", "caf\\xe9", "1X EDR"), ("caf\\xe9", "1", "leaf01", "1X EDR"),
        ("leaf01", "8", "gateway", "2X NDR"), ("gateway", "2", "leaf01", "2X NDR")}
    assert metrics.get("infiniband_fabric_sm_info", node="manager",
                       subnet="0x02005e2000000010") == 1


def test_a_stored_spare_bears_the_name_of_the_switch_that_it_replaced(state, look):
    shutil.copytree(ROOT / "tests/fixtures/state-1-spares", state)
    metrics = look("--collector.fabric", "--baseline.forget-after=3650d")
    assert metrics.labels("infiniband_fabric_node_info", guid="0x02005e2000000050")[
        "node"] == "leaf01"


@pytest.mark.parametrize("wanted, expected_up, missing, down, unseen", [
    ("2", "a b", "", 0, 0),
    ("3", "a b", "", 1, 0),
    ("4", "a b c d", "", 0, 0),
    ("6", "a b c d", "", 0, 2),
    ("c:1,3", "a b c", "", 0, 0),
    ("[cd],e:1,5", "a b c d", "e", 0, 0),
    ("c:2,e*", "a b", "c:2 e*", None, None),
    ("c:01", "a b c", "", None, None),
])
def test_expected_ports(host, look, wanted, expected_up, missing, down, unseen):
    for name in "abcd":
        write(host.add_adapter(name).port(), DOWN if name in "cd" else {})
    metrics = look(f"--expect.ports={wanted}")
    assert metrics.values_of("device", "infiniband_port_expected_up") == set(expected_up.split())
    assert metrics.values_of("device", "infiniband_device_missing") == set(missing.split())
    assert metrics.get("infiniband_expected_ports_down") == down
    assert metrics.get("infiniband_expected_ports_missing") == unseen


def test_a_remembered_adapter_is_not_missed_twice(host, look):
    adapter = host.add_adapter("mlx5_0")
    look()
    unplug(host, adapter)
    metrics = look("--expect.ports=mlx5_0,1")
    assert metrics.labels("infiniband_device_missing")["pci_address"] == "0001:01:00.0"
    assert metrics.get("infiniband_expected_ports_missing") == 0
