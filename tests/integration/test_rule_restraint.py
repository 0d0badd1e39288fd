"""What the Prometheus rules do under a silence, after a repair, and when series vanish."""

import json

import pytest

from rig import ROOT, run, tool
from world import SUBNET, World

pytestmark = pytest.mark.release_only
SWEEPER = "sweeper:10315"


class Story(World):
    def __init__(self):
        super().__init__()
        self.expected = []
        self.up = self.add("", {}, up=1)
        self.wait(5)

    def then(self, minutes, *names):
        """Just these fire after that many minutes."""
        self.wait(minutes)
        self.expected.append((len(self.frames) - 1, names))

    def mark(self, link, name="silenced", value=1, **labels):
        return [self.add(end.prefix, {**end.key, **labels}, instance=end.instance, **{name: value})
                for end in link.ends]

    def without(self, things):
        self.things = [thing for thing in self.things if thing not in things]
        return things

    def fail_scrapes(self, instance):
        return self.without([thing for thing in self.things
                             if thing.instance == instance and thing is not self.up])

    def judge(self, folder):
        tests = [{"expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                  "eval_time": f"{minute}m", "exp_samples": [
                      {"labels": f'{{alertname="InfiniBand{name}"}}', "value": names.count(name)}
                      for name in set(names)]} for minute, names in self.expected]
        (folder / "test.yml").write_text(json.dumps({
            "rule_files": [str(ROOT / "alerts/prometheus/alerts.yml")],
            "tests": [{"interval": "1m", "input_series": self.input_series(),
                       "promql_expr_test": tests}]}))
        run(tool("promtool"), "test", "rules", "test.yml", cwd=folder)


def flap(w, link):
    for _ in range(3):
        link.down()
        link.end.add(link_downed=1)
        w.then(2)
        link.up()
        w.then(1)


@pytest.mark.parametrize("name, down", [("cable", "LinkDown"), ("port", "PortDown")])
def test_a_silence_holds_back_and_its_flaps_do_not_count(folder, name, down):
    w = Story()
    link = getattr(w, name)
    silence = w.mark(link)
    flap(w, link)
    link.down()
    w.then(3)
    w.without(silence)
    w.then(3, down)
    w.mark(link)
    w.then(3, down)
    link.up()
    w.then(2)
    w.judge(folder)


def test_a_silence_of_one_alert_leaves_the_others(folder):
    w = Story()
    w.mark(w.cable, alert="LinkDown")
    w.cable.end.add(receive_errors=500)
    w.then(3, "LinkErrors")
    w.cable.down()
    w.then(3, "LinkErrors")
    w.judge(folder)


@pytest.mark.parametrize("table, name", [("pkeys", "PartitionMismatch"),
                                         ("ipoib_group", "IPoIBGroupMismatch")])
def test_a_port_s_silence_leaves_a_crowd_s_alert_to_the_subnet_s(folder, table, name):
    w = Story()
    port, subnet = {**w.node.key, "port": 1}, {"subnet": SUBNET}
    w.add(f"infiniband_fabric_port_{table}_", port, mismatch=1)
    w.add(f"infiniband_fabric_{table}_", subnet, mismatch=1)
    of_port = w.add("infiniband_fabric_port_", port, silenced=1)
    of_subnet = w.add("infiniband_fabric_", {**subnet, "alert": name}, silenced=1)
    w.then(4)
    w.without([of_subnet])
    w.then(4, name)
    w.without([of_port])
    w.then(4, name, name)
    w.judge(folder)


def test_the_fabric_s_silence_covers_the_host_s_own_alerts(folder):
    w = Story()
    for thing in w.things:
        if "fabric" in thing.prefix + thing.key.get("collector", ""):
            thing.instance = SWEEPER
    w.add("ibwatch_build_", {}, {})
    w.cable.end.info["port_guid"] = w.port.end.info["port_guid"]
    silence = [*w.mark(w.cable), w.add(w.node.prefix, w.node.key, instance=SWEEPER, silenced=1)]
    w.wait(1)
    w.port.down()
    w.cable.down()
    w.then(3)
    w.up.set(up=0)
    w.fail_scrapes(w.up.instance)
    w.then(20)
    # The sweeping agent restarts, and has no silences until its first sweep.
    w.without(silence)
    w.then(1)
    w.things += silence
    w.then(10)
    w.without(silence)
    w.then(8, "LinkDown", "ExporterDown")
    w.judge(folder)


def test_a_host_s_own_silence_outlasts_its_agent_for_ten_minutes(folder):
    w = Story()
    w.add("ibwatch_build_", {}, {})
    w.add("infiniband_", {}, silenced=1)
    w.wait(1)
    w.up.set(up=0)
    w.fail_scrapes(w.up.instance)
    w.then(12)
    w.then(6, "ExporterDown")
    w.judge(folder)


@pytest.mark.parametrize("name", ["cable", "port"])
def test_a_repair_hides_the_old_errors_until_there_are_new_ones(folder, name):
    w = Story()
    link = getattr(w, name)
    link.end.add(symbol_errors=9000)
    w.then(3, "SymbolErrors")
    w.mark(link, "repaired_timestamp_seconds", 60 * len(w.frames))
    w.then(1)
    w.then(10)
    link.end.add(symbol_errors=9000)
    w.then(3, "SymbolErrors")
    w.judge(folder)


def test_alerts_hold_while_the_scrape_fails(folder):
    w = Story()
    w.uplink.down()
    w.port.down()
    w.cable.end.add(symbol_errors=9000)
    w.node.set(responsive=0)
    w.subnet.set(master_sms=0)
    firing = "LinkDown", "PortDown", "SymbolErrors", "NodeUnresponsive", "NoMasterSM"
    w.then(4, *firing)
    w.up.set(up=0)
    gone = w.fail_scrapes(w.up.instance)
    w.then(1, *firing)
    w.then(70, *firing, "ExporterDown")
    w.things += gone
    w.up.set(up=1)
    w.port.up()
    w.node.set(responsive=1)
    w.then(1, "LinkDown", "NoMasterSM")
    w.judge(folder)


def test_alerts_hold_while_a_switch_hides_their_links(folder):
    w = Story()
    w.uplink.down()
    w.cable.set(lanes=1, rate_bytes_per_second=6.25e9)
    w.then(3, "LinkDown", "LinkDegraded")
    w.leaf.set(responsive=None, lost=1)
    w.uplink.set(switch_lost=1)
    w.cable.unseen()
    w.then(10, "LinkDown", "LinkDegraded", "SwitchLost")
    w.leaf.set(lost=None)
    w.uplink.unseen()
    w.then(10, "LinkDown", "LinkDegraded", "SwitchLost")
    w.leaf.set(responsive=1)
    w.uplink.set(switch_lost=None)
    w.uplink.up()
    w.cable.up()
    w.then(1)
    w.judge(folder)
