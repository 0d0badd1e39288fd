"""ibwatch verify, topology --format csv, and a plan as fabric.topology, under ibsim."""

import csv
import io
import json

import pytest

from fabric_view import US
from plans import COLUMNS, cables_of, plan_text
from rig import PROGRAM, run
from sample_fabric import connect, fat_tree
from simulator import fields, parse_topology


def verify(fabric, plan, *flags):
    file = fabric.folder / "plan.csv"
    file.write_text(plan if isinstance(plan, str) else plan_text(plan))
    return fabric.run(US, PROGRAM, "verify", file, *flags, check=False)


def outcome(fabric, plan, *flags):
    done = verify(fabric, plan, "--json", *flags)
    report = json.loads(done.stdout)
    return done.returncode, [(row["problem"], row["node"], row["port"], row["expected"],
                              row["found"]) for row in report["findings"] + report["unchecked"]]


def discovered(fabric):
    """Each end of each link as ibnetdiscover sees it, with the far end and the link's mode."""
    nodes, ends = parse_topology(fabric.run(US, "ibnetdiscover").stdout)
    return {(nodes[node][2], port): (" ".join(name), int("".join(far).split('"[')[1].split("]")[0]),
                                     rest[-1])
            for (node, port), (far, _, name, rest) in ends.items()}


def move(tree, host, switch, port):
    old, old_port, _ = tree.nodes[host].links[1]
    del old.links[old_port]
    connect(tree.nodes[switch], port, tree.nodes[host], 1)


@pytest.mark.release_only
def test_nine_faults_in_512_hosts_are_found_and_nothing_else(simulate):
    tree = fat_tree(32, 16, 32)
    plan, nodes = cables_of(tree), tree.nodes
    for leaf in "leaf09", "leaf20":
        nodes[leaf].ports = 33
    connect(nodes["leaf03"], 1, nodes["node034"], 1)
    connect(nodes["leaf03"], 2, nodes["node033"], 1)
    move(tree, "node130", "leaf09", 33)
    connect(nodes["leaf20"], 33, tree.add("visitor mlx5_0"), 1)
    connect(nodes["leaf11"], 4, nodes["node164"], 1, "4xEDR")
    fabric = simulate(tree, sm=False)
    fabric.console('Unlink "node100"', 'Unlink "leaf30"[20]',
                   'PerformanceSet "node200"[1] PortCounters.SymbolErrorCounter=1234',
                   'PerformanceSet "leaf32"[17] PortCounters.LinkDownedCounter=3')
    fabric.start_sm("node002", "--sweep", "0")

    links = discovered(fabric)
    assert len(plan) == 1024 and links["leaf11", 4][2] == "4xEDR"
    assert {(node, port) for node, port, *far, _ in plan
            if links.get((node, port), ())[:2] != tuple(far)} == {
        ("leaf03", 1), ("leaf03", 2), ("leaf07", 4), ("leaf09", 2), ("leaf30", 20)}
    flaps = fields(fabric.run(US, "perfquery", "-G", fabric.guid("leaf32"), 17).stdout)
    assert outcome(fabric, plan) == (2, [
        ("miscabled", "leaf03", 1, "node033 mlx5_0 port 1", "node034 mlx5_0 port 1"),
        ("miscabled", "leaf03", 2, "node034 mlx5_0 port 1", "node033 mlx5_0 port 1"),
        ("missing", "leaf07", 4, "node100 mlx5_0 port 1",
         "no link, and node100 mlx5_0 was not seen"),
        ("miscabled", "leaf09", 2, "node130 mlx5_0 port 1",
         "no link, and node130 mlx5_0 is at leaf09 port 33"),
        ("slow", "leaf11", 4, "200 Gb/s", "100 Gb/s (4X EDR)"),
        ("errors", "leaf13", 8, "no errors", "1,234 symbol errors at the far end"),
        ("extra", "leaf20", 33, "no link", "visitor mlx5_0 port 1"),
        ("missing", "leaf30", 20, "spine04 port 30", "no link"),
        ("errors", "leaf32", 17, "no errors", f"{flaps['LinkDownedCounter']} flaps here"),
    ])


def test_a_plan_gives_the_same_result_however_it_is_saved(simulate):
    tree = fat_tree(4, 2, 8)
    plan = cables_of(tree)
    connect(tree.nodes["leaf02"], 3, tree.nodes["node007"], 1, "1xHDR")
    tree.nodes["leaf01"].name = "MF0;leaf01:MQM8700/U1"
    tree.nodes["node003"].name = "node003.example.org mlx5_0"
    fabric = simulate(tree)
    fabric.console('Unlink "leaf04"[6]')
    turned = [(*row[2:4], *row[:2], row[4]) for row in plan]
    short = [(*row[:2], row[2].split()[0], *row[3:]) for row in plan]
    noted = [('two\nlines, "quoted"', *reversed(row)) for row in plan]
    for name, text in {
        "plain": plan_text(plan),
        "no rates": plan_text([row[:4] for row in plan], COLUMNS[:4]),
        "tabs": plan_text([("", *row) for row in plan], ("rack", *COLUMNS), delimiter="\t"),
        "titled": "\ufeffHall 2;;\r\n\r\n" + plan_text(
            [(), *plan, [""] * 5], delimiter=";", lineterminator="\r\n").upper(),
        "noted": plan_text(noted, ("Id", "Rate (Gb/s)", "Peer Port", "Peer node", "Port", "Node")),
        "turned": plan_text(reversed(turned)),
        "hosts": plan_text(short),
        "both ends": plan_text(short + turned),
    }.items():
        assert outcome(fabric, text) == (2, [
            ("slow", "leaf02", 3, "200 Gb/s", "50 Gb/s (1X HDR)"),
            ("missing", "leaf04", 6, "spine02 port 7", "no link")]), name


def test_the_plan_that_topology_writes_is_the_fabric_and_keeps_formulas_as_text(simulate):
    tree = fat_tree(2, 2, 4)
    tree.nodes["node003"].name = "@SUM(1,2)"
    tree.nodes["node004"].name = "x;=1+1;"
    tree.nodes["spine01"].name = tree.nodes["spine02"].name = "Quantum Mellanox Technologies"
    tree.nodes["leaf01"].ports = 5
    connect(tree.nodes["leaf01"], 5, tree.add("Mellanox Technologies Aggregation Node"), 1)
    fabric = simulate(tree)
    plan = fabric.run(US, PROGRAM, "topology", "--format=csv").stdout
    header, *rows = csv.reader(io.StringIO(plan))
    names = {fabric.guid(name): tree.nodes[name].name
             for name in ("spine01", "spine02", "node004")}
    names["'@SUM(1,2)"] = "@SUM(1,2)"
    links = discovered(fabric)
    assert tuple(header) == COLUMNS and len(rows) == 8
    assert names.keys() <= {name for row in rows for name in (row[0], row[2])}
    for node, port, peer, peer_port, rate in rows:
        if node in names:
            node, port, peer, peer_port = peer, peer_port, node, port
        assert links[node, int(port)] == (names.get(peer, peer), int(peer_port), "4xHDR")
        assert rate == "200"

    done = verify(fabric, plan)
    assert (done.returncode, done.stdout) == (0, "OK: 8 of 8 planned cables are correct.\n")
    done = verify(fabric, [row for row in rows if "SUM" not in row[2]], "--format=csv")
    assert done.returncode == 1 and list(csv.reader(io.StringIO(done.stdout)))[1:] == [
        ["extra", "leaf02", "1", "no link", "'@SUM(1,2) port 1", fabric.guid("leaf02")]]
    done = verify(fabric, plan.replace(fabric.guid("node004"), "y; =2"), "--format=csv")
    assert "y;' =2 port 1" in done.stdout and "x;'=1+1; " in done.stdout


def test_what_cannot_be_checked_is_not_ok(simulate):
    tree = fat_tree(2, 2, 4)
    tree.nodes["node004"].name = "node003 mlx5_1"
    plan = cables_of(tree)
    fabric = simulate(tree, sm=False)
    status, rows = outcome(fabric, plan)
    assert status == 3 and len(rows) == len(plan)
    assert {row[4] for row in rows} == {"no subnet manager has activated the link"}

    fabric.start_sm("node002")
    assert outcome(fabric, plan) == (0, [])
    assert outcome(fabric, plan_text(plan).replace("node003 mlx5_0", "node003")) == (3, [
        ("ambiguous", "leaf02", 1, "node003 port 1",
         "the name node003 is ambiguous: it fits node003 mlx5_0 and node003 mlx5_1")])
    done = verify(fabric, [("rack1", 1, "server1", 1, "")], "--format=csv")
    assert done.returncode == 3 and "The plan matches nothing" in done.stdout

    fabric.console('Error "leaf02" 100')
    status, rows = outcome(fabric, plan, "--mad.timeout=100ms")
    assert status == 3 and [row[0] for row in rows] == ["unchecked"] * 4


def test_a_bad_plan_replaces_an_earlier_all_clear(folder):
    (folder / "plan.csv").write_text(plan_text([("leaf01", "1/2", "node001", 1, "")]))
    (folder / "result").write_text("OK")
    done = run(PROGRAM, "verify", folder / "plan.csv", "--json", f"--output={folder}/result",
               check=False)
    assert done.returncode == 3 and "plan.csv:2: port: expected a port number" in done.stderr
    assert json.loads((folder / "result").read_text())["status"] == "unknown"
    # Without an operand, the file of --output may be the plan itself.
    assert run(PROGRAM, "verify", f"--output={folder}/plan.csv", check=False).returncode == 3
    done = run(PROGRAM, "config", "--check", f"--fabric.topology={folder}/plan.csv", check=False)
    assert done.returncode == 2 and "plan.csv:2: port: expected a port number" in done.stderr


def test_an_agent_watches_a_plan_and_answers_verify(folder, simulate, watch):
    tree = fat_tree(2, 2, 4)
    plan = cables_of(tree)
    (folder / "declared.csv").write_text(plan_text(plan))
    fabric = simulate(tree)
    fabric.console('Unlink "node004"',
                   'PerformanceSet "leaf01"[3] PortCounters.PortRcvErrors=65535')
    watcher = watch(fabric, f"--fabric.topology={folder}/declared.csv")
    watcher.wait_for_log("line 7: no node called node004 mlx5_0 has been seen")
    watcher.scrape_until(lambda scrape: scrape.get("ibwatch_fabric_plan_unmatched_cables") == 1,
                         "the cable to be counted")
    done = fabric.run(US, PROGRAM, "check", "--scope=fabric", "--alerts.disable=NoStandbySM",
                      f"--fabric.topology={folder}/declared.csv", check=False)
    assert done.returncode == 1 and "the fabric lacks 1 of the cables in the plan" in done.stdout

    url = f"--url=http://{watcher.address}"
    run(PROGRAM, "bundle", url, f"--output={folder}/bundle")
    live = outcome(fabric, plan)
    assert [row[0] for row in live[1]] == ["errors", "missing"]
    assert outcome(fabric, plan, url) == outcome(fabric, plan, f"--bundle={folder}/bundle") == live
