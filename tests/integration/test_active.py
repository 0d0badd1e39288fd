"""ibwatch ping under ibsim, and all of ibwatch bandwidth that needs no adapter."""

import json

from fabric_view import US
from meter import loaded_libraries
from rig import PROGRAM, host_flags, run
from sample_fabric import fat_tree
from sample_host import link, write


def ping(fabric, *arguments):
    done = fabric.run(US, PROGRAM, "ping", "--json", "--count=2", "--mad.timeout=10s",
                      f"--path.state={fabric.folder}/state", *arguments, check=False)
    return done.returncode, {row["node"].split()[0]: row
                             for row in json.loads(done.stdout)["results"]}


def reasons(fabric, *arguments):
    code, rows = ping(fabric, *arguments)
    return code, {name: row.get("reason") for name, row in rows.items()}


def test_ping_against_ibping(folder, simulate, started):
    fabric = simulate(fat_tree(2, 2, 6))
    fabric.sm.stop()
    (folder / "state").mkdir()
    fabric.run(US, PROGRAM, "dump", "--collector.fabric", f"--path.state={folder}/state")
    lid = fabric.lid("node004")
    for node in "node004", "node005":
        started(fabric.serve_pings(node))
    theirs = fabric.run(US, "ibping", "-c", "1", lid).stdout

    code, rows = ping(fabric, "NODE004", "leaf02:2")
    assert (code, list(rows)) == (0, ["node004", "node005"])
    row = rows["node004"]
    assert (row["lid"], row["sent"], row["received"], row["lossPercent"]) == (lid, 2, 2, 0)
    assert f"Pong from {row['server']} (Lid {lid})" in theirs
    assert 0 < row["minMicroseconds"] <= row["meanMicroseconds"] <= row["maxMicroseconds"]

    assert reasons(fabric, "node004,node[005,077-078]", "spine01", "nobody*") == (3, {
        "node004": None, "node005": None,
        "node[005,077-078]": "no host is known as node077, node078",
        "spine01": "matches no host, now or in the baseline",
        "nobody*": "matches no host, now or in the baseline"})

    assert reasons(fabric, "node[004,077] mlx5_0:1") == (3, {
        "node004": None, "node[004,077]": "no host is known as node077 mlx5_0:1"})

    # ibsim has no kernel to reply for a host without a server.
    fabric.console('Unlink "leaf02"[2]')
    assert reasons(fabric, "leaf02", "nobody", "--mad.timeout=1s", "--count=1") == (2, {
        "node004": None, "node005": "the link is down", "node006": "no reply",
        "nobody": "matches no host, now or in the baseline"})
    table = fabric.run(US, PROGRAM, "ping", "node00[4-5]", "--count=1",
                       f"--path.state={folder}/state", check=False).stdout.splitlines()
    assert table[0] == "CRITICAL: 1 critical, 1 ok"
    assert table[3].split() == "node005 mlx5_0 1 0 100 critical the link is down".split()

    # The server on node004 would answer for node003.
    fabric.console(f'Baselid "node003"[1] {lid}')
    assert reasons(fabric, "node00[3-4]") == (3, dict.fromkeys(
        ["node003", "node004"], "another port has the same LID, so a reply would prove nothing"))

    fabric.console('Unlink "leaf02"')
    assert reasons(fabric, "leaf02") == (2, dict.fromkeys(
        ["node004", "node005", "node006"], "a lost switch has cut the host off"))


def test_without_a_subnet_manager_every_host_is_a_total_loss(folder, simulate):
    (folder / "state").mkdir()
    code, rows = ping(simulate(fat_tree(1, 1, 4), sm=False), "*")
    assert (code, list(rows)) == (2, ["node001", "node002"])
    assert rows["node002"]["lossPercent"] == 100 and "no LID" in rows["node002"]["reason"]


def report(host, *arguments):
    done = run(PROGRAM, *arguments, "--json", *host_flags(host), check=False)
    return done.returncode, json.loads(done.stdout)


def add_adapters(host):
    """No real adapter has such a name, so none can be loaded."""
    adapters = [host.add_adapter(f"made_up{number}") for number in range(3)]
    write(adapters[1].function, {"current_link_width": "8"})
    write(adapters[2].port(), {"state": "1: DOWN", "phys_state": "2: Polling"})
    host.add_adapter("made_up3", "100 Gb/sec (4X EDR)", "Ethernet")
    return adapters


def test_refusals_are_unknown_and_name_their_cause(host):
    assert report(host, "bandwidth")[1]["summary"] == "this host has no Active RDMA port to test"
    card = add_adapters(host)[0]
    link(host.add_adapter("made_up4").function / "physfn", card.function)
    for arguments, cause in {
        "ping": "needs a target",
        "ping node1": "the fabric cannot be seen",
        "ping node[9-1]": "ranges that rise",
        "ping node1 --count=0": "from 1 to 1000",
        "ping node1 --count=1001": "from 1 to 1000",
        "ping node1 --duration=1s": "takes no --duration",
        "bandwidth made_up9": "matches no RDMA port",
        "bandwidth a b c": "at most two",
        "bandwidth made_up0 made_up[0-1]": "matches 2 ports",
        "bandwidth made_up0 made_up3": "on InfiniBand and made_up3 on Ethernet",
        "bandwidth made_up4 made_up0": "share one port",
        "bandwidth --duration=61s": "100ms to 1m",
        "bandwidth --min-rate=0": "expected Gb/s",
        "bandwidth --min-rate=10G": "expected Gb/s",
    }.items():
        code, refusal = report(host, *arguments.split())
        assert (code, refusal["status"], refusal["results"]) == (3, "unknown", []), arguments
        assert cause in refusal["summary"], arguments


def test_bandwidth_chooses_its_ports_and_their_expectations(host):
    def plan(*arguments):
        code, done = report(host, "bandwidth", *arguments)
        assert code == 3
        assert all("libibverbs does not see" in row["reason"] for row in done["results"])
        return [(row["from"], row["to"], round(row["expectedGbps"]), row["limit"])
                for row in done["results"]]

    add_adapters(host)
    first, narrow, ethernet = "made_up0:1", "made_up1:1", "made_up3:1"
    # Eight lanes of 32 GT/s carry 252 Gb/s.
    assert plan() == [(first, first, 340, "link"), (narrow, narrow, 176, "PCIe"),
                      (ethernet, ethernet, 85, "link")]
    assert plan("MADE_UP0", narrow) == [(first, narrow, 176, "PCIe"), (narrow, first, 176, "PCIe")]
    assert plan(first, first, "--min-rate=900") == [(first, first, 900, "--min-rate")]
    assert plan(first, "--expect.rate=200") == [(first, first, 170, "link")]

    done = run(PROGRAM, "bandwidth", "made_up2", *host_flags(host), check=False)
    assert done.returncode == 2 and "made_up2:1 is not Active" in done.stdout
    assert "loads the adapters" in done.stderr and "at most 18 s" in done.stderr
    assert "not the cable" in done.stderr


def test_the_daemon_does_not_load_verbs(sample, serve):
    daemon = serve(sample)
    daemon.scrape()
    assert loaded_libraries(daemon.process.pid, "libibverbs", "libibumad") == {"libibumad"}
