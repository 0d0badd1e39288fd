"""A fresh gzip scrape of an 8-adapter host, beside node_exporter and beside 80 adapters."""

import gzip
import http.client
import statistics
import tempfile
from pathlib import Path

from meter import cpu_seconds, kernel_share, megabytes
from rig import Daemon, Metrics, Process, host_flags, tool
from sample_host import Host

ROUNDS, SCRAPES = 7, 300
# Like sysfs, the trees must never make a reader wait for a disk.
IN_MEMORY = "/dev/shm"
MEMORY = {"Peak memory": "VmHWM", "Private memory at the end": "RssAnon",
          "Pages of the program and its libraries at the end": "RssFile"}


def build_host(folder, adapters):
    host = Host(folder)
    netdevs = [host.add_ipoib(f"ib{number}", host.add_adapter(f"mlx5_{number}"))
               for number in range(adapters)]
    bond = host.add_bond("bond0", netdevs[:2])
    for member in netdevs[:2]:  # node_exporter finds members this way
        (bond / f"lower_{member.name}").symlink_to(member)
    return host


def start_node_exporter(folder, host):
    peer = Process(folder, tool("prometheus-node-exporter"), "--web.listen-address=127.0.0.1:0",
                   "--collector.disable-defaults", "--collector.infiniband", "--collector.bonding",
                   *host_flags(host))
    peer.address = peer.wait_for_log(r'msg="Listening on" address=(\S+)')
    return peer


class Scraper:
    def __init__(self, server):
        self.server = server
        self.connection = http.client.HTTPConnection(server.address)
        self.costs = []

    def scrape(self):
        self.connection.request("GET", "/metrics", headers={"Accept-Encoding": "gzip"})
        return self.connection.getresponse().read()

    def measure(self):
        before = cpu_seconds(self.server)
        for _ in range(SCRAPES):
            self.scrape()
        self.costs.append((cpu_seconds(self.server) - before) / SCRAPES * 1000)

    def figures(self):
        series = Metrics(gzip.decompress(self.scrape()).decode()).samples.values()
        cost, count = statistics.median(self.costs), sum(map(len, series))
        return {"cpu": cost, "kernel": cost * kernel_share(self.server), "series": count,
                "memory": megabytes(self.server)}


def main(folder):
    host, large = build_host(folder / "8", 8), build_host(folder / "80", 80)
    with Daemon(folder, *host_flags(host), "--host.max-age=0s") as ours, \
            start_node_exporter(folder, host) as theirs, \
            Daemon(folder, *host_flags(host), f"--path.state={folder}/state") as usual, \
            Daemon(folder, *host_flags(large), "--host.max-age=0s") as grown:
        scrapers = Scraper(ours), Scraper(theirs), Scraper(grown)
        prometheus = Scraper(usual)
        for _ in range(ROUNDS):
            for scraper in scrapers:
                scraper.measure()
                prometheus.scrape()
        assert (folder / "state/journal.db").exists()
        memory = {title: (megabytes(usual, field), megabytes(theirs, field))
                  for title, field in MEMORY.items()}
        own, peer, many = (scraper.figures() for scraper in scrapers)

    print(f"Fresh gzip scrapes, median of {ROUNDS} rounds of {SCRAPES}\n")
    print("| | ibwatch | node_exporter | Ratio | ibwatch, 80 adapters | Growth for each |")
    print("|---|---|---|---|---|---|")
    for title, key, form in (("CPU for a scrape, ms", "cpu", ".2f"),
                             ("Of that in the kernel, ms", "kernel", ".2f"),
                             ("Series", "series", "d"), ("Peak memory, MB", "memory", ".1f")):
        print(f"| {title} | {own[key]:{form}} | {peer[key]:{form}} | {own[key] / peer[key]:.2f} "
              f"| {many[key]:{form}} | {many[key] / own[key] / 10:.2f} |")
    print("\nWith the default settings, which keep a state folder and a journal\n")
    print("| | ibwatch | node_exporter | Ratio |\n|---|---|---|---|")
    for title, (used, by_peer) in memory.items():
        print(f"| {title}, MB | {used:.1f} | {by_peer:.1f} | {used / by_peer:.2f} |")
    print()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=IN_MEMORY) as scratch:
        main(Path(scratch))
