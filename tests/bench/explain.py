"""How fast a job of a tenth of the hosts is explained, by an agent and by the command alone.

Two arguments give a smaller size: the pods of 1,024 hosts, and the events.
"""

import contextlib
import json
import sqlite3
import statistics
import sys
import tempfile
import time
from pathlib import Path

from rig import PROGRAM, Daemon, wait_until
from sample_fabric import fat_tree
from sample_journal import DAY, HOUR, SECOND, Journal, add_bulk
from simulator import SimulatedFabric

RECENT, OLD, OTHER_JOBS = 1, 2, 100_000


def write_journal(folder, fabric, count, now):
    journal = Journal(folder, fabric)
    journal.add(now - 89 * DAY, "started", "ibwatch started")
    add_bulk(journal, count, now - 89 * DAY, now - HOUR)
    journal.record_present()
    journal.close(now)


def add_jobs(folder, hosts, now):
    """The two jobs have every tenth host, so their routes cross the whole fabric."""
    def other(number):
        first, start = number * 8 % (len(hosts) - 8), now - DAY - number * 87 * DAY // OTHER_JOBS
        return 100 + number, start, start + 2 * HOUR, ",".join(hosts[first:first + 8])
    jobs = [(job, now - (days + 1) * DAY, now - days * DAY, ",".join(hosts[::10]))
            for job, days in ((RECENT, 1), (OLD, 80))]
    with contextlib.closing(sqlite3.connect(folder / "journal.db", timeout=60)) as database:
        database.executemany(
            "INSERT INTO jobs (id, time, end_time, user, name, hosts) VALUES (?, ?, ?, '', '', ?)",
            [*jobs, *map(other, range(OTHER_JOBS))])
        database.commit()


def median_seconds(simulator, rounds, routing, job, source):
    """Each round starts the program, and pauses so that the agent's gate is open again."""
    seconds = []
    for _ in range(rounds):
        started = time.perf_counter()
        done = simulator.run("node001", PROGRAM, "explain", f"--job={job}", "--json", source,
                             check=False, timeout=600)
        seconds.append(time.perf_counter() - started)
        answer = json.loads(done.stdout)
        assert answer["findings"] and answer["routing"] == routing, answer["summary"]
        time.sleep(min(seconds[-1], 5))
    return statistics.median(seconds)


@contextlib.contextmanager
def agent(simulator, state, *flags):
    with Daemon(simulator.folder, "--collector.fabric", state, "--log.level=debug", *flags,
                env=simulator.env("node001")) as daemon:
        daemon.wait_for_log("fabric: swept")
        yield daemon, f"--url=http://{daemon.address}"


def has_tables(daemon):
    time.sleep(1)
    response = daemon.request(f"/api/v1/explain?job={RECENT}")
    return response.status == 200 and json.loads(response.body)["routing"] == "tables"


def measure(simulator, fabric, count):
    folder, now = simulator.folder / "state", int(time.time() * SECOND)
    state = f"--path.state={folder}"
    write_journal(folder, fabric, count, now)
    with agent(simulator, state) as (daemon, url):
        wait_until(lambda: daemon.request("/api/v1/jobs").status == 200, "the journal")
        add_jobs(folder, [key for key, node in fabric.nodes.items() if not node.is_switch], now)
        yield ("`--url`, without `collector.routes`",
               median_seconds(simulator, 5, "none", RECENT, url))
    with agent(simulator, state, "--collector.routes") as (daemon, url):
        wait_until(lambda: has_tables(daemon), "the forwarding tables", 600)
        yield "`--url`", median_seconds(simulator, 5, "tables", RECENT, url)
        yield "`--url`, for a job of 80 days ago", median_seconds(simulator, 3, "tables", OLD, url)
    yield ("Without an agent, with a sweep and all tables, one run",
           median_seconds(simulator, 1, "tables", RECENT, state))


def main(pods=10, count=500_000):
    fabric = fat_tree(leaves=32, spines=32, ports=64, pods=pods, cores=16 * pods)
    print(f"A job of a day on a tenth of {1024 * pods:,} hosts, with {count:,} events and "
          f"{OTHER_JOBS:,} jobs in the journal. The goal is under 2 s.\n")
    print("| `ibwatch explain --job` | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch, \
            SimulatedFabric(Path(scratch), fabric) as simulator:
        simulator.start_sm("node002", "--sweep", "0")
        for title, seconds in measure(simulator, fabric, count):
            print(f"| {title} | {seconds:.2f} s |", flush=True)
    print()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
