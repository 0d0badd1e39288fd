"""10,240 hosts beside 1,024: with every collector on, scraped by Prometheus, and losing switches.

An argument gives the larger fabric fewer pods of 1,024 hosts.
"""

import contextlib
import gzip
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from dashboard import Page
from meter import (await_sweep, cpu_seconds, measure_scrapes, medians, megabytes, scrape_gzip,
                   sweep_figures)
from rig import Daemon, wait_until, warnings
from sample_fabric import fat_tree
from sample_phy import Hardware
from sample_slurm import Slurm
from servers import Prometheus
from simulator import SimulatedFabric

PODS = int(sys.argv[1]) if sys.argv[1:] else 10
SCRAPES, SWEEPS, INTERVAL = 3, 3, 15
PHY_INTERVAL, PHY_ROUNDS = 60, 2  # the ratios of bit errors need two readings
HOSTS_OF_A_JOB = 4


def report(title, value, form):
    print(f"| {title} | {value:{form}} |", flush=True)


def tree_of(pods):
    return fat_tree(leaves=32, spines=32, ports=64, pods=pods, cores=16 * pods)


@contextlib.contextmanager
def watched(simulator, interval, *flags):
    (simulator.folder / "ibwatch.conf").write_text("")
    # The host's readings would only have the rules evaluated again, on the same sweep.
    with tempfile.TemporaryDirectory() as state, Daemon(
            simulator.folder, "--collector.fabric", f"--fabric.interval={interval}s",
            f"--config.file={simulator.folder}/ibwatch.conf", f"--path.state={state}",
            "--log.level=debug", "--alerts.hold=0s", "--host.interval=1h", "--host.max-age=1h",
            *flags, env=simulator.env("node001")) as daemon:
        daemon.wait_for_log("fabric: swept")
        yield daemon


def scrape(daemon):
    return gzip.decompress(scrape_gzip(daemon))


def figure(text, series):
    start = text.rfind(f"\n{series}".encode())
    return float(text[start:text.index(b"\n", start + 1)].split()[-1]) if start >= 0 else None


def make_compact(simulator, daemon):
    (simulator.folder / "ibwatch.conf").write_text('fabric = { series = "compact"; };')
    assert daemon.reload()
    wait_until(lambda: figure(scrape(daemon), "ibwatch_fabric_series_compact"), "a compact sweep")


def count_series(daemon, what):
    text = scrape(daemon)
    ends = Counter(re.findall(
        rb'\ninfiniband_fabric_port_\w+{guid="(\w+)",node="[^"]*",port="(\d+)"', text))
    report(f"{what}: series for a link end", ends.total() / len(ends), ".1f")
    report(f"{what}: the most for one link end", max(ends.values()), "d")
    report(f"{what}: all series", text.count(b"\n") - 1 - text.count(b"\n#"), ",d")


def scrape_until_all_is_read(daemon, jobs):
    """Returns the start and the duration of each sweep."""
    sweeps = []

    def has_read_all():
        await_sweep(daemon)
        text = scrape(daemon)
        seconds = figure(text, 'ibwatch_collector_duration_seconds{collector="fabric"}')
        sweeps.append((figure(text, "ibwatch_fabric_last_sweep_timestamp") - seconds, seconds))
        return (figure(text, 'ibwatch_collector_runs_total{collector="phy"}') >= PHY_ROUNDS and
                figure(text, "infiniband_fabric_unreachable_pairs{") == 0 and
                figure(text, "infiniband_fabric_pkeys_unknown_ports{") == 0 and
                figure(text, "ibwatch_jobs_running") == jobs)
    wait_until(has_read_all, "every collector to have read the whole fabric", 600)
    return zip(*sweeps)


def with_everything(simulator, hardware):
    """The memory is the peak of the whole process, which includes the responder and ibsim's
    library. The responder reads each reply from a file, and keeps nothing for a node."""
    hosts = [name for name, node in simulator.nodes.items() if not node.is_switch]
    simulator.attach(hardware, log=False)
    with Slurm(hosts) as slurm:
        slurm.padding = 10000
        for first in range(0, len(hosts), HOSTS_OF_A_JOB):
            slurm.run(first + 1, ",".join(hosts[first:first + HOSTS_OF_A_JOB]))
        with watched(simulator, INTERVAL, "--collector.phy", f"--phy.interval={PHY_INTERVAL}s",
                     "--collector.routes", "--collector.partitions",
                     f"--jobs.slurmrestd={slurm.address}") as daemon:
            starts, seconds = scrape_until_all_is_read(daemon, len(slurm.jobs))
            report(f"Everything on (`phy`, routes, partitions, journal, {len(slurm.jobs):,} jobs): "
                   "sweeps, each scraped", len(starts), "d")
            report("Everything on: the longest sweep, s", max(seconds), ".1f")
            report("Everything on: the longest time between two sweeps' starts, s",
                   max(later - earlier for earlier, later in zip(starts, starts[1:])), ".1f")
            report("Everything on: all CPU time for each sweep, s",
                   cpu_seconds(daemon) / daemon.log.count("fabric: swept"), ".1f")
            report("Everything on: peak memory, MB", megabytes(daemon), ".0f")
            count_series(daemon, "Everything on, full")
            make_compact(simulator, daemon)
            count_series(daemon, "Everything on, compact")
            report("Everything on: peak memory after that reload, MB", megabytes(daemon), ".0f")
    simulator.responder = {}


def steady(daemon):
    return {**medians([measure_scrapes(daemon) for _ in range(SWEEPS)]),
            "memory": megabytes(daemon)}


def lose_switches(simulator, daemon):
    """Of ten pods ten leaves, five spines and five cores, with errors on every 16th port."""
    lost = [*(f"leaf{number * 32 - 5}" for number in range(1, PODS + 1)),
            *(f"spine{number * 64 - 7}" for number in range(1, PODS // 2 + 1)),
            *(f"core{number * 30}" for number in range(1, PODS // 2 + 1))]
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
    report(f"Warnings and worse after losing {len(lost)} switches", len(alerts), "d")
    report("Of these, `SwitchLost`", sum("SwitchLost" in alert for alert in alerts), "d")
    report("Evaluating all rules then, s", rules, ".3f")
    report("That as a part of a sweep", rules / sweep, ".3f")


def time_dashboard(prometheus, uid, what):
    started = time.perf_counter()
    page = Page(prometheus, uid)
    variables, seconds = time.perf_counter() - started, {}
    for title, panel in page.panels.items():
        for target in panel["targets"]:
            started = time.perf_counter()
            page.ask(target)
            seconds[title, target["refId"]] = time.perf_counter() - started
    slowest = max(seconds, key=seconds.get)
    report(f"{what}: all variables and queries of `{uid}` in turn, s",
           variables + sum(seconds.values()), ".2f")
    report("Of these, the variables, s", variables, ".2f")
    report(f"The slowest query, in *{slowest[0]}*, s", seconds[slowest], ".2f")


def add_errors(simulator, count):
    """On every switch, as Prometheus skips the joins of a ranking that has no rows."""
    counters = ("SymbolErrorCounter", "PortRcvErrors", "PortXmitDiscards", "PortXmitWait",
                "VL15Dropped")
    simulator.console(*(f'PerformanceSet "{name}"[2] PortCounters.{counter}={count}'
                        for name, node in simulator.nodes.items() if node.is_switch
                        for counter in counters))


@contextlib.contextmanager
def scraped(simulator, daemon, what, errors):
    count_series(daemon, what)
    target = {"targets": [daemon.address], "labels": {"cluster": "large"}}
    with tempfile.TemporaryDirectory() as folder, Prometheus(
            Path(folder), None, f"{INTERVAL}s", static_configs=[target]) as prometheus:
        prometheus.wait_for("up", 600)
        add_errors(simulator, errors)
        prometheus.wait_for(f"count_over_time(up[10m]) >= {SCRAPES}", 600)
        for title, query, form in (
                ("link ends in Prometheus", "count(infiniband_fabric_port_state)", ",.0f"),
                ("scrapes inside the 10 s time-out", "avg_over_time(up[10m])", ".0%"),
                ("Prometheus's last scrape with storing, s", "scrape_duration_seconds", ".1f"),
                ("its first, which creates the series, s",
                 "max_over_time(scrape_duration_seconds[10m])", ".1f")):
            report(f"{what}: {title}", prometheus.query(query)[0][1], form)
        time_dashboard(prometheus, "ibwatch-fabric", what)
        yield prometheus


def measure_small(folder):
    with SimulatedFabric(folder, tree_of(1)) as simulator:
        simulator.start_sm("node002", "--sweep", "0").stop()
        with watched(simulator, 2) as daemon:
            return steady(daemon)


def measure_large(folder):
    hardware = Hardware(folder / "hardware", tree_of(PODS))
    with SimulatedFabric(folder, hardware.fabric) as simulator:
        with simulator.start_sm("node002", "--sweep", "0"):
            with_everything(simulator, hardware)
        with watched(simulator, INTERVAL) as daemon:
            figures = steady(daemon)
            with scraped(simulator, daemon, "Full", errors=1) as prometheus:
                time_dashboard(prometheus, "ibwatch-link", "Full")
            make_compact(simulator, daemon)
            with scraped(simulator, daemon, "Compact", errors=2) as prometheus:
                lose_switches(simulator, daemon)
                time_dashboard(prometheus, "ibwatch-fabric", "Compact, with those switches lost")
    return figures


def main():
    hosts = f"{1024 * PODS:,} hosts"
    print(f"| {hosts} | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        small, large = measure_small(Path(one)), measure_large(Path(other))

    print(f"\nMedians of {SWEEPS} sweeps\n")
    print(f"| | 1,024 hosts | {hosts} | Growth for each link end |\n|---|---|---|---|")
    for title, key, form in (("Steady sweep, s", "seconds", ".2f"),
                             ("First gzip scrape of a sweep, s", "scrape", ".3f"),
                             ("Peak memory, MB", "memory", ".1f")):
        print(f"| {title} | {small[key]:{form}} | {large[key]:{form}} | "
              f"{large[key] / small[key] / PODS:.2f} |")
    print()


if __name__ == "__main__":
    main()
