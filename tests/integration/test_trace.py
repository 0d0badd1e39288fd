"""`ibwatch trace` and /api/v1/trace, compared with ibtracert."""

import contextlib
import json
import random
import re
import signal
from urllib.parse import urlencode

import pytest

import routing
from fabric_view import US
from rig import PROGRAM, wait_until
from sample_fabric import Fabric, connect, fat_tree
from sample_phy import Hardware

ONE_SWEEP = "--fabric.interval=1h"
HOSTILE = '<b>"x"\x1b[2J&=%s'


def request(watcher, source, goal):
    return watcher.request("/api/v1/trace?" + urlencode({"from": source, "to": goal}))


def traced(watcher, source, goal):
    response = request(watcher, source, goal)
    assert response.status == 200, response.body
    return json.loads(response.body)


def command(simulator, *arguments):
    return simulator.run(US, PROGRAM, "trace", *arguments, check=False)


def exits(hops):
    return [(int(hop["guid"], 16), hop["port"]) for hop in hops]


def ibtracerts(simulator, pairs):
    """The exit ports for each pair of LIDs. A line has the port that leaves the line before."""
    path = simulator.folder / "pairs"
    path.write_text("".join(f"{source} {goal}\n" for source, goal in pairs))
    text = simulator.run(US, "ibtracert", "--ports-file", path).stdout
    return [list(zip((int(guid, 16) & ~0xf for guid in re.findall(r"\{(0x\w+)\}", route)),
                     map(int, re.findall(r"^\[(\d+)\] ->", route, re.M))))
            for route in text.split("From ")[1:]]


def ibtracert(simulator, source_lid, goal_lid):
    return ibtracerts(simulator, [(source_lid, goal_lid)])[0]


def settle(simulator, *flags):
    """Leaves the fabric as OpenSM has set it up, with no manager to mend anything."""
    simulator.start_sm("node002", *flags).stop()
    return simulator


def mads_sent(watcher):
    return watcher.scrape("?collect[]=fabric").get("ibwatch_mad_sent_total")


@pytest.mark.release_only
def test_traces_equal_ibtracert_s_in_a_three_tier_tree(simulate, watch):
    fabric = settle(simulate(fat_tree(4, 4, 8, pods=4, cores=8), sm=False))
    watcher = watch(fabric, ONE_SWEEP)
    lids = routing.lids(fabric)
    hosts = sorted(name for name in lids if name.startswith("node"))
    chance = random.Random(1)
    pairs = [chance.sample(hosts, 2) for _ in range(200)]
    traces = [traced(watcher, *pair) for pair in pairs]
    for pair in pairs[0], ("leaf03", "node060"), ("core02", "leaf09"):
        pairs.append(pair)
        traces.append(json.loads(command(fabric, *pair, "--json").stdout))

    assert {trace["verdict"] for trace in traces} == {"ok"}
    assert [exits(trace["forward"]) for trace in traces] == ibtracerts(
        fabric, [(lids[source], lids[goal]) for source, goal in pairs])
    assert [exits(trace["back"]) for trace in traces] == ibtracerts(
        fabric, [(lids[goal], lids[source]) for source, goal in pairs])
    assert {len(trace["back"]) for trace in traces[:200]} == {2, 4, 6} and max(lids.values()) > 64


def test_only_the_blocks_on_the_way_are_read_and_a_flood_is_refused(simulate, watch):
    fabric = settle(simulate(fat_tree(8, 4, 16), sm=False))
    watcher = watch(fabric, ONE_SWEEP, "--no-collector.pma", "--no-collector.sm")
    lids = routing.lids(fabric)
    for source, goal in ("node001", "node002"), ("node001", "node020"), ("node003", "node064"):
        blocks = {(guid, lids[to] // 64) for start, to in ((source, goal), (goal, source))
                  for guid, _ in ibtracert(fabric, lids[start], lids[to])[1:]}
        before = mads_sent(watcher)
        traced(watcher, source, goal)
        assert mads_sent(watcher) - before == len(blocks) + len({guid for guid, _ in blocks})

    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(contextlib.closing(watcher.connect())) for _ in range(24)]
        # The requests pile up while the agent stands still, and so arrive together.
        watcher.process.send_signal(signal.SIGSTOP)
        for client in clients:
            client.request("GET", "/api/v1/trace?from=node003&to=node064")
        watcher.process.send_signal(signal.SIGCONT)
        replies = [client.getresponse() for client in clients]
    assert {reply.status for reply in replies} == {200, 429}
    assert all(reply.getheader("Retry-After") for reply in replies if reply.status == 429)


def test_each_kind_of_broken_route_names_its_switch(simulate, watch):
    fabric = settle(simulate(sm=False))
    lid = routing.lids(fabric)
    watcher = watch(fabric, ONE_SWEEP)
    assert traced(watcher, "node005", "node013")["verdict"] == "ok"

    def three_faults(tables, lid):
        del tables["leaf02"][lid["node013"]]
        tables["leaf04"][lid["node014"]] = 3
        tables["leaf02"][lid["node015"]], tables["spine01"][lid["node015"]] = 5, 3
    routing.plant(fabric, three_faults)
    for goal, kind, switch, words in (
            ("node013", "no_entry", "leaf02", f"leaf02 has no entry for LID {lid['node013']}"),
            ("node014", "wrong_host", "leaf04", "port 3, which leads to the wrong host, node015"),
            ("node015", "loop", "spine01", "port 3, in a loop back to leaf02")):
        trace = traced(watcher, "node005", goal)
        outcome = trace["outcomes"]["forward"]
        assert (trace["verdict"], outcome["kind"], outcome["at"]["node"]) == (
            "critical", kind, switch)
        assert words in trace["summary"] and trace["outcomes"]["back"]["kind"] == "delivered"
        assert "To ca" not in fabric.run(US, "ibtracert", lid["node005"], lid[goal],
                                         check=False).stdout

    # The command's own queries for the counters of node014 go astray too.
    done = command(fabric, "node005", "node014")
    assert done.returncode == 2 and "leaf04 sends LID" in done.stdout.splitlines()[0]

    # The agent still has the sweep in which leaf03 answered.
    fabric.console('Error "leaf03" 100 25')
    trace = traced(watcher, "node001", "node009")
    assert trace["verdict"] == "unknown"
    assert trace["summary"].endswith("the forwarding table of leaf03 could not be read")

    uplink = ibtracert(fabric, lid["node016"], lid["node004"])[1][1]
    fabric.console(f'Unlink "leaf04"[{uplink}]')
    done = command(fabric, "node016", "node004")
    assert done.returncode == 2
    assert done.stdout.splitlines()[0] == (
        "CRITICAL: the route from node016 mlx5_0 port 1 to node004 mlx5_0 port 1 is broken: "
        f"leaf04 sends LID {lid['node004']} to port {uplink}, a dead port that is down")


def test_links_show_their_health_and_names_stay_text(simulate, watch):
    tree = fat_tree(2, 1, 4)
    connect(tree.nodes["leaf02"], 1, tree.nodes["node003"], 1, "1xHDR")
    tree.nodes["spine01"].name = HOSTILE.replace('"', "")
    for name in "leaf01", "leaf02":
        tree.nodes[name].vendor_id, tree.nodes[name].device_id = 0x2c9, 0xd2f0
    fabric = settle(simulate(tree, sm=False))
    fabric.console('PerformanceSet "leaf01"[2] PortCounters.SymbolErrorCounter=3',
                   'PerformanceSet "node002"[1] PortCounters.PortRcvErrors=4')
    watcher = watch(fabric, "--alerts.hold=0s")
    url = f"--url=http://{watcher.address}"
    wait_until(lambda: "stalled_ratio" in traced(watcher, "node002", "node003")["forward"][1]
               and watcher.alerts(), "two sweeps")

    done = command(fabric, "node002", "node003")
    assert done.returncode == 1 and done.stdout == command(fabric, "node002", "node003", url).stdout
    assert re.match(r"WARNING: leaf02 port 1 to node003 .* 1X HDR", done.stdout)
    assert re.search(r"^1 +node002 mlx5_0 port 1 +leaf01 port 2 +4X HDR, 200 Gb/s +7 +-$",
                     done.stdout, re.M)
    assert re.search(r"^4 +leaf02 port 1 .* 1X HDR, 50 Gb/s +0 +0% +LinkDegraded$", done.stdout,
                     re.M)
    assert "\x1b" not in done.stdout and r"<b>x\x1b[2J&=%s port" in done.stdout
    assert "did not say whether adaptive routing is on" in done.stdout
    assert command(fabric, "node001", "node004", url).returncode == 0
    assert b"\x1b" not in request(watcher, HOSTILE, "node001").body

    fabric.console('Unlink "leaf02"[2]')
    trace = wait_until(lambda: (found := traced(watcher, "node001", "node004"))["outcomes"][
        "forward"]["kind"] == "dead_port" and found, "the sweep")
    assert trace["summary"].endswith("the link of node004 mlx5_0 port 1 to leaf02 port 2 is down")
    assert trace["outcomes"]["forward"]["at"]["node"] == "leaf02"


def test_targets_rails_and_several_lids(simulate, watch):
    tree = fat_tree(2, 2, 8)
    for node, name in (("node004", "node003 mlx5_1"), ("node005", "gpu mlx5_1"),
                       ("node006", "gpu mlx5_2"), ("node007", "twin"), ("node008", "twin")):
        tree.nodes[node].name = name
    fabric = settle(simulate(tree, sm=False), "--lmc", "2")
    watcher = watch(fabric, ONE_SWEEP)

    trace = traced(watcher, "NODE003", "gpu")
    assert (trace["from"]["node"], trace["to"]["node"]) == ("node003 mlx5_1", "gpu mlx5_1")
    assert [other["node"] for other in trace["to"]["others"]] == ["gpu mlx5_2"]
    first, source = trace["to"]["lid"], trace["from"]["lid"]
    assert f"LIDs {first} to {first + 3}, each" in str(trace["notes"])
    routes = [exits(traced(watcher, source, f"lid {lid}")["forward"])
              for lid in range(first, first + 4)]
    assert routes == [ibtracert(fabric, source, lid) for lid in range(first, first + 4)]
    assert routes[0] == exits(trace["forward"]) != routes[1]

    advised = re.search(r'name it as "(.*)" or (\S+)\.', trace["notes"][2]).groups()
    for target in *advised, "leaf02:2", fabric.guid("node006"), "gpu*mlx5_2":
        assert traced(watcher, "node002", target)["to"]["node"] == "gpu mlx5_2"
    assert traced(watcher, "ibsim0:1", "gpu")["from"]["node"] == f"{US} mlx5_0"
    assert len(traced(watcher, "gpu", "gpu")["forward"]) == 2

    for target, status, words in (
            ("ndoe002", 404, "did you mean node002?"), ("leaf02:77", 404, "matches no host"),
            ("node003.example.org", 404, "did you mean node003?"), (".org", 404, "matches no host"),
            ("twin", 400, fabric.guid("node008")), ("node00[2-3]", 400, "more than one host"),
            ("leaf*", 400, "more than one host or switch"), (US, 400, "the same place"),
            ("x" * 256, 400, "limit of 255 bytes"), ("", 400, "expected from=TARGET")):
        response = request(watcher, US, target)
        assert response.status == status and words in response.body.decode(), target
    done = command(fabric, US, "twin", "--json", f"--url=http://{watcher.address}")
    assert done.returncode == 3 and "give one name or GUID" in done.stderr
    assert json.loads(done.stdout)["forward"] == []
    for mistake in [US], [US, "gpu", "twin"], [US, "gpu", "--jsno"]:
        assert command(fabric, *mistake).returncode == 3


@pytest.mark.release_only
def test_adaptive_routing_makes_the_trace_a_static_route(folder, equip, watch):
    hardware = Hardware(folder / "hardware", fat_tree(2, 2, 4))
    hardware.node("leaf02").routes_adaptively = True
    hardware.write("leaf02")
    fabric = equip(hardware)
    text = command(fabric, "node001", "node003").stdout
    assert text.startswith("OK: the static routes between") and "Adaptive routing is on" in text
    assert "There: the static route from" in text and "Back: the static route from" in text
    text = command(fabric, "node001", "node002").stdout
    assert text.startswith("OK: the routes between") and "daptive" not in text

    # The collector has read the switch before its routing changes, and is believed.
    watcher = watch(fabric, "--collector.routes", "--routes.interval=1h")
    wait_until(lambda: [sample for sample in watcher.scrape("?collect[]=routes").find(
        "infiniband_fabric_routing_adaptive") if sample.value], "the tables")
    hardware.node("leaf02").routes_adaptively = False
    hardware.write("leaf02")
    assert "static" not in command(fabric, "node003", "node004").stdout
    wait_until(lambda: traced(watcher, "node003", "node004")["outcomes"]["forward"]["static"],
               "a sweep with the tables")


@pytest.mark.release_only
def test_a_shard_follows_the_whole_route_but_vouches_only_for_its_own_links(fabric):
    def trace(*flags):
        return json.loads(command(fabric, "node001", "node016", "--json", *flags).stdout)

    whole = trace()
    shards = [trace(f"--fabric.shard={number}/2") for number in range(2)]
    for direction in "forward", "back":
        assert all(exits(shard[direction]) == exits(whole[direction]) for shard in shards)
        for hops in zip(*(shard[direction] for shard in shards)):
            assert sorted(hop["health"] for hop in hops) == ["ok", "unknown"]
    assert [each["verdict"] for each in (whole, *shards)] == ["ok", "unknown", "unknown"]
    assert all(shard["summary"].endswith("belong to another shard") for shard in shards)


def test_two_hosts_without_a_switch(simulate):
    pair = Fabric()
    connect(pair.add("node001 mlx5_0"), 1, pair.add("node002 mlx5_0"), 1)
    fabric = simulate(pair, sm=False)
    done = command(fabric, "node001", "node002")
    assert done.returncode == 2 and done.stdout.splitlines()[0].endswith("is not active")
    fabric.start_sm("node002")
    trace = json.loads(command(fabric, "node001", "node002", "--json").stdout)
    assert trace["verdict"] == "ok"
    assert [exits(trace["forward"]), exits(trace["back"])] == [
        [(node.guid, 1)] for node in pair.nodes.values()]


def test_an_agent_without_the_fabric_says_so(host, serve):
    response = request(serve(host), "node001", "node002")
    assert response.status == 404 and b"collector.fabric" in response.body
