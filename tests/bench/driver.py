"""Calls into the driver for a scrape of one port, counted by canned_hca in Debian's kernel."""

import tempfile
from pathlib import Path

import guest
from rig import PROGRAM, tool

SCRAPES = 20
CASES = {"peer": "node_exporter", "umad": "ibwatch with umad", "denied": "ibwatch without umad",
         "differing": "ibwatch with umad, where sysfs and the PMA count different traffic"}


def main(folder):
    out = guest.boot(folder, Path(__file__).with_name("driver_guest.sh"), PROGRAM=PROGRAM,
                     PEER=tool("prometheus-node-exporter"), SCRAPES=SCRAPES)
    calls = {case: guest.driver_calls(out / f"{case}.before", out / f"{case}.after")
             for case in CASES}
    verbs = sorted(set().union(*calls.values()))

    print(f"Calls into the driver for a scrape of one port, mean of {SCRAPES}\n")
    print("| |", " | ".join(f"`{verb}`" for verb in verbs), "| All | Ratio |")
    print("|---" * (len(verbs) + 3) + "|")
    for case, title in CASES.items():
        counts = [calls[case][verb] for verb in verbs]
        print(f"| {title} |", " | ".join(f"{count / SCRAPES:g}" for count in counts),
              f"| {sum(counts) / SCRAPES:g} | {sum(counts) / sum(calls['peer'].values()):.2f} |")
    print()


if __name__ == "__main__":
    if guest.is_available():
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
    else:
        print("Driver calls are not counted, as Debian's amd64 kernel package is not unpacked\n")
