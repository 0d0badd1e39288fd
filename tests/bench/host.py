"""A fresh gzip scrape of an 8-adapter host, beside node_exporter on the same tree."""

import gzip
import http.client
import statistics
import tempfile
from pathlib import Path

from meter import cpu_seconds, megabytes
from rig import Daemon, Metrics, Process, host_flags, tool
from sample_host import Host

ROUNDS, SCRAPES = 7, 300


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
        return statistics.median(self.costs), megabytes(self.server), sum(map(len, series))


def main(folder):
    host = build_host(folder, 8)
    with Daemon(folder, *host_flags(host), "--host.max-age=0s") as ours, \
            start_node_exporter(folder, host) as theirs:
        scrapers = Scraper(ours), Scraper(theirs)
        for _ in range(ROUNDS):
            for scraper in scrapers:
                scraper.measure()
        figures = [scraper.figures() for scraper in scrapers]

    print(f"8 adapters, fresh gzip scrapes, median of {ROUNDS} rounds of {SCRAPES}\n")
    print("| | ibwatch | node_exporter | Ratio |\n|---|---|---|---|")
    rows = ("CPU for a scrape, ms", ".2f"), ("Peak memory, MB", ".1f"), ("Series", "d")
    for (title, form), own, other in zip(rows, *figures):
        print(f"| {title} | {own:{form}} | {other:{form}} | {own / other:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
