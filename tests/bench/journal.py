"""How fast a large journal answers: a query for 16 hosts and two hours, and a week's report."""

import json
import statistics
import tempfile
import time
from pathlib import Path

from rig import PROGRAM, run
from sample_fabric import fat_tree
from sample_journal import DAY, HOUR, SECOND, Journal, add_bulk

SIZES = 500_000, 5_000_000
HOSTS = "node[1001-1016]"


def median_seconds(rounds, *arguments):
    """Returns the output too. Each round starts the program, as a user would."""
    seconds = []
    for _ in range(rounds):
        started = time.perf_counter()
        output = run(PROGRAM, *arguments).stdout
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), output


def measure(folder, fabric, count):
    now = int(time.time() * SECOND)
    journal = Journal(folder, fabric)
    journal.add(now - 90 * DAY, "started", "ibwatch started")
    add_bulk(journal, count, now - 90 * DAY, now - HOUR)
    journal.record_present()
    journal.close(now, is_running=True)
    # Without this file, which every agent with an alert writes, a report reads all past alerts.
    (folder / "alerts.json").write_text('{"version": 1, "firing": [], "undelivered": []}')

    state = f"--path.state={folder}"
    query, lines = median_seconds(21, "events", HOSTS, "--since=50h", "--until=48h", state)
    report, page = median_seconds(3, "report", state)
    assert "<polyline" in page
    old_report, model = median_seconds(1, "report", "--since=84d", "--until=77d", "--format=json",
                                       state)
    assert json.loads(model)["flaps"]["total"] > count / 100
    return {"size": (folder / "journal.db").stat().st_size / 1e6, "query": query * 1000,
            "found": len(lines.splitlines()), "report": report, "old_report": old_report}


def main():
    fabric = fat_tree(leaves=32, spines=32, ports=64, pods=10, cores=160)
    results = []
    for count in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            results.append(measure(Path(scratch), fabric, count))

    print("A journal of 90 days for 10,240 hosts, in the page cache\n")
    print("| | " + " | ".join(f"{count:,} events" for count in SIZES) + " | Goal |")
    print("|---|---|---|---|")
    for title, name, form, goal in (
            ("Size of journal.db", "size", "{:,.0f} MB", ""),
            ("`events` for 16 hosts and two hours", "query", "{:.1f} ms", "under 100 ms"),
            ("Events that the query finds", "found", "{}", ""),
            ("`report` for the last week", "report", "{:.2f} s", "under 5 s"),
            ("`report` for a week 11 weeks ago, one run", "old_report", "{:.2f} s", "under 5 s")):
        print(f"| {title} | " + " | ".join(form.format(figures[name]) for figures in results)
              + f" | {goal} |")
    growth = results[1]["query"] / results[0]["query"]
    print(f"\nWith ten times the events, the query takes {growth:.2f} times as long. "
          "The goal is at most 2.\n")


if __name__ == "__main__":
    main()
