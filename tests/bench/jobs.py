"""What it costs to read 10,000 jobs of 10 kB each: jobs.py [JOBS]"""

import sys
import tempfile
from pathlib import Path

from meter import cpu_seconds, megabytes
from rig import Daemon, host_flags
from sample_host import build_sample
from sample_slurm import Slurm

POLLS = 5
TARGET_MEGABYTES = 30


def await_poll(daemon, jobs):
    """A reload starts a poll."""
    def runs(metrics):
        return metrics.get("ibwatch_collector_runs_total", collector="jobs")
    before = runs(daemon.scrape("?collect[]=jobs"))
    assert daemon.reload()
    metrics = daemon.scrape_until(lambda metrics: runs(metrics) > before, "a poll",
                                  "?collect[]=jobs")
    assert metrics.get("ibwatch_jobs_running") == jobs


def main(folder, count):
    with Slurm(f"node{number:05d}" for number in range(10240)) as slurm:
        slurm.padding = 10000
        with Daemon(folder, *host_flags(build_sample(folder / "host")), "--jobs.interval=1d",
                    f"--jobs.slurmrestd={slurm.address}", f"--path.state={folder}/state") as daemon:
            daemon.wait_for_log("slurmrestd answers")
            idle, cpu_before = megabytes(daemon, "VmRSS"), cpu_seconds(daemon)
            for poll in range(POLLS):
                # Every job is new to each poll, which is the most work for the journal.
                slurm.jobs.clear()
                for number in range(count):
                    first = number % 10236
                    slurm.run(poll * count + number + 1, f"node[{first:05d}-{first + 3:05d}]")
                await_poll(daemon, count)
            added = megabytes(daemon) - idle
            cpu = (cpu_seconds(daemon) - cpu_before) / POLLS
    print(f"{count:,} running jobs of 10 kB, on 4 of 10,240 hosts each; {POLLS} polls\n")
    print(f"| | Measured | Under {TARGET_MEGABYTES} MB |\n|---|---|---|")
    print(f"| Peak memory beyond that without jobs | {added:.1f} MB | "
          f"{'yes' if added < TARGET_MEGABYTES else 'no'} |")
    print(f"| CPU time of a poll, with the journal and the scrapes | {cpu:.2f} s | |\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 10000)
