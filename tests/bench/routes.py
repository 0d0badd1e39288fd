"""The routes collector: beside ibdmchk and the sweeps on 2,048 hosts, and its cost on 10,240.

Arguments, such as beside_sweeps, pick some of the measures.
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import routing
from meter import await_sweep, cpu_seconds, kernel_share, megabytes, scrape_gzip
from rig import Daemon, run, wait_until
from sample_fabric import fat_tree
from simulator import SimulatedFabric

CYCLES, SWEEPS = 3, 10
INTERVALS = "10s", "100ms"  # with the second, the reading never pauses


class Agent(Daemon):
    def __init__(self, simulator, interval):
        self.settings = simulator.folder / "ibwatch.conf"
        self.settings.write_text("")
        super().__init__(simulator.folder, f"--config.file={self.settings}", "--collector.fabric",
                         f"--fabric.interval={interval}", "--no-collector.pma", "--no-collector.sm",
                         "--log.level=debug", env=simulator.env("node001"))
        self.wait_for_log("fabric: swept")

    def switch(self, interval):
        """Turns the collector on, or off if there is no interval. A reload also starts a sweep."""
        sweeps = self.log.count("fabric: swept")
        self.settings.write_text(f"collector = {{ routes = {bool(interval)}; }};"
                                 f'routes = {{ interval = "{interval or "30m"}"; }};')
        assert self.reload()
        self.wait_for_log("fabric: swept", sweeps + 1)

    def await_verdict(self):
        def is_judged():
            time.sleep(1)  # so that the scrapes cost little
            return re.search(rb"unreachable_pairs\S+ 0\n", self.request(
                "/metrics?collect[]=routes").body)
        wait_until(is_judged, "the verdict", 600)

    def judging_seconds(self):
        return [int(us) / 1e6 for us in re.findall(r"judged \d+ hosts in (\d+) us", self.log)]

    def sweep_seconds(self, count):
        for _ in range(count):
            await_sweep(self)
        return [int(ms) / 1000 for ms in re.findall(r"swept in (\d+) ms", self.log)[-count:]]


def beside_ibdmchk(simulator):
    command = routing.ibdmchk_command(simulator)
    began = time.monotonic()
    verdict = run(*command, cwd=simulator.folder, check=False, errors="replace", timeout=600).stdout
    theirs = time.monotonic() - began
    assert "no credit loops found" in verdict and "missing paths" not in verdict
    with Agent(simulator, "1s") as agent:
        agent.switch("30m")
        agent.await_verdict()
        ours = agent.judging_seconds()[-1]
    return {"2,048 hosts: ibdmchk, from its files": f"{theirs:.2f} s",
            "2,048 hosts: ibwatch, from the same tables in memory":
                f"{ours:.4f} s, or {theirs / ours:.0f} times as fast"}


def beside_sweeps(simulator):
    """The intervals take turns, so that a noisy neighbour weighs on all alike."""
    seconds = {interval: [] for interval in (None, *INTERVALS)}
    with Agent(simulator, "1s") as agent:
        for _ in range(CYCLES):
            for interval, sweeps in seconds.items():
                agent.switch(interval)
                sweeps += agent.sweep_seconds(SWEEPS)
    means = {interval: statistics.mean(sweeps) for interval, sweeps in seconds.items()}
    return {"A sweep without the collector": f"{means[None]:.3f} s", **{
        f"A sweep with `routes.interval={interval}`":
            f"{means[interval]:.3f} s, or {means[interval] / means[None]:.2f} times"
        for interval in INTERVALS}}


def cpu_and_kernel_seconds(agent):
    return cpu_seconds(agent), cpu_seconds(agent) * kernel_share(agent)


def cost(simulator, interval):
    """The CPU times from a reload until the verdict, the peak memory, and a judging's time."""
    with Agent(simulator, "1h") as agent:
        agent.alerts()
        before = cpu_and_kernel_seconds(agent)
        agent.switch(interval)
        if interval:
            agent.await_verdict()
        agent.alerts()
        seconds = [now - then for now, then in zip(cpu_and_kernel_seconds(agent), before)]
        for _ in range(2):
            agent.switch(interval)
            scrape_gzip(agent)
        return seconds, megabytes(agent), max(agent.judging_seconds(), default=0)


def at_scale(simulator):
    (base_seconds, base_memory, _), (seconds, memory, judging) = (
        cost(simulator, interval) for interval in (None, "30m"))
    return {"10,240 hosts: judging every pair": f"{judging:.2f} s",
            "10,240 hosts: CPU time to read and judge": f"{seconds[0] - base_seconds[0]:.2f} s",
            "Of that in the kernel": f"{seconds[1] - base_seconds[1]:.2f} s",
            "10,240 hosts: more peak memory while scraped": f"{memory - base_memory:.1f} MB"}


def main():
    print("| | Measured |\n|---|---|")
    for fabric, measures in (
            (fat_tree(leaves=64, spines=32, ports=64), [beside_ibdmchk, beside_sweeps]),
            (fat_tree(leaves=32, spines=32, ports=64, pods=10, cores=160), [at_scale])):
        measures = [each for each in measures if each.__name__ in sys.argv or not sys.argv[1:]]
        if not measures:
            continue
        with tempfile.TemporaryDirectory() as folder, \
                SimulatedFabric(Path(folder), fabric) as simulator:
            if beside_ibdmchk in measures:
                routing.route_once(simulator)
            simulator.start_sm("node002", "--sweep", "0")
            for measure in measures:
                for title, text in measure(simulator).items():
                    print(f"| {title} | {text} |", flush=True)
    print()


if __name__ == "__main__":
    main()
