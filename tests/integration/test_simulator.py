"""The pma and sm collectors on ibsim, against perfquery, sminfo and smpquery."""

import re
import shutil

import pytest

from meter import descriptors
from rig import PROGRAM, ROOT, Daemon, Metrics, dump, host_flags, run
from sample_host import Host, with_colons, write
from simulator import ERRORS, TRAFFIC, Simulator, fields


@pytest.fixture
def fabric(folder, started):
    return started(Simulator(folder, ROOT / "tests/fixtures/one-switch.topo"))


def sminfo(fabric):
    found = re.search(r"sm lid (\d+) sm guid (\S+), activity count (\d+) priority (\d+) "
                      r"state (\d+)", fabric.run("node07", "sminfo").stdout)
    return dict(zip(("lid", "guid", "activity", "priority", "state"),
                    (int(number, 0) for number in found.groups())))


def test_dump_equals_perfquery_and_sminfo(fabric):
    fabric.start_sm("manager", "--priority", "9", "--sweep", "0")
    fabric.console(*(f'PerformanceSet "node07"[1] PortCounters.{name}={number + 1}'
                     for number, name in enumerate(ERRORS)))
    fabric.console(*(f'PerformanceSet "node07"[1] PortCountersExtended.{name}={number + 1 << 40}'
                     for number, name in enumerate(TRAFFIC)))

    # Asking is itself traffic and activity, so ours must lie between two of theirs.
    before = fields(fabric.run("node07", "perfquery", "-x").stdout), sminfo(fabric)
    done = fabric.run("node07", PROGRAM, "dump")
    after = fields(fabric.run("node07", "perfquery", "-x").stdout), sminfo(fabric)
    metrics = Metrics(done.stdout)
    assert "ibwatch" not in done.stderr

    errors = fields(fabric.run("node07", "perfquery").stdout)
    for name, ending in ERRORS.items():
        assert metrics.get(f"infiniband_port_{ending}_total", device="ibsim0") == int(errors[name])
    assert len({errors[name] for name in ERRORS}) == len(ERRORS)
    for name, ending in TRAFFIC.items():
        ours = metrics.get(f"infiniband_port_{ending}_total") / (4 if "Data" in name else 1)
        assert 1 << 40 <= int(before[0][name]) <= ours <= int(after[0][name])

    labels = metrics.labels("infiniband_sm_info", device="ibsim0", port=1, node="manager")
    assert (int(labels["guid"], 16), int(labels["lid"])) == (after[1]["guid"], after[1]["lid"])
    assert metrics.get("infiniband_sm_up") == 1
    assert metrics.get("infiniband_sm_state") == after[1]["state"] == 3
    assert metrics.get("infiniband_sm_priority") == after[1]["priority"] == 9
    activity = metrics.get("infiniband_sm_activity_total")
    assert before[1]["activity"] < activity < after[1]["activity"]

    switch = fields(fabric.run("node07", "smpquery", "-D", "nodeinfo", "0,1").stdout)
    assert metrics.get("infiniband_port_info", peer_guid=switch["Guid"], peer_node="leaf01",
                       peer_port=7, speed="HDR") == 1
    assert metrics.get("infiniband_port_rate_bytes_per_second") == 25e9


@pytest.mark.release_only
def test_the_name_of_the_preloaded_library_does_not_matter(folder, fabric):
    """ibsim's library reads past a buffer, and ASan's suppression for that goes by its name."""
    env = fabric.env("node07")
    env["LD_PRELOAD"] = shutil.copy(env["LD_PRELOAD"], str(folder / "other.so"))
    done = run(PROGRAM, "dump", env=env, cwd=folder)
    assert Metrics(done.stdout).get("infiniband_port_state", device="ibsim0") == 2
    assert "ibwatch" not in done.stderr


def test_thousands_of_open_files_leave_the_simulator_its_descriptors(folder, started, fabric):
    host = Host(folder / "large")
    for number in range(40):
        host.add_adapter(f"mlx5_{number}")
    daemon = started(Daemon(folder, *host_flags(host), "--host.max-age=0s",
                            env=fabric.env("node07")))
    assert len(daemon.scrape().find("infiniband_port_state")) == 40
    assert descriptors(daemon) > 1024

    shutil.rmtree(host.sysfs / "class/infiniband")
    assert not daemon.scrape().find("infiniband_port_state")
    assert daemon.stop() == 0


def test_without_an_sm_the_far_end_is_still_known(fabric):
    metrics = Metrics(fabric.run("node07", PROGRAM, "dump").stdout)
    assert metrics.get("infiniband_port_state") == 2
    assert metrics.get("infiniband_sm_up") == 0
    assert metrics.labels("infiniband_port_info")["peer_node"] == "leaf01"
    assert {sample.value for sample in metrics.find("ibwatch_collector_success")} == {1}


def test_a_daemon_sees_the_sm_die_and_another_take_over(folder, started, fabric):
    first = fabric.start_sm("manager")
    daemon = started(Daemon(folder, "--host.max-age=0s", "--sm.interval=200ms",
                            env=fabric.env("node07")))
    daemon.scrape_until(lambda m: m.get("infiniband_sm_up") == 1, "the first master")
    first.stop()
    metrics = daemon.scrape_until(lambda m: m.get("infiniband_sm_up") == 0, "its death")
    assert metrics.get("infiniband_port_symbol_errors_total") == 0
    fabric.start_sm("leaf01")
    daemon.scrape_until(lambda m: m.find("infiniband_sm_info", node="leaf01"), "the next master")


def test_a_port_is_tied_to_sysfs_by_guid(folder, fabric, host):
    fabric.start_sm("manager")
    fabric.console('PerformanceSet "node07"[1] PortCounters.LinkDownedCounter=255')
    own = fields(fabric.run("node07", "smpquery", "-D", "nodeinfo", "0").stdout)
    guid = int(own["PortGuid"], 0)
    port = host.add_adapter("mlx5_0").port()
    write(port, {"gids/0": with_colons(guid, 32, 4), "counters/link_downed": "N/A (no PMA)",
                 "counters/port_rcv_packets": 7})
    host.add_adapter("mlx5_1")
    metrics = dump(host, env=fabric.env("node07"), cwd=folder)
    assert metrics.values_of("device", "infiniband_sm_up") == {"mlx5_0"}
    assert metrics.get("infiniband_port_receive_packets_total", device="mlx5_0") == 7
    assert metrics.get("infiniband_port_counter_saturated", device="mlx5_0",
                       counter="link_downed") == 1
    assert "ibsim0" not in metrics.text


def test_a_host_remembers_the_far_end_of_its_cable(folder, fabric):
    def look():
        return Metrics(fabric.run("node07", PROGRAM, "dump", f"--path.state={folder}/state").stdout)
    look()
    fabric.console('Unlink "leaf01"[7]')
    metrics = look()
    assert metrics.get("infiniband_port_state") == 1
    assert metrics.get("infiniband_port_info", peer_node="leaf01", peer_port=7) == 1

    fabric.console('Link "leaf01"[4] "node07"[1]')
    metrics = look()
    assert metrics.get("infiniband_port_cabling_changed") == 1
    assert metrics.get("infiniband_port_info", peer_port=4, expected_peer_port=7) == 1
    fabric.run("node07", PROGRAM, "accept", f"--path.state={folder}/state", "ibsim0")
    assert look().get("infiniband_port_cabling_changed") is None
