"""What an 8-adapter host's agent costs with the default settings: unasked, and scraped as usual."""

import re
import tempfile
import time
from collections import Counter
from pathlib import Path

from host import IN_MEMORY, Scraper, build_host, start_node_exporter
from meter import cpu_seconds
from rig import Daemon, host_flags

INTERVAL, READINGS = 15, 8


def wake_ups(daemon):
    """A thread that has slept once has been woken once."""
    counts = Counter()
    for thread in Path(f"/proc/{daemon.process.pid}/task").iterdir():
        status = (thread / "status").read_text()
        counts[re.search(r"Name:\s*(.*)", status)[1]] += int(
            re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)[1])
    return counts


def scrape_and_rest(scrapers):
    for scraper in scrapers:
        scraper.scrape()
    time.sleep(INTERVAL)


def main(folder):
    host = build_host(folder, 8)
    with Daemon(folder, *host_flags(host), f"--path.state={folder}/idle") as daemon, \
            Daemon(folder, *host_flags(host), f"--path.state={folder}/asked") as ours, \
            start_node_exporter(folder, host) as theirs:
        servers, scrapers = (daemon, ours, theirs), (Scraper(ours), Scraper(theirs))
        # From the middle between two readings, and after those that open the files.
        time.sleep(INTERVAL * 0.5)
        scrape_and_rest(scrapers)
        before, started = wake_ups(daemon), [cpu_seconds(server) for server in servers]
        for _ in range(READINGS):
            scrape_and_rest(scrapers)
        after = wake_ups(daemon)
        used, own, peer = (cpu_seconds(server) - then for server, then in zip(servers, started))

    print(f"Idle for {READINGS} readings, one every {INTERVAL} s\n\n| | Measured |\n|---|---|")
    print(f"| CPU seconds a day | {used / (INTERVAL * READINGS) * 86400:.1f} |")
    for name in sorted(after):
        print(f"| Wake-ups of `{name}` for each reading | "
              f"{(after[name] - before[name]) / READINGS:.2f} |")
    print(f"| CPU for each {INTERVAL} s with one scrape: ibwatch; node_exporter; ratio | "
          f"{own / READINGS * 1000:.1f} ms; {peer / READINGS * 1000:.1f} ms; {own / peer:.2f} |\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=IN_MEMORY) as scratch:
        main(Path(scratch))
