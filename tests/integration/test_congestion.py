"""Roots of congestion on ibsim, from planted counters to all that tells of them."""

import json

import pytest

import routing
from journal_view import await_event, events
from rig import PROGRAM, run, wait_until
from sample_fabric import fat_tree
from stalling import slowed, stalling

TRAIL = ("leaf01", 3), ("spine01", 2), ("leaf02", 2)
LINK = "leaf02 port 2 to node004 mlx5_0 port 1"
CLAUSE = "node004 mlx5_0 port 1 takes packets slowly from leaf02 port 2"


def test_a_slow_receiver(folder, simulate, watch):
    fabric = simulate(slowed(fat_tree(2, 2, 4)))
    watcher = watch(fabric, "--fabric.interval=400ms", "--alerts.hold=SlowReceiver=0s",
                    "--alerts.disable=LinkUnderused")
    url = f"--url=http://{watcher.address}"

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
    with stalling(fabric, TRAIL):
        assert wait_until(whole_jam, "the root and its victims") == [
            {"role": "root", "kind": "slow_receiver", "victims": 2,
             "summary": f"{CLAUSE}, and holds up 2 other ports."}, victim, victim]
        alert, = wait_until(lambda: [alert for alert in watcher.alerts()
                                     if alert["state"] == "firing"], "the alert")
        assert alert["annotations"]["summary"] == (
            f"node004 mlx5_0 takes packets slowly and holds up traffic on {LINK}; check the "
            "adapter's PCIe link")
        wait_until(lambda: watcher.view().where("congestion_root_info") == {TRAIL[-1]}, "the root")
        wait_until(lambda: top(url), "the root in top")
        wait_until(top_of_bundle, "the root in a bundle")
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


def jams(watcher):
    """{(switch, port): (kind, victims)}"""
    roots = json.loads(watcher.request("/api/v1/links").body).get("roots", [])
    return {(root["node"], root["port"]): (root["congestion"]["kind"],
                                           root["congestion"]["victims"]) for root in roots}


@pytest.mark.release_only
def test_the_tables_tell_two_roots_on_one_leaf_apart(simulate, watch):
    fabric = simulate(slowed(fat_tree(2, 2, 4)))
    tables, lid = routing.read_tables(fabric), routing.lids(fabric)
    uplinks = [tables["leaf01"][lid[host]] for host in ("node003", "node004")]
    assert sorted(uplinks) == [3, 4]
    watcher = watch(fabric, "--fabric.interval=400ms", "--collector.routes",
                    "--routes.interval=500ms")
    with stalling(fabric, [("leaf02", 1), ("leaf02", 2), ("spine01", 2), ("spine02", 2),
                           ("leaf01", uplinks[0])]):
        wait_until(lambda: jams(watcher) == {("leaf02", 1): ("slow_receiver", 2),
                                             ("leaf02", 2): ("slow_receiver", 1)}, "both jams")


@pytest.mark.release_only
def test_a_stalled_ring_is_a_deadlock_only_while_its_routes_form_a_cycle(simulate, watch):
    fabric = simulate(slowed(routing.ring(5)), sm=False)
    routing.route_once(fabric)
    cycle = routing.ibdmchk(fabric).cycle
    watcher = watch(fabric, "--fabric.interval=400ms", "--collector.routes",
                    "--routes.interval=500ms", "--alerts.hold=0s")
    wait_until(lambda: "CreditLoop" in str(watcher.alerts()), "the tables")
    with stalling(fabric, cycle):
        (root, jam), = wait_until(lambda: jams(watcher), "the deadlock").items()
        assert root in cycle and jam == ("deadlock", 4)
        await_event(watcher, "congestion", "stuck in a credit deadlock, and held up 4 other links")
        routing.route_once(fabric, *routing.updn_engine(fabric, root[0]))
        wait_until(lambda: "CreditLoop" not in str(watcher.alerts()), "the new tables")
        watcher.until(lambda view: not view.where("congestion_root_info") and all(
            view.port("stalled_ratio", *end) > 0.1 for end in cycle), "stalls without a root")
