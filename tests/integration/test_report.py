"""ibwatch report, on made-up journals whose figures are worked out here, and on a real one."""

import json
import math
import re
import sqlite3
import time
from datetime import datetime, timezone
from html.parser import HTMLParser

import pytest
from pytest import approx

from fabric_view import US
from journal_view import await_event, events, stored_events
from rig import PROGRAM, Daemon, run, wait_until
from sample_fabric import fat_tree
from sample_journal import DAY, HOUR, MINUTE, SECOND, Journal, add_week

START = 1_772_409_600_000  # Monday, 2 March 2026, 00:00 UTC
END = START + 7 * DAY
CABLES = 32
A, B, C, D, E, F = (("leaf01", port) for port in range(1, 7))
PLACE = "link guid node port peer_guid peer_node peer_port"


def moment(at):
    return datetime.fromtimestamp(at / SECOND, timezone.utc).isoformat(
        timespec="milliseconds").replace("+00:00", "Z")


def milliseconds(text):
    return round(datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp() * SECOND)


def hour(number):
    return START + round(number * HOUR)


def write(state, *arguments, zone="UTC", check=True):
    return run(PROGRAM, "report", f"--path.state={state}", *arguments, env={"TZ": zone},
               check=check)


def present(state, *arguments, **options):
    return json.loads(write(state, "--format=json", *arguments, **options).stdout)


def week(state, since=START, until=END, **options):
    return present(state, f"--since={moment(since)}", f"--until={moment(until)}", **options)


def picked(items, *names):
    return [tuple(item[name] for name in names) for item in items]


def store_alerts(state, *alerts):
    (state / "alerts.json").write_text(json.dumps({"version": 1, "undelivered": [], "firing": [
        {"subject": "cable", "identity": summary, "title": "", "summary": summary, "active_ms": at,
         "fired_ms": at, "labels": {"alertname": f"InfiniBand{rule}", "severity": severity,
                                    "collector": "fabric"}}
        for rule, severity, summary, at in alerts]}))


@pytest.fixture
def journal(folder):
    journal = Journal(folder, fat_tree(4, 2, 8))
    journal.add(START - 30 * DAY, "started", "ibwatch started")
    return journal


def test_availability_counts_only_watched_time(folder, journal):
    journal.outage(A, hour(-100), hour(2))  # 2 h
    journal.outage(B, hour(23), hour(36))  # 13 h, of which ibwatch was stopped for 10
    journal.pause(hour(24), hour(34))
    journal.outage(C, hour(167), hour(200))  # 1 h
    journal.outage(D, hour(-100), hour(200))  # the whole week
    journal.outage(E, hour(-100))  # likewise, and only its checkpoint says so
    journal.outage(F, hour(-100), hour(-99))
    journal.outage(F, hour(190), hour(191))
    journal.add(hour(50), "gap", "5 events were lost", until=hour(51), lost=5)
    journal.add(hour(60), "gap", "no event was lost", until=hour(61), lost=0)
    journal.add(hour(70), "stopped", "ibwatch was killed", until=hour(72), killed=True)
    journal.add(hour(80), "gap", "ibwatch could not see the fabric", until=hour(85), blind=True)
    journal.add(hour(100), "link_down", "switch spine02 was lost", journal.switch("spine02"))
    journal.add(hour(101), "link_up", "switch spine02 came back", journal.switch("spine02"))
    journal.record_present(down=[E])
    journal.close(hour(300))

    report = week(folder)
    watched = 168 - 10 - 1 - 2 - 5
    down = 2 + 3 + 1 + 2 * watched + 8
    availability = report["availability"]
    assert picked([availability], "cables", "watched_seconds", "cable_seconds", "down_seconds") == [
        (CABLES, watched * 3600, CABLES * watched * 3600, down * 3600)]
    assert availability["ratio"] == approx(1 - down / (CABLES * watched))
    assert picked(availability["intervals"][:2], "watched_seconds", "down_seconds", "flaps") == [
        (24 * 3600, (2 + 1 + 2 * 24) * 3600, 1), (14 * 3600, (2 + 2 * 14) * 3600, 0)]
    assert picked(report["unwatched"]["spans"], "since", "seconds", "reason") == [
        (moment(hour(24)), 36000, "stopped"), (moment(hour(50)), 3600, "gap"),
        (moment(hour(70)), 7200, "killed"), (moment(hour(80)), 18000, "blind")]
    # The cables of a lost switch are not to blame.
    assert picked(report["worst_cables"]["cables"], "port", "flaps", "down_seconds") == [
        (4, 0, watched * 3600), (5, 0, watched * 3600), (2, 1, 3 * 3600), (3, 1, 3600),
        (1, 0, 2 * 3600)]
    assert report["verdict"] == {"status": "ok", "summary": (
        "No fault was open at the end of the period, the cables were up for 93.458% of the watched "
        "time with 2 flaps, and ibwatch was not watching for 18 h.")}

    # Days are local, and Havana's clocks skip the midnight of 8 March.
    days = week(folder, zone="CST5CDT,M3.2.0/0,M11.1.0/1")["availability"]["intervals"]
    assert [day["since"] for day in days] == [
        moment(at) for at in (START, *(hour(5 + 24 * day) for day in range(7)))]
    for since, until, reason in ((25, 30, "stopped"), (81, 82, "blind"), (400, 500, "stopped"),
                                 (-900, -800, "before_journal")):
        unseen = week(folder, hour(since), hour(until))
        assert unseen["availability"]["ratio"] is None
        assert unseen["verdict"]["status"] == "unknown"
        assert picked(unseen["unwatched"]["spans"], "seconds", "reason") == [
            ((until - since) * 3600, reason)]


def test_a_cable_counts_only_while_it_is_expected(folder, journal):
    journal.outage(A, hour(10))
    journal.tell(hour(14), "forgotten", A, "is no longer expected")
    journal.tell(hour(100), "link_up", B, "came up for the first time", is_new=True)
    journal.tell(hour(3), "link_up", C, "came up")  # it was down when the journal began
    journal.outage(D, hour(20))
    journal.add(hour(25), "replaced", "a spare has replaced node004", [journal.node("node004")])
    journal.outage(E, hour(30))
    moved = (*journal.cable(E)[:2], journal.node("spine02")[0], 9, 0)
    for kind in "cabling_changed", "link_up":
        journal.add(hour(36), kind, "the cable leads elsewhere", [moved])
    journal.close(hour(200))

    report = week(folder)
    assert picked([report["availability"]], "cables", "cable_seconds", "down_seconds") == [
        (3, (14 + 68 + 168 + 25 + 168) * 3600, (4 + 3 + 5 + 6) * 3600)]
    assert report["changes"]["kinds"] == {"cabling_changed": 1, "replaced": 1, "forgotten": 1}


def test_cables_are_ranked(folder, journal):
    journal.flap(hour(1), A, 20)
    journal.tell(hour(200), "replaced", A, "has a new cable", **{"from": "OLD", "to": "NEW"})
    journal.add(hour(2), "link_flap", "12 links went down and came back",
                [journal.cable(end, 1) for end in journal.cables[-12:]], count=12)
    journal.tell(hour(-3), "errors", B, "had errors", hour(1),
                 totals={"symbol_errors": 3000, "bad_packets": 996})
    for day, watts, ratio in (-1, 1, 1), (0, 1e-3, 1e-9), (3, None, 1e-8), (6, 1e-4, 1e-7):
        journal.cable_day(START + day * DAY, journal.serials[E], watts, ratio)
    for start in 10, 20:
        journal.tell(hour(start), "congestion", C, "waited", hour(start + 4), peak=start / 25,
                     totals={"stalled_seconds": 0.021 * 168 * 3600})
    journal.tell(hour(5), "congestion", D, "discarded", hour(6), totals={"discards": 10 ** 9})
    journal.record_present(firmware={"node016": "20.4.1000"})
    journal.close(hour(300))

    report = week(folder)
    worst = report["worst_cables"]["cables"]
    assert (report["worst_cables"]["count"], len(worst)) == (15, 10)
    assert picked(worst[:3], "port", "points", "errors", "removed") == [
        (1, 20, 0, True), (5, approx(10 + 2), 0, False), (2, approx(math.log10(1000)), 999, False)]
    assert worst[0]["modules"] == [{"serial": "OLD", "days": []}]
    assert picked(worst[1]["modules"][0]["days"], "since", "receive_watts", "raw_ratio") == [
        (moment(START), 1e-3, 1e-9), (moment(hour(72)), None, 1e-8),
        (moment(hour(144)), 1e-4, 1e-7)]
    assert picked([report["flaps"]], "total", "count") == [(32, 13)]
    assert picked(report["congestion"]["cables"], "port", "mean_ratio", "peak_ratio",
                  "discards") == [(3, approx(0.042), 0.8, 0), (4, None, None, 10 ** 9)]
    assert picked(report["firmware"]["versions"], "version", "count") == [
        ("20.4.1000", 1), ("20.39.1002", 15), ("27.2012.1010", 6)]


def test_open_faults_are_those_at_the_end_of_the_period(folder, journal):
    journal.alert("LinkDown", "warning", "old", [journal.cable(A)], hour(-500))
    journal.alert("SymbolErrors", "warning", "mended", [journal.cable(A)], hour(-400), hour(5))
    journal.alert("NoMasterSM", "critical", "mended later", [], hour(9), hour(200))
    journal.alert("FanFailed", "warning", "later", [journal.node("leaf01")], hour(190))
    journal.add(hour(20), "alert_firing", "9 LinkDown alerts (warning) fired, at leaf04",
                [journal.cable(end) for end in journal.cables[-9:]],
                alert="InfiniBandLinkDown", severity="warning", count=9)
    journal.add(hour(21), "alert_resolved", "8 LinkDown alerts (warning) resolved, at leaf04",
                [journal.cable(end) for end in journal.cables[-9:-1]],
                alert="InfiniBandLinkDown", severity="warning", count=8)
    journal.record_present()
    journal.close(hour(300))

    def summaries(report):
        return [alert["summary"] for alert in report["open_faults"]["alerts"]]
    last = journal.words(journal.cables[-1])
    assert summaries(week(folder)) == ["mended later", "old", last]
    assert week(folder)["verdict"]["status"] == "critical"
    assert summaries(week(folder, until=hour(400))) == ["old", last, "later"]

    store_alerts(folder, ("LinkDown", "warning", "older than the journal", hour(-900)),
                 ("CollectorFailing", "warning", "blind", hour(290)))
    assert summaries(week(folder)) == ["mended later", "older than the journal", "old", last]
    latest = week(folder, until=hour(400))
    assert summaries(latest) == ["older than the journal", "blind"]

    (folder / "alerts.json").write_text("{")
    assert "The open faults come from the journal alone" in write(folder).stderr


@pytest.mark.parametrize("silence, unwatched", [(MINUTE, []), (2 * HOUR, ["silent"])])
def test_a_quiet_agent_is_believed_only_up_to_its_last_write(folder, silence, unwatched):
    alive = int(time.time() * SECOND) - silence
    journal = Journal(folder, fat_tree(4, 2, 8))
    journal.add(alive - 100 * DAY, "started", "ibwatch started")
    journal.record_present()
    journal.flush()
    journal.database.execute("DELETE FROM events")  # as old age does
    journal.close(alive, is_running=True)

    report = present(folder)
    assert milliseconds(report["until"]) - milliseconds(report["since"]) == 7 * DAY
    assert milliseconds(report["since"]) + report["availability"]["watched_seconds"] * SECOND == (
        approx(alive, abs=2))
    assert [span["reason"] for span in report["unwatched"]["spans"]] == unwatched
    assert report["availability"]["ratio"] == 1


def field_names(value, path=""):
    if isinstance(value, list):
        return {name for item in value for name in field_names(item, path)}
    if not isinstance(value, dict) or path == "changes.kinds":
        return set()
    return {(path, name) for name in value}.union(
        *(field_names(item, f"{path}.{name}".lstrip(".")) for name, item in value.items()))


def test_the_fields_of_the_json(folder, journal):
    add_week(journal, END)
    journal.alert("LinkDown", "warning", "down", [], hour(1))
    journal.record_present()
    journal.close(END)

    assert field_names(week(folder)) == {(path, name) for path, names in {
        "": "since until generated verdict availability open_faults worst_cables flaps congestion "
            "changes firmware unwatched",
        "verdict": "status summary",
        "availability": "ratio cables watched_seconds cable_seconds down_seconds intervals",
        "availability.intervals": "since until watched_seconds ratio down_seconds flaps",
        "open_faults": "count critical warning info alerts",
        "open_faults.alerts": "alert severity since summary",
        "worst_cables": "count cables",
        "worst_cables.cables": f"{PLACE} points flaps down_seconds errors light_lost_db "
                               "raw_ratio_decades removed modules",
        "worst_cables.cables.modules": "serial days",
        "worst_cables.cables.modules.days": "since receive_watts raw_ratio",
        "flaps": "total count cables",
        "flaps.cables": f"{PLACE} flaps last",
        "congestion": "count cables",
        "congestion.cables": f"{PLACE} mean_ratio peak_ratio discards",
        "changes": "total kinds count events",
        "changes.events": "id time kind summary",
        "firmware": "count versions",
        "firmware.versions": "version count nodes",
        "unwatched": "seconds count spans",
        "unwatched.spans": "since until seconds reason",
    }.items() for name in names.split()}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_text_from_the_fabric_stays_text(folder):
    name = "<img src=x>&lt;|[a](b)*c*`d`\\"
    fabric = fat_tree(4, 2, 8)
    fabric.nodes["leaf01"].name = name
    journal = Journal(folder, fabric)
    journal.serials[E] = name
    add_week(journal, END)
    journal.alert("LinkDown", "warning", name, [], hour(1))
    journal.record_present(firmware={"leaf01": name})
    journal.close(END)
    period = f"--since={moment(START)}", f"--until={moment(END)}"

    assert write(folder, *period, f"--output={folder}/week.html").stdout == ""
    page = Page((folder / "week.html").read_text())
    assert {"svg", "polyline"} <= page.tags and not page.tags & {"img", "script", "link", "a"}
    assert not page.attributes & {"src", "href"} and "url(" not in page.text
    markdown = write(folder, *period, "--format=markdown").stdout
    escaped = r"\<img src=x\>\&lt;\|\[a\](b)\*c\*\`d\`\\"
    # Two worst cables, a serial, a flapping cable, a fault, a change, a version and its node.
    assert page.text.count(name) == markdown.count(escaped) == markdown.count("img") == 8
    for text in page.text, markdown:
        assert week(folder)["verdict"]["summary"] in text
        assert re.search(r"1e-09 to \de-0\d", text) and "62.0%" in text


def test_bad_input_is_refused(folder, journal):
    journal.close(END)
    for state, argument, status, words in (
            (folder, "--format=pdf", 2, "--format: expected html, markdown or json"),
            (folder, "--since=yesterday", 2, "--since: expected a time"),
            (folder, "--since=2999-01-01 00:00", 2, "is not in the past"),
            (folder, f"--output={folder}/none/week.html", 1, "week.html"),
            (folder / "none", "--format=json", 1, "there is no journal.db")):
        done = write(state, argument, check=False)
        assert (done.returncode, done.stdout) == (status, "") and words in done.stderr

    database = sqlite3.connect(folder / "journal.db")
    database.execute("DROP TABLE cable_days")
    database.close()
    done = write(folder, check=False)
    assert (done.returncode, done.stdout) == (1, "") and "cannot read" in done.stderr


def test_a_real_agents_journal(folder, equip, watch):
    fabric, state = equip(), folder / "state"
    daemon = watch(fabric, "--collector.phy", "--phy.interval=1s", "--alerts.hold=0s")
    wait_until(lambda: (state / "journal.db").exists() and write(
        state, "--format=json", check=False).stdout.count('"version"') == 2, "the firmware")
    fabric.console('Unlink "leaf02"[1]')
    await_event(daemon, "link_down")
    fabric.console('ReLink "leaf02"[1]')
    await_event(daemon, "link_up")
    fabric.console('Unlink "leaf02"[2]')
    await_event(daemon, "alert_firing", "leaf02 port 2")
    assert present(state)["flaps"]["total"] == 2
    assert daemon.stop() == 0

    started, down, up, down_for_good, stopped = (
        milliseconds(event["time"])
        for event in stored_events(state, "--kind=started,link_down,link_up,stopped"))
    report = present(state)
    assert picked([report["availability"]], "cables", "watched_seconds", "down_seconds") == [
        (8, approx((stopped - started) / SECOND, abs=0.1),
         approx((up - down + stopped - down_for_good) / SECOND, abs=0.1))]
    assert [span["reason"] for span in report["unwatched"]["spans"]] == [
        "before_journal", "stopped"]
    assert {(cable["link"], cable["flaps"], cable["modules"][0]["serial"])
            for cable in report["worst_cables"]["cables"]} == {
        (f"leaf02 port {port} to node00{port + 2} mlx5_0 port 1", 1,
         fabric.hardware.port("leaf02", port).module.serial) for port in (1, 2)}
    assert any(alert["alert"] == "InfiniBandLinkDown" and "leaf02 port 2" in alert["summary"]
               for alert in report["open_faults"]["alerts"])
    assert picked(report["firmware"]["versions"], "version", "count") == [
        ("20.39.1002", 4), ("27.2012.1010", 4)]


def test_the_fabric_counts_only_while_its_collector_is_on(folder, fabric):
    def run_agent(*flags):
        with Daemon(folder, f"--path.state={folder}", "--fabric.interval=100ms", *flags,
                    env=fabric.env(US)) as daemon:
            wait_until(lambda: daemon.request("/-/ready").status == 200, "the first readings")
            events(daemon)
            daemon.alerts()
        return [event["time"] for event in stored_events(folder, "--kind=started,stopped")[-2:]]

    periods = run_agent(), run_agent("--collector.fabric"), run_agent()
    assert [json.loads(run(PROGRAM, "report", "--format=json", f"--path.state={folder}", "--since",
                           since, "--until", until).stdout)["availability"]["cable_seconds"] > 0
            for since, until in periods] == [False, True, False]
