"""ibwatch bundle, and --bundle on a machine without InfiniBand."""

import gzip
import json
import re

import pytest

from browser import Browser
from fabric_view import US
from journal_view import await_event, events
from phy_view import FAST, wait_for_rounds
from rig import PROGRAM, ROOT, Daemon, Metrics, host_flags, run, wait_until
from routing import file_engine, lids, no_entry, read_tables, route_once
from sample_host import write
from servers import reserve_port

SAMPLE = ROOT / "tests/fixtures/bundle-1"
CABLE = "leaf02 port 1 to node003 mlx5_0 port 1"
HEAD = '{"ibwatch_bundle": {"version": 1, "host": "far", "time": "2020-03-14T12:00:00Z"}}\n'
END = '{"end": {}}\n'


def shown(bundle, *arguments):
    return run(PROGRAM, *arguments, "--bundle", bundle, check=False)


def records(bundle, kind):
    lines = map(json.loads, gzip.decompress(bundle.read_bytes()).splitlines())
    return [line[kind] for line in lines if kind in line]


def made_of(*lines):
    return (HEAD + "".join(json.dumps(line) + "\n" for line in lines) + END).encode()


def ageless(text):
    return re.sub(r'"(\w*age_seconds|activeAt)": [^,}]*', "", text)


def test_a_bundle_from_the_hardware_shows_what_the_fabric_shows_and_no_secret(folder, scene):
    scene.console('PerformanceSet "leaf01"[1] PortCounters.PortRcvErrors=65535')
    write(folder, {"m-key": "0x5ec2e75ec2e7", "token": "user:SECRET-password"})
    bundle = folder / "support.bundle"
    made = scene.run(
        US, PROGRAM, "bundle", "--output", bundle, "--sample=10ms",
        f"--fabric.m-key-file={folder}/m-key", f"--client.credentials-file={folder}/token",
        f"--alerts.webhook-credentials-file={folder}/token",
        "--alerts.webhook=http://127.0.0.1:1/SECRET-path,http://127.0.0.1:1?SECRET-query",
        "--alerts.alertmanager=http://127.0.0.1:1/#SECRET-fragment")
    text = gzip.decompress(bundle.read_bytes()).decode()
    assert not re.search(f"secret|5ec2e75ec2e7|{0x5ec2e75ec2e7}", text + made.stderr, re.I)
    assert '"127.0.0.1:1/<hidden>"' in shown(bundle, "config").stdout
    assert "has no journal" in made.stderr and "has no journal" in shown(bundle, "events").stderr

    for arguments, flags in [
        (["topology"], []), (["topology", "--format=json"], []), (["topology", "--format=dot"], []),
        (["inventory"], []), (["inventory", "--format=csv", "LEAF01:[5-7]", "node001", "nil"], []),
        (["check"], ["--collector.fabric", "--collector.phy"]),
    ]:
        live = scene.run(US, PROGRAM, *arguments, *flags, check=False)
        stored = shown(bundle, *arguments)
        assert live.stdout and (stored.returncode, stored.stdout) == (live.returncode, live.stdout)
        assert stored.stderr.startswith("This is a bundle from ")
    assert shown(bundle, "top").stdout.splitlines()[2].split()[0] == "leaf01:1"


def test_a_bundle_from_an_agent_serves_what_the_agent_served(folder, started, equip, watch):
    fabric = equip()
    deaf = "http://%s:%d" % started(reserve_port()).getsockname()
    agent = watch(fabric, *FAST, "--alerts.hold=0s", f"--alerts.webhook={deaf}/SECRET")
    wait_for_rounds(agent, 2)
    fabric.console('Unlink "leaf02"[1]')
    await_event(agent, "alert_firing", CABLE)
    wait_for_rounds(agent, 1)
    url, bundle = f"--url=http://{agent.address}", folder / "support.bundle"
    run(PROGRAM, "bundle", url, "--output", bundle)
    assert b"SECRET" not in gzip.decompress(bundle.read_bytes())
    copy = started(Daemon(folder, "--bundle", bundle, f"--path.state={folder}/unused"))

    for route in ("alerts", "health", "topology", "events?target=node003&order=newest",
                  "search?text=leaf0[1-2]:1", "inventory?target=leaf01&readings=false",
                  "inventory?target=leaf02:1"):
        live, stored = (server.request(f"/api/v1/{route}") for server in (agent, copy))
        assert (stored.status, ageless(stored.body.decode())) == (200, ageless(live.body.decode()))
    for arguments in ["check"], ["events"], ["events", "--json", "spine01", "leaf02:1"]:
        assert shown(bundle, *arguments).stdout == run(PROGRAM, *arguments, url, check=False).stdout
    worst = ("top", "--errors-only")
    assert "node003" in shown(bundle, *worst).stdout == run(PROGRAM, *worst, url).stdout
    for name in "port_info", "port_state", "port_module_info", "port_module_temperature_celsius":
        name = f"infiniband_fabric_{name}"
        assert copy.scrape().find(name) == agent.scrape().find(name) != []
    assert records(bundle, "cable_day") and not (folder / "unused").exists()
    assert copy.request("/api/v1/bundle").status == 404
    assert b'{"setting"' not in gzip.decompress(agent.request("/api/v1/bundle").body)

    status = json.loads(copy.request("/api/v1/status").body)
    (head,) = records(bundle, "ibwatch_bundle")
    assert (status["bundle"]["host"], status["bundle"]["time"]) == (head["host"], head["time"])
    browser = started(Browser(folder))
    browser.get(f"http://{copy.address}/")
    browser.wait_for("body", CABLE)
    browser.wait_for("svg *", "spine01")

    # Without the agent, the journal comes from its file.
    expected = events(copy)
    agent.stop()
    fabric.run(US, PROGRAM, "bundle", "--output", bundle, f"--path.state={folder}/state")
    stored = json.loads(shown(bundle, "events", "--json").stdout)["events"]
    assert stored[:len(expected)] == expected
    run(PROGRAM, "bundle", "--output", bundle, f"--path.state={folder}/state", "--since=2999-01-01")
    assert not records(bundle, "event") and not records(bundle, "cable_day")


def test_a_bundle_has_routes_and_partitions_with_their_alerts(folder, started, simulate, watch):
    fabric = simulate(sm=False)
    route_once(fabric)
    tables = read_tables(fabric)
    no_entry(tables, lids(fabric))
    fabric.start_sm("node002", *file_engine(fabric, tables))
    write(folder, {"partitions": "Default=0x7fff, ipoib : ALL=full ; 0x10 : SELF ;"})
    agent = watch(fabric, "--collector.routes", "--routes.interval=100ms", "--collector.partitions",
                  f"--partitions.file={folder}/partitions", "--alerts.hold=0s")
    expected = {"InfiniBandRouteBroken", "InfiniBandPartitionMismatch",
                "InfiniBandIPoIBGroupMismatch"}

    def summaries(server):
        return {alert["labels"]["alertname"]: alert["annotations"]["summary"]
                for alert in server.alerts()
                if alert["labels"]["alertname"] in expected and alert["state"] == "firing"}
    wait_until(lambda: summaries(agent).keys() == expected, "the alerts")
    bundle = folder / "support.bundle"
    run(PROGRAM, "bundle", f"--url=http://{agent.address}", "--output", bundle)
    copy = started(Daemon(folder, "--bundle", bundle))

    assert summaries(copy) == summaries(agent)
    checked = shown(bundle, "check")
    assert checked.returncode == 2 and "leaf02 has no entry for node016" in checked.stdout
    live, stored = agent.scrape(), copy.scrape()
    for name in ("unreachable_pairs", "credit_loop_ports", "routing_info", "port_routes",
                 "partition_members", "pkeys_info", "port_pkeys_info", "ipoib_group_mtu_bytes"):
        name = f"infiniband_fabric_{name}"
        assert stored.find(name) == live.find(name) != []


def test_a_host_that_sees_no_fabric_says_so_and_bundles_itself(folder, started, sample):
    bundle = folder / "host.bundle"
    made = run(PROGRAM, "bundle", *host_flags(sample), "--output", bundle)
    assert "no topology, as the fabric could not be seen" in made.stderr
    assert shown(bundle, "topology").returncode == 1
    assert "mlx5_0:1" in shown(bundle, "top").stdout
    live = Metrics(run(PROGRAM, "dump", *host_flags(sample)).stdout)
    stored = started(Daemon(folder, "--bundle", bundle)).scrape()
    names = [name for name in live.samples if name.startswith("infiniband_")]
    assert names and [stored.find(name) for name in names] == [live.find(name) for name in names]


def test_a_bundle_of_the_first_version_still_opens():
    assert f"{CABLE} is down" in shown(SAMPLE, "check").stdout
    assert '"node001 mlx5_0" lid' in shown(SAMPLE, "topology").stdout
    assert "MT0000VS00001" in shown(SAMPLE, "inventory", "node001").stdout
    assert "leaf02:1" in shown(SAMPLE, "top", "--errors-only").stdout
    # The hour is the last of the bundle, however old the bundle is.
    assert "link_down" in shown(SAMPLE, "events", "node003", "--since=1h").stdout
    assert "fabric = true" in shown(SAMPLE, "config").stdout


def test_hostile_text_stays_text_and_what_is_unknown_is_skipped(folder):
    text = "../../x\x1b[2J\n\u202e"
    event = {"id": 7, "time": "2020-03-14T11:00:00Z", "kind": "started", "summary": text}
    (folder / "bundle").write_bytes(made_of(
        {"note": {"text": text}}, {"setting": {"line": text}}, {"novelty": {}}, {"event": event},
        {"event": {**event, "id": 8, "kind": "novelty"}}, {"switch": {"node": text}},
        {"unknown": {"cause": text}}))
    for arguments in ["events", "--since=2h"], ["config"], ["inventory"], ["check"]:
        done = run(PROGRAM, *arguments, "--bundle=bundle", cwd=folder, check=False)
        for output in done.stdout, done.stderr:
            assert output.count(r"../../x\x1b[2J\x0a\xe2\x80\xae") == 1
    assert [path.name for path in folder.iterdir()] == ["bundle"]


def bomb(line):
    return gzip.compress(HEAD.encode()) + gzip.compress(line * (2**20 // len(line))) * 1100


NODE = {"guid": "0x1", "kind": "switch"}
REFUSALS = {
    "not a bundle of ibwatch": lambda: b"SQLite format 3\0",
    "cut short": lambda: gzip.compress(made_of())[:-1],
    "been cut short": lambda: HEAD.encode(),
    "is damaged": lambda: gzip.compress(made_of())[:-8] + bytes(8),
    "needs a later release": lambda: made_of().replace(b": 1,", b": 2,"),
    "longer than the limit of 8 MiB": lambda: bomb(b" "),
    "the limit of 4000000 lines": lambda: bomb(END.encode()),
    "line 2: the line is not a record": lambda: (HEAD + "[" * 10**5 + "\n" + END).encode(),
    "nested deeper": lambda: made_of({"cable": {"ends": json.loads("[" * 99 + "]" * 99)}}),
    "larger than the limit of 1e300": lambda: made_of({"event": {"total": 1.7976e308}}),
    "more note records than the limit": lambda: made_of(*[{"note": {}}] * 101),
    "the limit of 1,000 values": lambda: made_of({"note": {"text": [0] * 1000}}),
    "longer than the limit of 1,024": lambda: made_of({"node": {**NODE, "node": "x" * 1025}}),
    '"ports" is wrong in the node': lambda: made_of({"node": {**NODE, "ports": 2**62}}),
    '"guid" is wrong': lambda: made_of({"node": NODE}, {"node": NODE}),
    '"alerts" is wrong': lambda: made_of({"concern": {"name": "x", "alerts": [0]}}),
    '"labels" is wrong': lambda: made_of({"row": {
        "prefix": "infiniband_port_hw_", "labels": {"counter": "a 1"}, "values": {"_total": 1}}}),
    "do not agree": lambda: made_of({"node": NODE}, {"row": {
        "prefix": "infiniband_fabric_port_", "values": {"info": 1}}}),
    "make no journal": lambda: made_of(*[{"event": {"id": 1, "kind": "started"}}] * 2),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_bad_bundle_is_refused_with_its_cause(folder, message):
    (folder / "bad").write_bytes(REFUSALS[message]())
    done = shown(folder / "bad", "events")
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


@pytest.mark.parametrize("arguments, status, message", [
    (["bundle"], 2, "needs --output"),
    (["bundle", "--output=-", "--since=soon"], 2, "--since: expected"),
    (["events", "--follow", f"--bundle={SAMPLE}"], 2, "--follow does not go with --bundle"),
    (["check", f"--bundle={SAMPLE}.absent"], 3, "No such file"),
], ids=lambda value: str(value)[:20])
def test_a_wrong_command_line_is_refused(arguments, status, message):
    done = run(PROGRAM, *arguments, check=False)
    assert done.returncode == status and message in done.stderr


def test_a_fabric_that_is_asked_for_and_not_seen_is_no_all_clear(folder, sample):
    run(PROGRAM, "bundle", *host_flags(sample), "--collector.fabric", "--output", folder / "bundle")
    done = run(PROGRAM, "check", "--bundle", folder / "bundle", check=False)
    assert done.returncode == 1 and "its fabric collector" in done.stdout
    assert "The fabric collector failed" in done.stderr
