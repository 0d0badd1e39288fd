"""A bulk walk of a column of the fabric's ports, beside an empty handler behind the same snmpd."""

import contextlib
import statistics
import tempfile
import time
from pathlib import Path

from rig import ROOT, Daemon, Process, wait_until
from sample_fabric import fat_tree
from simulator import SimulatedFabric
from snmp import OIDS, ROOT_OID, Snmpd

ROUNDS, VARBINDS = 9, 20_000
EMPTY_ROOT = "1.3.6.1.4.1.8072.9999.9999.1"
FABRICS = {"small": dict(leaves=16, spines=16, ports=32),
           "large": dict(leaves=100, spines=50, ports=100)}


def microseconds_each(snmpd, oid):
    """Less the time that the tool takes to start, which would weigh on a short walk."""
    def timed(subtree):
        started = time.perf_counter()
        output = snmpd.ask("snmpbulkwalk", subtree, flags=["-v2c", "-cWRITER", "-On", "-Cr50"])
        return time.perf_counter() - started, output.stdout.count("\n")
    seconds = varbinds = 0
    while varbinds < VARBINDS:
        (whole, rows), (start, _) = timed(oid), timed("1.3.6.1.2.1.1.3")
        seconds, varbinds = seconds + whole - start, varbinds + rows
    return 1e6 * seconds / varbinds, rows


def watch(started, folder, snmpd, shape, root):
    folder.mkdir()
    simulator = started(SimulatedFabric(folder, fat_tree(**shape)))
    simulator.start_sm("node002", "--sweep", "0").stop()
    daemon = started(Daemon(folder, "--collector.fabric", "--fabric.interval=1h",
                            "--host.interval=1h", f"--snmp.agentx={snmpd.agentx}",
                            "--snmp.fabric-ports", f"--snmp.root-oid={root}",
                            env=simulator.env("node001")))
    wait_until(lambda: daemon.request("/-/ready").status == 200, "the first sweep")
    return OIDS["ibwFabricPortSymbolErrors"].replace(ROOT_OID, root)


def main(folder, started):
    snmpd = started(Snmpd(folder))
    started(Process(folder, ROOT / "build/empty-subagent", snmpd.agentx, VARBINDS))
    walks = {"An empty raw handler": EMPTY_ROOT}
    for number, (name, shape) in enumerate(FABRICS.items()):
        walks[f"ibwatch, a {name} fabric"] = watch(started, folder / name, snmpd, shape,
                                                   f"{ROOT_OID}{number}")
    rounds = [[microseconds_each(snmpd, oid) for oid in walks.values()] for _ in range(ROUNDS)]

    print(f"| `snmpbulkwalk -Cr50`, medians of {ROUNDS} | Rows | Each varbind | Varbinds a second "
          "| Beside the empty handler |\n|---|---|---|---|---|")
    for at, title in enumerate(walks):
        each = statistics.median(figures[at][0] for figures in rounds)
        share = statistics.median(figures[0][0] / figures[at][0] for figures in rounds)
        print(f"| {title} | {rounds[0][at][1]:,} | {each:.1f} us | {1e6 / each:,.0f} | "
              f"{share:.0%} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        main(Path(scratch), stack.enter_context)
