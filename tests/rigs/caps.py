"""Runs the program under a cap on memory and CPU time, and makes input that strains both."""

import gzip
import json

from rig import PROGRAM, run

KIB, MIB = 1024, 1024 ** 2
CAPS = {"as": 1024 * MIB, "cpu": 20}
PAST_JSON_LIMIT = "would take more than the limit of 1024 MiB of memory"


def capped(*arguments, caps=CAPS, **options):
    return run("prlimit", *(f"--{name}={most}" for name, most in caps.items()), PROGRAM, *arguments,
               check=False, **options)


def empty_objects(count=5_000_000):
    """No JSON takes more memory for its size: these 15 MB would take 1.2 GB."""
    return "[" + "{}," * count + "{}]"


def bundle_of(*lines):
    """Each is a line and the number of times that it comes."""
    head = json.dumps({"ibwatch_bundle": {"version": 1, "time": "2020-03-14T12:00:00Z"}})
    return gzip.compress("".join(f"{line}\n" * count for line, count in
                                 [(head, 1), *lines, ('{"end":{}}', 1)]).encode(), 1)
