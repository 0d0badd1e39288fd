"""The phy collector on a 2,048-host fat tree, where the responder answers for every port."""

import re
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from fabric_view import View
from meter import await_sweep, megabytes, scrape_gzip
from rig import Daemon
from sample_fabric import fat_tree
from sample_phy import Hardware
from simulator import SimulatedFabric

INTERVAL, CYCLES, SWEEPS_WITHOUT = 60, 3, 20


class Agent(Daemon):
    def __init__(self, simulator):
        self.settings = simulator.folder / "ibwatch.conf"
        self.settings.touch()
        super().__init__(simulator.folder, f"--config.file={self.settings}", "--collector.fabric",
                         "--fabric.interval=1s", f"--phy.interval={INTERVAL}s",
                         "--no-collector.pma", "--no-collector.sm", "--log.level=debug",
                         f"--path.state={simulator.folder}/state", env=simulator.env("node001"))

    def switch(self, is_on):
        self.settings.write_text(f"collector = {{ phy = {is_on}; }};")
        assert self.reload()
        await_sweep(self)

    def sweep(self):
        """Waits for the next, and returns each collector's runs and duration. Some are scraped."""
        await_sweep(self)
        if self.log.count("fabric: swept") % 15 == 0:
            scrape_gzip(self)
        text = self.request("/metrics?exclude[]=ports").body[-20000:].decode()
        return {(name, collector): float(value) for name, collector, value in re.findall(
            r'ibwatch_collector_(runs|duration)_\w+{collector="(\w+)"} (\S+)', text)}

    def sweeps_of_round(self, number):
        """The seconds of each sweep until that round has ended, and those of the round."""
        deadline, seconds = time.monotonic() + 3 * INTERVAL, []
        while True:
            figures = self.sweep()
            seconds.append(figures["duration", "fabric"])
            if figures["runs", "phy"] >= number:
                return seconds, figures["duration", "phy"]
            assert time.monotonic() < deadline, "the round does not end"


def measure_cycle(agent):
    """Without the collector and then with it, so that a noisy neighbour weighs on both alike."""
    agent.switch(False)
    without = [agent.sweep()["duration", "fabric"] for _ in range(SWEEPS_WITHOUT)]
    agent.switch(True)
    (first, first_round), (later, later_round) = map(agent.sweeps_of_round, (1, 2))
    return {"without": without, "first": first, "later": later, "first round": [first_round],
            "later round": [later_round]}


def series_of_ends(agent):
    view = View(agent.request("/metrics?collect[]=phy").body.decode())
    return Counter((sample.labels["guid"], sample.labels["port"]) for samples in
                   view.samples.values() for sample in samples if "port" in sample.labels)


def main(folder):
    hardware = Hardware(folder / "hardware", fat_tree(leaves=64, spines=32, ports=64))
    with SimulatedFabric(folder, hardware.fabric) as simulator:
        simulator.start_sm("node002", "--sweep", "0")
        simulator.attach(hardware)
        with Agent(simulator) as agent:
            cycles = [measure_cycle(agent) for _ in range(CYCLES)]
            scrape_gzip(agent)
            series, memory = series_of_ends(agent), megabytes(agent)
        with Agent(simulator) as agent:
            agent.sweeps_of_round(1)
            scrape_gzip(agent)
            memory_after_restart = megabytes(agent)
        requests = simulator.vendor_requests()

    def all_of(name):
        return [figure for cycle in cycles for figure in cycle[name]]

    def sweeps(name):
        mean = statistics.mean(all_of(name))
        return f"{mean:.3f} s, or {mean / statistics.mean(all_of('without')):.2f} times"

    print(f"2,048 hosts, 96 switches, {len(series):,} link ends read; phy.interval={INTERVAL}s; "
          f"means over {CYCLES} cycles\n\n| | Measured |\n|---|---|")
    for title, text in {
        "The longest first round": f"{max(all_of('first round')):.1f} s",
        "The longest later round": f"{max(all_of('later round')):.1f} s",
        "A sweep without the collector": sweeps("without"),
        "A sweep during the first round": sweeps("first"),
        "A sweep during a later round": sweeps("later"),
        "Peak memory while scraped": f"{memory:.1f} MB",
        "The same after a restart with `cables.json`": f"{memory_after_restart:.1f} MB",
        "New series for a link end": f"{series.total() / len(series):.1f}, and at most "
                                     f"{max(series.values())}",
        "Vendor requests": f"{len(requests):,}",
        "Writes among them": sum(request.is_write for request in requests),
        "The most in flight, to one node and in all":
            f"{max(request.in_flight_to_node for request in requests)} and "
            f"{max(request.in_flight for request in requests)}",
    }.items():
        print(f"| {title} | {text} |")
    print()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
