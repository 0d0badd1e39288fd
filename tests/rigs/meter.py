"""What a running process has used, as the kernel counts it."""

import ctypes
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
