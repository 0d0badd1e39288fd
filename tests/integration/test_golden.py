"""Whole scrapes of a host and of a fabric, compared with the files in tests/golden."""

import difflib
import re

import pytest

from golden import GOLDEN, IS_UPDATING
from rig import wait_until
from sample_fabric import connect, fat_tree
from simulator import ERRORS

MASK = "*"
# These depend on the time, on the machine, or on how often ibwatch has looked.
VOLATILE = [r"process_\w+", r"\w+_(timestamp|duration)_seconds", r"ibwatch_mad_\w+",
            "ibwatch_collector_runs_total", "ibwatch_rule_evaluations_total",
            "ibwatch_http_connections"]
# MADs are traffic, one may time out on a busy machine, and OpenSM is free to choose LIDs.
VOLATILE_ON_A_FABRIC = [r"infiniband_(fabric_)?port_(receive|transmit)_(bytes|packets)_total",
                        r"infiniband_fabric_switch_(transmit_bytes_total|peak_sending_ratio)",
                        r"\w+_sm_activity_total", "ibwatch_fabric_full_walks_total",
                        "ibwatch_collector_read_errors_total", "infiniband_port_sm_lid"]


def masked(scrape, metrics, labels):
    scrape = re.sub(rf"^((?:{'|'.join(metrics)})(?:{{.*}})?) \S+$", rf"\1 {MASK}", scrape,
                    flags=re.M)
    return re.sub(rf'([{{,](?:{"|".join(labels)}))="[^"]*"', rf'\1="{MASK}"', scrape)


def steady(look):
    looks = []

    def repeats():
        looks.append(look())
        return looks[-5:] == [looks[-1]] * 5 and looks[-1]
    return wait_until(repeats, "a scrape that stays the same; mask what is volatile")


def compare(name, look):
    path = GOLDEN / name
    if IS_UPDATING:
        path.write_text(steady(look))
    golden = path.read_text()
    try:
        # Alerts and state files follow a moment after the readings.
        wait_until(lambda: look() == golden, "the golden scrape")
    except AssertionError:
        changes = difflib.unified_diff(golden.splitlines(), look().splitlines(), name, "scrape",
                                       n=0, lineterm="")
        pytest.fail("\n".join([*changes, "If this is meant, run tests/golden/update."]), False)


def test_the_scrape_of_a_host(sample, serve):
    daemon = serve(sample, "--alerts.hold=0s")
    compare("host.prom", lambda: masked(daemon.scrape().text, VOLATILE, ["version"]))


def test_the_scrape_of_a_fabric(folder, simulate, watch):
    """It has a narrow link, an unplugged one, a full counter, and a port with every error."""
    tree = fat_tree(leaves=2, spines=1, ports=4)
    (folder / "planned.topo").write_text(str(tree))
    connect(tree.nodes["leaf02"], 1, tree.nodes["node003"], 1, "1xHDR")
    fabric = simulate(tree, sm=False)
    fabric.console('Unlink "leaf02"[2]',
                   'PerformanceSet "spine01"[1] PortCounters.PortRcvErrors=65535',
                   *(f'PerformanceSet "node001"[1] PortCounters.{name}={number + 1}'
                     for number, name in enumerate(ERRORS)))
    fabric.start_sm("node002", "--sweep", "0")
    watcher = watch(fabric, f"--fabric.topology={folder}/planned.topo", "--alerts.hold=0s",
                    "--host.max-age=0s", "--host.timeout=30s", "--sm.interval=200ms",
                    "--path.procfs=/nowhere")

    def look():
        watcher.next_sweep()
        return masked(watcher.scrape().text, VOLATILE + VOLATILE_ON_A_FABRIC, ["version", "lid"])
    compare("fabric.prom", look)
