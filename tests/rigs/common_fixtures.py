"""The fixtures of the integration tests and the slow ones."""

import contextlib
import shutil
import tempfile
from pathlib import Path

import pytest

from fabric_view import Watcher
from phy_scene import build_scene
from rig import Daemon, host_flags
from sample_fabric import fat_tree
from sample_host import Host, build_sample
from sample_phy import Hardware
from sample_slurm import Slurm
from simulator import SimulatedFabric


@pytest.fixture
def folder():
    """Short, as it holds unix sockets."""
    path = Path(tempfile.mkdtemp(prefix="ibwatch-"))
    yield path
    shutil.rmtree(path)


@pytest.fixture
def started(folder):
    """Takes a server and ends it after the test."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def host(folder):
    return Host(folder / "host")


@pytest.fixture
def sample(folder):
    return build_sample(folder / "sample")


@pytest.fixture
def serve(folder, started):
    def start(host, *flags, env=None):
        env = {"IBWATCH_HOST_MAX_AGE": "0s", "IBWATCH_HOST_TIMEOUT": "30s", **(env or {})}
        return started(Daemon(folder, *host_flags(host), *flags, env=env))
    return start


@pytest.fixture
def port(host):
    return host.add_adapter("mlx5_0").port()


@pytest.fixture
def notifier(folder, host, port, serve):
    """Starts an agent on a host with one port, whose alerts fire and are sent at once."""
    def start(*flags):
        daemon = serve(host, "--alerts.hold=0s", "--host.interval=100ms", "--log.level=debug",
                       "--alerts.group-wait=0s", f"--path.state={folder}/state", *flags)
        daemon.alerts()
        return daemon
    return start


@pytest.fixture
def simulate(folder, started):
    def start(fabric=None, sm=True):
        simulator = started(SimulatedFabric(folder, fabric or fat_tree(4, 2, 8)))
        if sm:
            simulator.sm = simulator.start_sm("node002", "--sweep", "1")
        return simulator
    return start


@pytest.fixture
def fabric(simulate):
    return simulate()


@pytest.fixture
def equip(folder, simulate):
    """Simulates a fabric whose nodes answer NVIDIA's vendor MADs, from its `hardware`."""
    def start(hardware=None):
        hardware = hardware or Hardware(folder / "hardware", fat_tree(2, 2, 4))
        simulator = simulate(hardware.fabric)
        simulator.attach(hardware)
        simulator.hardware = hardware
        return simulator
    return start


@pytest.fixture
def scene(folder, equip):
    """The fabric that NVIDIA's tools have read into tests/golden/phy.json."""
    return equip(build_scene(folder / "hardware"))


@pytest.fixture
def watch(folder, started):
    return lambda simulator, *flags, **options: started(
        Watcher(folder, simulator, *flags, **options))


@pytest.fixture
def slurmrestd(started):
    """A made-up one whose nodes are the hosts of `fabric`. `flags` make ibwatch poll it."""
    slurm = started(Slurm(f"node{number:03d}" for number in range(1, 17)))
    slurm.flags = f"--jobs.slurmrestd={slurm.address}", "--jobs.interval=100ms"
    return slurm
