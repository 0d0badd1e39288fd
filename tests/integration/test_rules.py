"""The rule table, played to the engine and to promtool."""

import copy
import json
import re
from collections import defaultdict

import pytest

from fabric_view import US
from rig import PROGRAM, ROOT, Metrics, as_in_prometheus, in_words, run, tool
from sample_fabric import fat_tree
from scenarios import SCENARIOS
from world import World

RULES = ROOT / "alerts/prometheus/alerts.yml"
ADVICE = dict(re.findall(r"alert: (\w+).*?description: \|-\s+(.*?)\n", RULES.read_text(), re.S))
ERRORS = {("leaf02", 3): 7, ("node003", 1): 11}  # symbol errors at a node's port
END = "infiniband_fabric_port_"
COMPACT_COUNTERS = ("(symbol_errors|receive_errors|link_downed|transmit_(bytes|discards)|"
                    "counter_accumulated)_total")
COMPACT_SCENARIOS = """the_budget_scales_with_the_rate errors_between_two_resets link_underused
    errors_count_across_a_missed_reading_but_not_into_a_wider_counter_on_cable congestion_on_cable
    link_dropped_on_cable counter_saturated_on_cable link_degraded_on_cable""".split()


def fleet_alert(words, labels):
    severity, name, summary = re.match(r"(\w+) (\w+): (.*)", words).groups()
    name = "InfiniBand" + name
    return {"labels": {"alertname": name, "severity": severity, "scope": "fleet", **labels},
            "annotations": {"summary": summary, "description": ADVICE[name]}}


def with_notes(alert):
    return in_words(alert) + "".join(f" [{name}: {alert['annotations'][name]}]"
                                     for name in ("cable", "cause") if name in alert["annotations"])


def expectations(world):
    """For each check, its minute and its alerts, with the labels that the engine gives them."""
    firing = world.replay()
    for minute, alerts in world.checks:
        own = sorted(alert for alert in alerts if isinstance(alert, str))
        assert sorted(map(with_notes, firing[minute])) == own, f"in minute {minute}"
        yield minute, firing[minute] + [fleet_alert(*alert) for alert in alerts if alert not in own]


@pytest.mark.parametrize("name", SCENARIOS)
def test_in_the_engine(name):
    assert list(expectations(SCENARIOS[name]))


def play_to_promtool(folder, world, input_series):
    run(PROGRAM, "rules", "--output", folder / "rules.yml", *world.flags)
    tests = [{"eval_time": f"{minute}m", "alertname": rule, "exp_alerts": [
        {"exp_labels": {"job": "ibwatch", **alert["labels"]},
         "exp_annotations": as_in_prometheus(alert)}
        for alert in alerts if alert["labels"]["alertname"] == rule]}
        for minute, alerts in expectations(world) for rule in ADVICE]
    (folder / "test.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": [
        {"interval": "1m", "input_series": input_series, "alert_rule_test": tests}]}))
    run(tool("promtool"), "test", "rules", "test.yml", cwd=folder)


@pytest.mark.release_only
@pytest.mark.parametrize("name", SCENARIOS)
def test_in_promtool(folder, name):
    play_to_promtool(folder, SCENARIOS[name], SCENARIOS[name].input_series())


def compacted(frame):
    """Without the series that docs/large-fabrics.md says a link end loses."""
    ends = defaultdict(dict)
    for instance, name, labels, value in frame:
        if name.startswith(END):
            ends[instance, labels["guid"], labels["port"]][name.removeprefix(END)] = value

    def is_left_out(end, name):
        is_as_expected = (end.get("rate_bytes_per_second") ==
                          end.get("expected_rate_bytes_per_second"))
        return {"expected_rate_bytes_per_second": is_as_expected,
                "lanes": is_as_expected and "underused" not in end,
                "transmit_wait_ticks_total": "stalled_ratio" in end,
                }.get(name, name.endswith("_total") and not re.fullmatch(COMPACT_COUNTERS, name))
    return [(instance, name, labels, value) for instance, name, labels, value in frame
            if not (name.startswith(END) and is_left_out(
                ends[instance, labels["guid"], labels["port"]], name.removeprefix(END)))]


@pytest.mark.release_only
@pytest.mark.parametrize("name", COMPACT_SCENARIOS)
def test_in_promtool_with_compact_series(folder, name):
    compact = copy.copy(SCENARIOS[name])
    compact.frames = list(map(compacted, compact.frames))
    play_to_promtool(folder, SCENARIOS[name], compact.input_series())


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
    assert done.stdout.count("SUCCESS") == len(files) == 4
    assert run(PROGRAM, "rules").stdout == RULES.read_text()


def series(name, labels):
    return name + "{%s}" % ",".join(f'{label}="{value}"' for label, value in labels.items())


def as_infiniband_exporter(fabric):
    """Some of the series that it makes from `ibnetdiscover --ports`, with the test's counters."""
    end = r"(SW|CA) +(\d+) +(\d+) (\w+)"
    for (kind, lid, port, guid, far_kind, far_lid, far_port, far_guid, name, far_name
         ) in re.findall(rf"{end} 4x HDR - {end} \( '(.*)' - '(.*)' \)",
                         fabric.run(US, "ibnetdiscover", "--ports").stdout):
        family = {"SW": "switch", "CA": "hca"}[kind]
        at = {"guid": guid, "port": port}
        yield f"{family}_info", {"guid": guid, "lid": lid, family: name}, 1
        yield f"{family}_uplink_info", {
            **at, family: name, "uplink": far_name, "uplink_guid": far_guid, "uplink_lid": far_lid,
            "uplink_port": far_port, "uplink_type": far_kind}, 1
        yield f"{family}_port_symbol_error_total", at, ERRORS.get((name.split()[0], int(port)), 0)
        yield (("switch_port_rate_bytes_per_second", at, 25e9) if kind == "SW" else
               ("hca_rate_bytes_per_second", {"guid": guid}, 25e9))


@pytest.mark.release_only
@pytest.mark.parametrize("shards", [1, 2])
def test_infiniband_exporter_s_names(folder, simulate, shards):
    fabric = simulate(fat_tree(2, 1, 4))
    fabric.console(*(f'PerformanceSet "{node}"[{port}] PortCounters.SymbolErrorCounter={count}'
                     for (node, port), count in ERRORS.items()))
    scraped = [
        {"series": series(name, {**sample.labels, "instance": shard}), "values": str(sample.value)}
        for shard in range(shards) for name, samples in Metrics(fabric.run(
            US, PROGRAM, "dump", "--collector.fabric", f"--fabric.shard={shard}/{shards}"
        ).stdout).samples.items() for sample in samples]
    expected = {}
    for name, labels, value in as_infiniband_exporter(fabric):
        expected.setdefault(f"infiniband_{name}", {})[series("", labels)] = value
    assert len(expected) == 8
    tests = [{"expr": f"max without (instance) ({name})", "exp_samples": [
        {"labels": labels, "value": value} for labels, value in samples.items()]}
        for name, samples in expected.items()]
    rules = RULES.with_name("infiniband_exporter.yml")
    (folder / "test.yml").write_text(json.dumps({"rule_files": [str(rules)], "tests": [
        {"interval": "1m", "input_series": scraped, "promql_expr_test": tests}]}))
    run(tool("promtool"), "test", "rules", "test.yml", cwd=folder)

    # ibsim lacks some counters, so their rules are checked only for a series that exists.
    assert set(re.findall(r"infiniband_fabric_\w+", rules.read_text())) <= set(
        re.findall(r"metric (\w+)", (ROOT / "tests/golden/names.txt").read_text()))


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
