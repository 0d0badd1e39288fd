"""The rule table, played to the engine and to promtool."""

import json
import re

import pytest

from rig import PROGRAM, ROOT, in_words, run, tool
from scenarios import SCENARIOS
from world import World

RULES = ROOT / "alerts/prometheus/alerts.yml"
ADVICE = dict(re.findall(r"alert: (\w+).*?description: \|-\s+(.*?)\n", RULES.read_text(), re.S))


def fleet_alert(words, labels):
    severity, name, summary = re.match(r"(\w+) (\w+): (.*)", words).groups()
    name = "InfiniBand" + name
    return {"labels": {"alertname": name, "severity": severity, "scope": "fleet", **labels},
            "annotations": {"summary": summary, "description": ADVICE[name]}}


def expectations(world):
    """For each check, its minute and its alerts, with the labels that the engine gives them."""
    firing = world.replay()
    for minute, alerts in world.checks:
        own = sorted(alert for alert in alerts if isinstance(alert, str))
        assert sorted(map(in_words, firing[minute])) == own, f"in minute {minute}"
        yield minute, firing[minute] + [fleet_alert(*alert) for alert in alerts if alert not in own]


@pytest.mark.parametrize("name", SCENARIOS)
def test_in_the_engine(name):
    assert list(expectations(SCENARIOS[name]))


@pytest.mark.release_only
@pytest.mark.parametrize("name", SCENARIOS)
def test_in_promtool(folder, name):
    world = SCENARIOS[name]
    run(PROGRAM, "rules", "--output", folder / "rules.yml", *world.flags)
    tests = [{"eval_time": f"{minute}m", "alertname": rule, "exp_alerts": [
        {"exp_labels": {"job": "ibwatch", **alert["labels"]},
         "exp_annotations": alert["annotations"]}
        for alert in alerts if alert["labels"]["alertname"] == rule]}
        for minute, alerts in expectations(world) for rule in ADVICE]
    (folder / "test.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": [
        {"interval": "1m", "input_series": world.input_series(), "alert_rule_test": tests}]}))
    run(tool("promtool"), "test", "rules", "test.yml", cwd=folder)


def test_every_condition_fires_and_resolves_in_some_scenario():
    def kind(labels):
        return tuple(labels.get(name, "") for name in ("alertname", "severity", "scope", "reason"))
    resolved = set()
    for world in SCENARIOS.values():
        kinds = [{kind(alert["labels"]) for alert in alerts} for _, alerts in expectations(world)]
        resolved |= set().union(*kinds) - kinds[-1]
    assert resolved >= set(re.findall(
        r"alert: (\w+).*?severity: (\w+)\s+scope: (\w+)\s+(?:reason: (\w+))?", RULES.read_text(),
        re.S))


def test_unknown_data_holds_an_alert_and_raises_none():
    w = World()
    w.wait(2)
    w.cable.set(lanes=1, rate_bytes_per_second=6.25e9)
    w.uplink.end.add(receive_errors=10)
    w.port.down()
    w.wait(2)
    w.cable.unseen()
    w.uplink.unseen()
    w.things.remove(w.port.end)
    w.collectors["ports"].set(success=0)
    w.wait(30)
    w.collectors["ports"].set(success=1)
    w.cable.up()
    w.uplink.down()
    w.wait(1)
    names = [{alert["labels"]["alertname"].removeprefix("InfiniBand") for alert in alerts}
             for alerts in w.replay()]
    assert names[3] == {"LinkDegraded", "LinkErrors", "PortDown"}
    assert names[-2] == {*names[3], "CollectorFailing"}
    assert names[-1] == set()


def test_a_link_down_during_a_gap_in_the_readings_is_no_drop():
    w = World()
    w.wait(2)
    for link in w.port, w.cable:
        link.end.add(link_downed=1)
    w.wait(1)
    assert len(w.replay(step_ms=15_000)[-1]) == 2
    assert w.replay(step_ms=300_000)[-1] == []


def test_the_runbook_has_every_alert():
    headings = re.findall(r"^### (.*)", (ROOT / "docs/alerts.md").read_text(), re.M)
    assert sorted(re.findall(r"InfiniBand\w+", " ".join(headings))) == sorted(ADVICE)


@pytest.mark.release_only
def test_the_rule_files_pass_promtool():
    files = list(RULES.parent.glob("*.yml"))
    done = run(tool("promtool"), "check", "rules", "--lint-fatal", *files)
    assert done.stdout.count("SUCCESS") == len(files) == 3
    assert run(PROGRAM, "rules").stdout == RULES.read_text()


@pytest.mark.parametrize("flag, message", [
    ("disable=LinkDwn", "the nearest is LinkDown"),
    ("hold=LinkDown=5", "a duration with a unit"),
    ("hold=31d", "up to 30d"),
    ("hold=Flapping=1m", "the nearest is LinkFlapping"),
    ("severity=critical", "an alert and info, warning or critical"),
    ("severity=LinkDown=page", "an alert and info, warning or critical"),
    ("ignore=^leaf.*", "a shell pattern"),
    ("ignore=leaf[01", "a shell pattern"),
    ("labels=data-centre=a", "letters, digits and _"),
    ("labels=severity=page", "do not have already"),
    ("symbol-warning-ratio=nan", "a ratio from"),
    ("alertmanager=localhost:9093", "starts with http://"),
    ("webhook=ftp://localhost/", "starts with http://"),
    ("webhook=https://me:s3cret@localhost/", "without credentials"),
    ("webhook=" + ",".join(f"http://localhost/{n}" for n in range(17)), "the limit of 16 URLs"),
    ("webhook-credentials-file=/dev/null", "expected one line"),
    ("tls-ca-file=/dev/null", "not in PEM format"),
], ids=lambda value: value[:30])
def test_a_wrong_setting_names_its_cause(flag, message):
    done = run(PROGRAM, "config", "--check", f"--alerts.{flag}", check=False)
    assert done.returncode == 2 and message in done.stderr and "s3cret" not in done.stderr
