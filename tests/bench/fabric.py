"""A 2,048-host fat tree under ibsim, beside ibqueryerrors."""

import signal
import subprocess
import tempfile
import time
from pathlib import Path

from meter import measure_scrapes, medians, megabytes
from rig import ENVIRONMENT, PROGRAM, ROOT, Daemon, tool
from sample_fabric import fat_tree
from simulator import SimulatedFabric

RUNS = 9


def seconds_of(simulator, *command):
    started = time.perf_counter()
    subprocess.run(command, env={**ENVIRONMENT, **simulator.env("node001")},
                   cwd=simulator.folder, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def plant_errors(simulator):
    """So that ibqueryerrors has to list every port, as we do."""
    simulator.console(*(f'PerformanceSet "{name}"[{port}] PortCounters.SymbolErrorCounter={port}'
                        for name, node in simulator.nodes.items() for port in node.links))


def one_round(simulator, daemon):
    """Everything once, in turn, so that a noisy neighbour weighs on all alike."""
    figures = {"eight": measure_scrapes(daemon, 8)["cpu"], **measure_scrapes(daemon)}
    daemon.process.send_signal(signal.SIGSTOP)
    figures["peer"] = seconds_of(simulator, tool("ibqueryerrors"), "--skip-sl", "--data",
                                 "--threshold-file", "/dev/null")
    figures["cold"] = seconds_of(simulator, PROGRAM, "dump", "--collector.fabric")
    figures["ceiling"] = float(simulator.run("node001", ROOT / "build/mad-ceiling").stdout)
    daemon.process.send_signal(signal.SIGCONT)
    return figures


def main(folder):
    with SimulatedFabric(folder, fat_tree(leaves=64, spines=32, ports=64)) as simulator:
        simulator.start_sm("node002", "--sweep", "0")
        plant_errors(simulator)
        with Daemon(folder, "--collector.fabric", "--fabric.interval=3s", "--no-collector.pma",
                    "--no-collector.sm", "--log.level=debug", f"--path.state={folder}/state",
                    env=simulator.env("node001")) as daemon:
            first, *rounds = (one_round(simulator, daemon) for _ in range(RUNS + 1))
            memory = megabytes(daemon)
    peer, steady, cold, scrape, ceiling, one, eight = map(
        medians(rounds).get, ("peer", "seconds", "cold", "scrape", "ceiling", "cpu", "eight"))
    mads = (rounds[-1]["sent"] - first["sent"]) / (rounds[-1]["runs"] - first["runs"])

    print(f"2,048 hosts, 96 switches, 8,192 link ends; medians of {RUNS}\n")
    print("| | Measured | Beside `ibqueryerrors` |\n|---|---|---|")
    for title, seconds in (("`ibqueryerrors`", peer), ("Steady sweep", steady),
                           ("Cold `dump`", cold), ("First gzip scrape of a sweep", scrape)):
        print(f"| {title} | {seconds:.3f} s | {seconds / peer:.2f} |")
    print(f"| CPU for one scraper; for eight at once | {one:.3f} s; {eight:.3f} s, or "
          f"{eight / one:.2f} times | |")
    print(f"| Peak memory while scraped | {memory:.1f} MB | |")
    print(f"| MADs in a steady sweep | {mads:,.0f} | |")
    print(f"| MADs a second | {mads / steady:,.0f}, or {mads / steady / ceiling:.0%} of the "
          f"simulator's {ceiling:,.0f} | |\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
