"""ibwatch verify with a plan of 100,000 cables."""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from plans import cables_of, plan_text
from rig import ENVIRONMENT, PROGRAM
from sample_fabric import fat_tree
from simulator import SimulatedFabric

RUNS = 5
TARGET_SECONDS = 2


def seconds_of(simulator, status, *arguments):
    def once():
        started = time.perf_counter()
        done = subprocess.run([PROGRAM, *arguments], cwd=simulator.folder,
                              env={**ENVIRONMENT, **simulator.env("node001")},
                              stdout=subprocess.DEVNULL)
        assert done.returncode == status
        return time.perf_counter() - started
    return statistics.median(once() for _ in range(RUNS))


def main(folder):
    """Only one pod is there, so nearly every cable gives a finding, which is the most work."""
    design = fat_tree(leaves=32, spines=32, ports=64, pods=33, cores=1024)
    cables = cables_of(design)
    once, twice = folder / "once.csv", folder / "twice.csv"
    once.write_text(plan_text(cables))
    twice.write_text(plan_text(cables + [(*row[2:4], *row[:2], row[4]) for row in cables]))
    with SimulatedFabric(folder, fat_tree(leaves=32, spines=32, ports=64)) as simulator:
        simulator.start_sm("node002", "--sweep", "0")
        report = json.loads(
            simulator.run("node001", PROGRAM, "verify", once, "--json", check=False).stdout)
        assert (report["correct"], len(report["findings"])) == (2048, len(cables) - 2048)
        print(f"A plan of {len(cables):,} cables, of which 2,048 are there; medians of {RUNS}\n")
        print(f"| | Measured | Under {TARGET_SECONDS} s |\n|---|---|---|")
        for title, status, arguments in (
                ("Reading the plan", 0, ("config", "--check", f"--fabric.topology={once}")),
                ("`verify`, as a table", 2, ("verify", once)),
                ("`verify`, as CSV", 2, ("verify", once, "--format=csv")),
                ("`verify`, as JSON", 2, ("verify", once, "--json")),
                ("`verify`, with each cable from both ends", 2, ("verify", twice))):
            seconds = seconds_of(simulator, status, *arguments)
            print(f"| {title} | {seconds:.2f} s | {'yes' if seconds < TARGET_SECONDS else 'no'} |")
        print()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
