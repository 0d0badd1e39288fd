"""A state folder that is locked, or on a disk that hangs, holds up nothing but its own files."""

import fcntl
import json
import os

import pytest

from fabric_view import US
from rig import (ENVIRONMENT, PATIENCE, PROGRAM, Daemon, Process, dump, host_flags, preload,
                 wait_until)
from sample_host import DOWN, write

STORED, LOST, UNWRITABLE = (f"ibwatch_state_{name}" for name in ("stored", "lost", "unwritable"))
MISSING = "infiniband_device_missing"
PORT_DOWN = "critical PortDown: here mlx5_0 port 1 is down"


class Disk:
    def __init__(self, folder):
        self.folder, self.state = folder, folder / "state"
        self.flags = [f"--path.state={self.state}", "--alerts.hold=0s"]
        self.env = {"LD_PRELOAD": preload(folder, "stuck_disk"), "STUCK_DISK": str(folder)}

    def block(self, call):
        (self.folder / call).touch()

    def release(self, call):
        (self.folder / call).unlink()

    def has_blocked(self, call):
        return (self.folder / f"{call}.blocked").exists()

    def read(self, name):
        return json.loads((self.state / name).read_text())

    def devices(self):
        return {port["device"] for port in self.read("host.json")["ports"]}


@pytest.fixture
def disk(folder):
    return Disk(folder)


@pytest.fixture
def adapter(host):
    return host.add_adapter("mlx5_0")


def wait_until_stored(daemon):
    return daemon.scrape_until(
        lambda m: m.get(STORED, file="host.json") and not m.find(UNWRITABLE) and not m.find(LOST),
        "the state to be stored")


@pytest.mark.parametrize("call", ["stat", "rename"])
def test_a_daemon_goes_on_while_the_disk_hangs_and_catches_up(host, adapter, disk, serve, call):
    daemon = serve(host, *disk.flags, env=disk.env)
    wait_until_stored(daemon)
    disk.block(call)
    host.add_adapter("mlx5_1")
    daemon.scrape_until(lambda m: disk.has_blocked(call), "the disk to block")

    write(adapter.port(), DOWN)
    host.add_adapter("mlx5_2")
    daemon.expect_alerts(PORT_DOWN)
    assert len(json.loads(daemon.request("/api/v1/links").body)["links"]) == 3
    assert daemon.reload()
    metrics = daemon.scrape_until(lambda m: m.get(UNWRITABLE, file="host.json"), "the fault")
    assert metrics.get(STORED, file="host.json") == 0 and not metrics.find(LOST)
    daemon.scrape_until(lambda m: "host.json: the disk has not answered" in daemon.log, "the log")
    assert disk.devices() == {"mlx5_0"}

    disk.release(call)
    daemon.scrape_until(lambda m: len(disk.devices()) == 3 and m.get(STORED, file="alerts.json")
                        and disk.read("alerts.json")["firing"], "the files to catch up")
    wait_until_stored(daemon)
    assert daemon.log.count("host.json: the disk has not answered") == 1


@pytest.mark.parametrize("call", ["stat", "rename"])
def test_a_daemon_starts_and_exits_while_the_disk_hangs(host, adapter, disk, serve, call):
    disk.block(call)
    daemon = serve(host, *disk.flags, env=disk.env)
    daemon.scrape_until(lambda m: disk.has_blocked(call), "the disk to block")
    assert daemon.stop() == 0


def test_a_disk_that_is_slow_to_start_is_no_fault(folder, host, adapter, disk, serve):
    dump(host, *disk.flags)
    (folder / "cold").touch()
    daemon = serve(host, *disk.flags, env=disk.env)
    assert daemon.request("/api/v1/events").status == 200
    assert not daemon.scrape().find(LOST)
    assert daemon.alerts() == [] and "StateFileUnusable" not in daemon.log


def test_what_was_not_read_is_not_overwritten(host, adapter, disk, serve):
    daemon = serve(host, *disk.flags)
    wait_until_stored(daemon)
    host.remove_card(adapter)
    (before,) = wait_until(daemon.alerts, "the alert")
    daemon.scrape_until(lambda m: m.get(STORED, file="alerts.json"), "the alert to be stored")
    daemon.stop()
    (stored,) = disk.read("alerts.json")["firing"]

    host.add_adapter("mlx5_1")
    disk.block("stat")
    daemon = serve(host, *disk.flags, env=disk.env)
    metrics = daemon.scrape()
    assert metrics.values_of("file", LOST) == {"host.json", "alerts.json"}
    assert not metrics.find(MISSING) and disk.devices() == {"mlx5_0"}

    disk.release("stat")
    assert wait_until_stored(daemon).values_of("device", MISSING) == {"mlx5_0"}
    assert disk.devices() == {"mlx5_0", "mlx5_1"}
    wait_until(lambda: any(alert["labels"] == before["labels"] for alert in daemon.alerts()),
               "the alert")
    daemon.stop()
    assert stored in disk.read("alerts.json")["firing"]


def test_a_reload_leaves_a_folder_that_hangs(folder, host, adapter, disk, serve, monkeypatch):
    monkeypatch.delitem(ENVIRONMENT, "IBWATCH_PATH_STATE")
    config = folder / "ibwatch.conf"
    config.write_text(f'path = {{ state = "{disk.state}"; }};')
    disk.block("stat")
    daemon = serve(host, f"--config.file={config}", env=disk.env)
    assert daemon.scrape().get(LOST, file="host.json") == 1
    config.write_text(f'path = {{ state = "{folder}/other"; }};')
    assert daemon.reload()
    wait_until_stored(daemon)
    assert "mlx5_0" in (folder / "other/host.json").read_text()
    disk.release("stat")


def test_a_scrape_does_not_wait_for_the_lock(host, adapter, disk, serve):
    daemon = serve(host, *disk.flags)
    wait_until_stored(daemon)
    lock = os.open(disk.state, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        host.add_adapter("mlx5_1")
        daemon.scrape_until(lambda m: m.get(STORED, file="host.json") == 0, "the write to wait")
        # The scrape has returned before the wait for the lock has ended.
        assert "locked" not in daemon.log
        daemon.scrape_until(lambda m: m.get(UNWRITABLE, file="host.json"), "the fault")
        assert "keeps the folder locked" in daemon.log
    finally:
        os.close(lock)
    wait_until_stored(daemon)
    assert disk.devices() == {"mlx5_0", "mlx5_1"}


def test_sweeps_go_on_while_the_disk_hangs(folder, fabric, disk, started):
    env = fabric.env(US)
    env = {**env, **disk.env, "LD_PRELOAD": f"{env['LD_PRELOAD']} {disk.env['LD_PRELOAD']}"}
    disk.block("rename")
    daemon = started(Daemon(folder, *disk.flags, "--collector.fabric", "--fabric.interval=100ms",
                            env=env))
    daemon.scrape_until(lambda m: (m.get("ibwatch_collector_runs_total", collector="fabric") or 0)
                        > 3 and disk.has_blocked("rename"), "some sweeps")
    disk.release("rename")
    daemon.scrape_until(lambda m: m.get(STORED, file="fabric.json"), "the baseline to be stored")


def test_commands_give_up_and_say_so(folder, host, adapter, disk, started):
    dump(host, *disk.flags)
    disk.block("stat")
    statuses = {"dump": 0, "check": 3, "accept": 1}
    commands = {name: started(Process(folder, PROGRAM, name, *host_flags(host), *disk.flags,
                                      env=disk.env)) for name in statuses}
    for name, command in commands.items():
        assert command.process.wait(PATIENCE) == statuses[name], command.log
        assert "host.json: the disk has not answered within 10 s" in command.log
    assert f'{LOST}{{file="host.json"}} 1' in commands["dump"].log
