"""10,240 hosts beside 1,024, and then scraped by Prometheus and losing switches."""

import contextlib
import tempfile
import time
from pathlib import Path

from dashboard import Page
from meter import await_sweep, measure_scrapes, medians, megabytes, scrape_gzip, sweep_figures
from rig import Daemon, warnings
from sample_fabric import fat_tree
from servers import Prometheus
from simulator import SimulatedFabric

SCRAPES, SWEEPS = 4, 5


@contextlib.contextmanager
def watched(pods, interval):
    fabric = fat_tree(leaves=32, spines=32, ports=64, pods=pods, cores=16 * pods)
    with tempfile.TemporaryDirectory() as scratch, \
            SimulatedFabric(Path(scratch), fabric) as simulator:
        simulator.start_sm("node002", "--sweep", "0").stop()
        # The host's readings would only have the rules evaluated again, on the same sweep.
        with Daemon(simulator.folder, "--collector.fabric", f"--fabric.interval={interval}",
                    f"--path.state={scratch}/state", "--log.level=debug", "--alerts.hold=0s",
                    "--host.interval=1h", "--host.max-age=1h",
                    env=simulator.env("node001")) as daemon:
            daemon.wait_for_log("fabric: swept")
            yield simulator, daemon


def steady(daemon):
    return {**medians([measure_scrapes(daemon) for _ in range(SWEEPS)]),
            "memory": megabytes(daemon)}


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
        for _ in range(SWEEPS + 1):
            alerts = warnings(await_sweep(daemon))
            rounds.append(sweep_figures(scrape_gzip(daemon)))
    sweep, rules = map(medians(rounds[1:]).get, ("seconds", "rules"))
    return [(f"Warnings and worse after losing {len(lost)} switches", len(alerts), "d"),
            ("Of these, `SwitchLost`", sum("SwitchLost" in alert for alert in alerts), "d"),
            ("Evaluating all rules then, s", rules, ".3f"),
            ("That as a part of a sweep", rules / sweep, ".3f")]


def time_dashboard(prometheus, uid):
    page, seconds = Page(prometheus, uid), []
    for panel in page.panels.values():
        for target in panel["targets"]:
            started = time.perf_counter()
            page.ask(target)
            seconds.append(time.perf_counter() - started)
    return [(f"Slowest query of `{uid}`, s", max(seconds), ".2f"),
            ("All its queries in turn, s", sum(seconds), ".2f")]


def scrape_with_prometheus(simulator, daemon):
    target = {"targets": [daemon.address], "labels": {"cluster": "large"}}
    with Prometheus(simulator.folder, None, "15s", static_configs=[target]) as prometheus:
        prometheus.wait_for(f"count_over_time(up[10m]) >= {SCRAPES}", 600)
        rows = [(title, prometheus.query(query)[0][1], form) for title, query, form in (
            ("Link ends in Prometheus", "count(infiniband_fabric_port_state)", ",.0f"),
            ("Series", "scrape_samples_scraped", ",.0f"),
            ("Scrapes inside the 10 s time-out", "avg_over_time(up[10m])", ".0%"),
            ("Prometheus's last scrape with storing, s", "scrape_duration_seconds", ".1f"),
            ("Its first, which creates the series, s",
             "max_over_time(scrape_duration_seconds[10m])", ".1f"))]
        return rows + [row for uid in ("ibwatch-fabric", "ibwatch-link")
                       for row in time_dashboard(prometheus, uid)]


def main():
    with watched(1, "2s") as (_, daemon):
        small = steady(daemon)
    with watched(10, "15s") as large_fabric:
        large = steady(large_fabric[1])
        rows = scrape_with_prometheus(*large_fabric) + lose_switches(*large_fabric)

    print(f"Medians of {SWEEPS} sweeps\n")
    print("| | 1,024 hosts | 10,240 hosts | Growth for each link end |\n|---|---|---|---|")
    for title, key, form in (("Steady sweep, s", "seconds", ".2f"),
                             ("First gzip scrape of a sweep, s", "scrape", ".3f"),
                             ("Peak memory, MB", "memory", ".1f")):
        print(f"| {title} | {small[key]:{form}} | {large[key]:{form}} | "
              f"{large[key] / small[key] / 10:.2f} |")
    print("\n| 10,240 hosts | Measured |\n|---|---|")
    for title, value, form in rows:
        print(f"| {title} | {value:{form}} |")
    print()


if __name__ == "__main__":
    main()
