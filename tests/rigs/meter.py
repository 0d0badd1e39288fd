"""What a running process has used, as the kernel counts it."""

import contextlib
import ctypes
import gzip
import os
import re
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def cpu_seconds(server):
    """Of all its threads, past and present, to the nanosecond."""
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(server.process.pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def kernel_share(server):
    """The part of its CPU time so far that went into system calls."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    user, system = int(fields[11]), int(fields[12])
    return system / (user + system)


def megabytes(server, field="VmHWM"):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+) kB", status)[1]) * 1024 / 1e6


def descriptors(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


def threads(server):
    """How many there are of each name."""
    names = Counter()
    for task in Path(f"/proc/{server.process.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            names[(task / "comm").read_text().strip()] += 1
    return names


def loaded_libraries(pid, *candidates):
    maps = Path(f"/proc/{pid}/maps").read_text()
    return {name for name in candidates if name in maps}


def is_sanitized(server):
    return bool(loaded_libraries(server.process.pid, "libasan", "libtsan"))


def scrape_gzip(daemon):
    return daemon.request(headers={"Accept-Encoding": "gzip"}).body


def await_sweep(daemon):
    """Until the next has ended and its rules have been evaluated. It needs log.level=debug."""
    daemon.wait_for_log("fabric: swept", daemon.log.count("fabric: swept") + 1)
    return daemon.alerts()


def measure_scrapes(daemon, scrapers=1):
    """The first scrapes of a new sweep, all at once."""
    await_sweep(daemon)
    with ThreadPoolExecutor(scrapers) as pool:
        before, started = cpu_seconds(daemon), time.perf_counter()
        bodies = list(pool.map(scrape_gzip, [daemon] * scrapers))
        figures = {"scrape": time.perf_counter() - started, "cpu": cpu_seconds(daemon) - before}
    return {**figures, **sweep_figures(bodies[0])}


def medians(rounds):
    return {name: statistics.median(figures[name] for figures in rounds) for name in rounds[0]}


def sweep_figures(packed):
    tail = gzip.decompress(packed)[-20000:].decode()
    names = {"seconds": 'collector_duration_seconds{collector="fabric"}',
             "runs": 'collector_runs_total{collector="fabric"}', "sent": "mad_sent_total",
             "rules": "rule_evaluation_duration_seconds"}
    return {key: float(tail.split(f"\nibwatch_{name} ")[1].split()[0])
            for key, name in names.items()}
