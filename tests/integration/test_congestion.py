"""A slow receiver on ibsim, from planted counters to all that tells of it."""

import json
import time

from journal_view import await_event, events
from rig import PROGRAM, run, wait_until
from sample_fabric import fat_tree

QUANTUM = 0xd2f0
LINK_BYTES = 250e6  # a second at 1X SDR, where a 32-bit counter holds over two minutes of waiting
TRAIL = ("leaf01", 3), ("spine01", 2), ("leaf02", 2)
LINK = "leaf02 port 2 to node004 mlx5_0 port 1"
CLAUSE = "node004 mlx5_0 port 1 takes packets slowly from leaf02 port 2"


def slow_tree():
    tree = fat_tree(2, 2, 4)
    for node in tree.nodes.values():
        if node.is_switch:
            node.device_id = QUANTUM
        node.links = {port: (*link[:2], "1xSDR") for port, link in node.links.items()}
    return tree


def test_a_slow_receiver(folder, simulate, watch):
    fabric = simulate(slow_tree())
    watcher = watch(fabric, "--fabric.interval=400ms", "--alerts.hold=SlowReceiver=0s",
                    "--alerts.disable=LinkUnderused")
    url = f"--url=http://{watcher.address}"
    started = time.monotonic()

    def while_stalling(find, what):
        """The trail's ports wait all the time. A sweep may miss a step, so this looks again."""
        def plant_and_find():
            ticks = int((time.monotonic() - started) * LINK_BYTES / 8)
            fabric.console(*(f'PerformanceSet "{node}"[{port}] PortCounters.PortXmitWait={ticks}'
                             for node, port in TRAIL))
            return find()
        return wait_until(plant_and_find, what)

    def whole_jam():
        links = json.loads(watcher.request("/api/v1/links?sort=congestion").body)["links"]
        found = [link["congestion"] for link in links if "congestion" in link]
        return len(found) == len(TRAIL) and found

    def top(*flags):
        text = run(PROGRAM, "top", *flags).stdout
        return f"Root of congestion: {CLAUSE}, and holds up 2 other ports." in text.splitlines()

    def top_of_bundle():
        run(PROGRAM, "bundle", url, f"--output={folder}/bundle")
        return top(f"--bundle={folder}/bundle")

    root = {"guid": fabric.guid("leaf02"), "node": "leaf02", "port": 2}
    victim = {"role": "victim", "kind": "slow_receiver", "root": root,
              "summary": f"This link is held up because {CLAUSE}."}
    assert while_stalling(whole_jam, "the root and its victims") == [
        {"role": "root", "kind": "slow_receiver", "victims": 2,
         "summary": f"{CLAUSE}, and holds up 2 other ports."}, victim, victim]
    alert, = while_stalling(lambda: [alert for alert in watcher.alerts()
                                     if alert["state"] == "firing"], "the alert")
    assert alert["annotations"]["summary"] == (
        f"node004 mlx5_0 takes packets slowly and holds up traffic on {LINK}; check the adapter's "
        "PCIe link")
    while_stalling(lambda: watcher.view().where("congestion_root_info") == {TRAIL[-1]}, "the root")
    while_stalling(lambda: top(url), "the root in top")
    while_stalling(top_of_bundle, "the root in a bundle")
    watcher.until(lambda view: not view.where("congestion_root_info"), "the root to go")
    watcher.expect_alerts()

    event = await_event(watcher, "congestion", f"{LINK} led to a host that took packets slowly")
    assert event["root"] == {"kind": "slow_receiver", **root}
    assert event["id"] in [found["id"] for found in events(watcher, "target=node004")]

    watcher.stop()
    report = json.loads(run(PROGRAM, "report", "--format=json",
                            f"--path.state={folder}/state").stdout)
    cables = report["congestion"]["cables"]
    assert {cable["link"] for cable in cables if cable["peak_ratio"] > 0.1} == {
        LINK, "leaf01 port 3 to spine01 port 1", "leaf02 port 3 to spine01 port 2"}
