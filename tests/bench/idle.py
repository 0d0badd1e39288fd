"""What an 8-adapter host's agent costs with the default settings, while nobody asks."""

import re
import tempfile
import time
from collections import Counter
from pathlib import Path

from host import IN_MEMORY, build_host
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


def main(folder):
    with Daemon(folder, *host_flags(build_host(folder, 8)), f"--path.state={folder}") as daemon:
        # From the middle between two readings, and after those that open the files.
        time.sleep(INTERVAL * 1.5)
        before, started = wake_ups(daemon), cpu_seconds(daemon)
        time.sleep(INTERVAL * READINGS)
        after, used = wake_ups(daemon), cpu_seconds(daemon) - started

    print(f"Idle for {READINGS} readings, one every {INTERVAL} s\n\n| | Measured |\n|---|---|")
    print(f"| CPU seconds a day | {used / (INTERVAL * READINGS) * 86400:.1f} |")
    for name in sorted(after):
        print(f"| Wake-ups of `{name}` for each reading | "
              f"{(after[name] - before[name]) / READINGS:.2f} |")
    print()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=IN_MEMORY) as scratch:
        main(Path(scratch))
