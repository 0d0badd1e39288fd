"""What the journal writes while all is well, and how fast it stores a power cut."""

import re
import tempfile
import time
from pathlib import Path

from host import build_host
from journal_view import page
from meter import await_sweep
from rig import ROOT, Daemon, host_flags, wait_until
from scale import tree_of, watched
from simulator import SimulatedFabric

QUIET_SECONDS, DAY, HOST_HEARTBEAT = 130, 86400, 1800


def written(daemon):
    """The bytes that the journal's thread has had the disk write."""
    for task in Path(f"/proc/{daemon.process.pid}/task").iterdir():
        if (task / "comm").read_text().strip() == "ibwatch-journal":
            return int(re.search(r"\nwrite_bytes: (\d+)", (task / "io").read_text())[1])


def once_known(daemon, target):
    wait_until(lambda: not page(daemon, f"target={target}")["unmatched"], "the first look")
    return written(daemon)


def measure_fabric(simulator):
    simulator.start_sm("node002", "--sweep", "0").stop()
    with watched(simulator, 15) as daemon:
        once_known(daemon, "node001")
        await_sweep(daemon)
        first = written(daemon)
        time.sleep(QUIET_SECONDS)
        quiet = written(daemon) - first

        hosts = [name for name, node in simulator.nodes.items() if not node.is_switch][-10000:]
        await_sweep(daemon)
        simulator.console(*(f'Unlink "{name}"' for name in hosts))
        daemon.wait_for_log("fabric: swept", daemon.log.count("fabric: swept") + 1)
        swept = time.perf_counter()
        (cut,) = wait_until(lambda: page(daemon, "kind=link_down")["events"], "the power cut")
        seconds = time.perf_counter() - swept
    assert first and cut["count"] == len(cut["places"]) == len(hosts), cut["summary"]
    return {"10,240 hosts: the first sweep's checkpoints": f"{first / 1e6:.1f} MB",
            "10,240 hosts: a quiet day": f"{quiet / QUIET_SECONDS * DAY / 1e6:.1f} MB",
            "10,000 links down, from the end of the sweep until the event has been read":
                f"{seconds:.2f} s"}


def measure_host(folder):
    """A reload writes as a heartbeat does, and need not be waited for."""
    with Daemon(folder, *host_flags(build_host(folder, 8)), f"--path.state={folder}/state",
                "--host.interval=1s") as daemon:
        before = once_known(daemon, "mlx5_0")
        time.sleep(20)
        assert before and written(daemon) - before == 0, "an idle agent writes between heartbeats"
        for _ in range(DAY // HOST_HEARTBEAT):
            last = written(daemon)
            assert daemon.reload()
            wait_until(lambda: written(daemon) > last, "the write")
        return {"An idle host: a day's heartbeats": f"{(written(daemon) - before) / 1e6:.2f} MB"}


def main(folder):
    print("| | Measured |\n|---|---|")
    figures = measure_host(folder)
    with tempfile.TemporaryDirectory() as scratch, \
            SimulatedFabric(Path(scratch), tree_of(10)) as simulator:
        figures |= measure_fabric(simulator)
    for title, text in figures.items():
        print(f"| {title} | {text} |")
    print()


if __name__ == "__main__":
    # A file system in memory would count no writes.
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as scratch:
        main(Path(scratch))
