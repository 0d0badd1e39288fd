"""201 SIGKILLs, each in the middle of storing a state file."""

import json
import signal

import pytest

from fabric_view import US, Watcher
from rig import PATIENCE, PROGRAM, Process, host_flags, preload, unplug, wait_until
from sample_fabric import Fabric, connect
from simulator import SimulatedFabric

KILLS = 67  # for each of the three files
STEPS = 6  # for each of the two copies: written, named but not in place, and in place
FIRST_STEP_THAT_STORES = 2

pytestmark = pytest.mark.release_only  # a sanitizer has no say in a kill


class Kills:
    """Before each start, something new takes the place of what was there. That is then in the
    state file only, so a loss cannot be made good."""

    def __init__(self, folder, file, items):
        self.folder, self.state, self.file, self.items = folder, folder / "state", file, items
        self.library = preload(folder, "kill_in_write")
        self.flags = [f"--path.state={self.state}", "--alerts.hold=0s"]
        self.stored = set()

    def read(self, name):
        return self.items(json.loads((self.state / name).read_text()))

    def start_and_kill(self, number, *flags, env=None):
        step, env = number % STEPS, env or {}
        self.stored = self.read(self.file)
        in_copy = self.read(f"{self.file}.copy")
        with Process(self.folder, PROGRAM, "--web.listen-address=", *self.flags, *flags, env={
                **env, "LD_PRELOAD": f"{env.get('LD_PRELOAD', '')} {self.library}",
                "KILL_FILE": f"{self.state}/{self.file}", "KILL_STEP": str(step)}) as daemon:
            assert daemon.process.wait(PATIENCE) == -signal.SIGKILL
        assert "cannot use" not in daemon.log

        now = self.read(self.file)
        assert now > self.stored if step >= FIRST_STEP_THAT_STORES else now == self.stored
        assert self.read(f"{self.file}.copy") == (now if step == STEPS - 1 else in_copy)
        # Only a kill between the naming and the renaming leaves one, and the next write removes it.
        assert len(list(self.state.glob(f"{self.file}*.tmp"))) == (step % 3 == 1)
        self.stored = now


def missing_at_last(kills, daemon):
    missing = {alert["labels"]["device"] for alert in daemon.alerts()}
    assert daemon.stop() == 0 and not list(kills.state.glob("*.tmp"))
    assert len(kills.stored) > KILLS / 2
    return missing


def test_no_adapter_is_lost(folder, host, serve):
    kills = Kills(folder, "host.json",
                  lambda state: {(port["device"], port["link"]) for port in state["ports"]})
    adapter = host.add_adapter("first")
    daemon = serve(host, *kills.flags)
    wait_until((kills.state / "host.json.copy").exists, "the baseline")
    daemon.stop()
    for number in range(KILLS):
        unplug(host, adapter)
        adapter = host.add_adapter(f"mlx5_{number}")
        kills.start_and_kill(number, *host_flags(host))

    unplug(host, adapter)
    host.add_adapter("last")
    missing = missing_at_last(kills, serve(host, *kills.flags))
    assert {device for device, _ in kills.stored} <= missing


def test_no_alert_is_lost(folder, host, serve):
    """The new alerts come from a setting, because a kill may come before host.json is written."""
    kills = Kills(folder, "alerts.json", lambda state: {
        (alert["labels"]["device"], alert["fired_ms"]) for alert in state["firing"]})
    host.add_adapter("mlx5_0")
    expected = "--expect.ports=never"
    daemon = serve(host, *kills.flags, expected)
    daemon.expect_alerts("critical AdapterMissing: here has no adapter never")
    daemon.stop()
    for number in range(KILLS):
        expected += f",never{number}"
        kills.start_and_kill(number, *host_flags(host), expected)

    missing = missing_at_last(kills, serve(host, *kills.flags, expected))
    assert {device for device, _ in kills.stored} <= missing
    assert kills.stored <= kills.read("alerts.json")


def switch_with_a_host_on(port):
    fabric = Fabric()
    switch, us = fabric.add("leaf", KILLS + 3, True), fabric.add(US)
    connect(switch, KILLS + 3, us, 1)
    visitor = fabric.add(f"visitor{port}")
    visitor.guid += port << 8
    connect(switch, port, visitor, 1)
    return fabric


def test_no_cable_is_lost(folder):
    """Each start has its own ibsim, which would keep a killed client's place."""
    kills = Kills(folder, "fabric.json", lambda state: {tuple(cable[:4])
                                                        for cable in state["cables"]})

    def cables_seen_with(port):
        with SimulatedFabric(folder, switch_with_a_host_on(port)) as simulator:
            with Watcher(folder, simulator) as watcher:
                return watcher.view().values_of("cable", "infiniband_fabric_port_info")
    cables_seen_with(KILLS + 1)
    for number in range(KILLS):
        with SimulatedFabric(folder, switch_with_a_host_on(number + 1)) as simulator:
            kills.start_and_kill(number, "--collector.fabric", env=simulator.env(US))
    assert len(cables_seen_with(KILLS + 2)) == len(kills.stored) + 1 > KILLS / 2
    assert not list(kills.state.glob("*.tmp"))
