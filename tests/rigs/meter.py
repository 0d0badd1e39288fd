"""What a running process has used, as the kernel counts it."""

import ctypes
import gzip
import re
import time
from pathlib import Path


def cpu_seconds(server):
    """Of all its threads, past and present, to the nanosecond."""
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(server.process.pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def megabytes(server, field="VmHWM"):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+) kB", status)[1]) * 1024 / 1e6


def scrape_gzip(daemon):
    return daemon.request(headers={"Accept-Encoding": "gzip"}).body


def sweep_figures(packed):
    tail = gzip.decompress(packed)[-20000:].decode()
    names = {"seconds": 'collector_duration_seconds{collector="fabric"}',
             "runs": 'collector_runs_total{collector="fabric"}', "sent": "mad_sent_total",
             "rules": "rule_evaluation_duration_seconds"}
    return {key: float(tail.split(f"\nibwatch_{name} ")[1].split()[0])
            for key, name in names.items()}
