"""10,240 hosts scraped by Prometheus, and memory over 500 sweeps with links flapping."""

import random
import statistics
import tempfile
import time
from pathlib import Path

from meter import megabytes, scrape_gzip, sweep_figures
from rig import Daemon, warnings
from sample_fabric import fat_tree
from servers import Prometheus
from simulator import SimulatedFabric

SCRAPES, SWEEPS = 4, 500


def watch(folder, simulator, *flags):
    return Daemon(folder, "--collector.fabric", f"--path.state={folder}/state", "--log.level=debug",
                  *flags, env=simulator.env("node001"))


def lose_switches(simulator, daemon):
    """Ten leaves, five spines and five cores, with errors on every 16th of the other ports."""
    lost = [*(f"leaf{number * 32 - 5}" for number in range(1, 11)),
            *(f"spine{number * 64 - 7}" for number in range(1, 6)),
            *(f"core{number * 30}" for number in range(1, 6))]
    simulator.console(*(f'Unlink "{name}"' for name in lost))
    simulator.console(*(f'PerformanceSet "{name}"[{port}] PortCounters.SymbolErrorCounter=5'
                        for name, node in simulator.nodes.items() if node.is_switch
                        for port in range(1, node.ports, 16)))
    with simulator.start_sm("node002", "--sweep", "0"):
        rounds = []
        for _ in range(6):
            daemon.wait_for_log("fabric: swept", daemon.log.count("fabric: swept") + 1)
            alerts = warnings(daemon.alerts())
            rounds.append(sweep_figures(scrape_gzip(daemon)))
    sweep, rules = (statistics.median(figures[name] for figures in rounds[1:])
                    for name in ("seconds", "rules"))
    return [(f"Warnings and worse after losing {len(lost)} switches", len(alerts), "d"),
            ("Of these, `SwitchLost`", sum("SwitchLost" in alert for alert in alerts), "d"),
            ("Evaluating all rules then, s", rules, ".3f"),
            ("That as a part of a sweep", rules / sweep, ".3f")]


def large_fabric(folder):
    fabric = fat_tree(leaves=32, spines=32, ports=64, pods=10, cores=160)
    with SimulatedFabric(folder, fabric) as simulator:
        simulator.start_sm("node002", "--sweep", "0").stop()
        # The host's readings would only have the rules evaluated again, on the same sweep.
        with watch(folder, simulator, "--alerts.hold=0s", "--host.interval=1h",
                   "--host.max-age=1h") as daemon:
            daemon.wait_for_log("collector fabric: swept", 2)
            started = time.perf_counter()
            body = scrape_gzip(daemon)
            answer = time.perf_counter() - started
            sweep = sweep_figures(body)["seconds"]
            with Prometheus(folder, daemon.address, "15s") as prometheus:
                prometheus.wait_for(f"count_over_time(up[10m]) >= {SCRAPES}", 600)
                rows = [(title, prometheus.query(query)[0][1], form) for title, query, form in (
                    ("Link ends in Prometheus", "count(infiniband_fabric_port_state)", ",.0f"),
                    ("Series", "scrape_samples_scraped", ",.0f"),
                    ("Scrapes inside the 10 s time-out", "avg_over_time(up[10m])", ".0%"),
                    ("Prometheus's last scrape with storing, s", "scrape_duration_seconds", ".1f"),
                    ("Its first, which creates the series, s",
                     "max_over_time(scrape_duration_seconds[10m])", ".1f"))]
            return [("Steady sweep, s", sweep, ".1f"),
                    ("First gzip scrape of a sweep, s", answer, ".1f"), *rows,
                    ("Peak memory, MB", megabytes(daemon), ".1f"),
                    *lose_switches(simulator, daemon)]


def flapping(folder):
    choose = random.Random(1).choice
    with SimulatedFabric(folder, fat_tree(leaves=8, spines=4, ports=16)) as simulator:
        simulator.start_sm("node002", "--sweep", "1")
        with watch(folder, simulator, "--fabric.interval=50ms") as daemon:
            rows = []
            for sweep in range(10, SWEEPS + 1, 10):
                port = f'"leaf0{choose(range(2, 9))}"[{choose(range(1, 17))}]'
                for command, until in (f"Unlink {port}", sweep - 5), (f"ReLink {port}", sweep):
                    simulator.console(command)
                    daemon.wait_for_log("collector fabric: swept", until)
                    scrape_gzip(daemon)
                if sweep in (100, 300, SWEEPS):
                    rows.append((f"64 hosts with links flapping: memory after {sweep} sweeps, MB",
                                 megabytes(daemon, "VmRSS"), ".2f"))
            return rows


if __name__ == "__main__":
    print("| 10,240 hosts and 800 switches | |\n|---|---|")
    for part in large_fabric, flapping:
        with tempfile.TemporaryDirectory() as scratch:
            for title, value, form in part(Path(scratch)):
                print(f"| {title} | {value:{form}} |", flush=True)
