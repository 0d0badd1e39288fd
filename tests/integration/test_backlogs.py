"""Delivery under strain: full queues, slow receivers, kills, storms, and a shared state folder."""

import collections
import json
from pathlib import Path

import pytest

from rig import PROGRAM, run, wait_until
from servers import Alertmanager, Webhook


class Faults:
    """A daemon with an alert for each adapter that it is told to expect."""

    def __init__(self, folder, host, serve):
        host.add_adapter("mlx5_0")
        self.config, self.state = folder / "ibwatch.conf", folder / "state"
        self.config.write_text("")
        self.serve = lambda *flags: serve(host, f"--config.file={self.config}", "--alerts.hold=0s",
                                          f"--path.state={self.state}", *flags)

    def start(self, *flags):
        self.daemon = self.serve(*flags)
        return self.daemon

    def set(self, names, count, alerts=""):
        self.config.write_text(f'expect = {{ ports = "{names}"; }}; alerts = {{ {alerts} }};')
        assert self.daemon.reload()
        self.daemon.scrape_until(lambda m: count == sum(
            sample.value for name in ("firing", "silenced")
            for sample in m.find(f"ibwatch_alerts_{name}")), f"{count} alerts")

    def wait_until_sent(self):
        def is_sent():
            text = self.daemon.request().body.decode()
            return all(line.endswith(" 0") for line in text.splitlines()
                       if line.startswith("ibwatch_sink_queued_alerts"))
        wait_until(is_sent, "empty queues")

    def bytes_written(self):
        """By the threads that write the JSON files."""
        return sum(int((task / "io").read_text().split("wchar:")[1].split()[0])
                   for task in Path(f"/proc/{self.daemon.process.pid}/task").iterdir()
                   if name_of(task) == "ibwatch-state\n")


def name_of(task):
    try:
        return (task / "comm").read_text()
    except OSError:
        return None


@pytest.fixture
def faults(folder, host, serve):
    return Faults(folder, host, serve)


def changes(hook):
    return [(alert["status"], alert["labels"]["device"])
            for body in hook.bodies for alert in body["alerts"]]


def firing_at(hook):
    """Each alert must fire and resolve by turns."""
    firing = {}
    for alert in (alert for body in hook.bodies for alert in body["alerts"]):
        if alert["status"] == "resolved":
            del firing[alert["fingerprint"]]
        else:
            assert alert["fingerprint"] not in firing
            firing[alert["fingerprint"]] = alert["labels"]["device"]
    return sorted(firing.values())


def test_after_an_overflow_a_webhook_has_the_true_state(started, faults):
    hook = started(Webhook())
    daemon = faults.start(f"--alerts.webhook={hook.url}", "--alerts.queue-limit=3")
    faults.set("mended,back", 2)
    hook.wait_for(2)
    hook.status = 503
    faults.set("mended,back,first", 3)
    daemon.wait_for_log("cannot deliver")
    for _ in range(3):
        faults.set("first,critical,brief[01-20]", 22)
        faults.set("first,critical,back", 3)
    metrics = daemon.scrape()
    assert metrics.get("ibwatch_sink_queued_alerts") == 3
    assert metrics.get("ibwatch_sink_dropped_alerts_total") == 3 * 2 * 21
    assert daemon.log.count("are dropped") == 1
    hook.status = 200
    assert daemon.reload()  # which ends the pause between attempts
    faults.wait_until_sent()
    assert firing_at(hook) == ["back", "critical", "first"]


def test_resends_and_news_take_turns_at_a_slow_alertmanager(started, faults):
    """A mock, whose every reply waits until there is more news."""
    manager = started(Webhook())
    manager.hold()
    faults.start(f"--alerts.alertmanager={manager.url}", "--alerts.timeout=5m",
                 "--alerts.resend-interval=1h")
    faults.set("steady", 1)
    wait_until(lambda: manager.bodies, "the first request")
    for turn in range(1, 7):
        # A reload makes a resend due, as the end of an interval does.
        faults.set(",".join(["steady", *(f"churn{each}" for each in range(turn))]), 1 + turn)
        manager.answer()
    assert [any(alert["labels"]["device"] == "steady" for alert in body)
            for body in manager.bodies[1:]] == [True, False] * 3


def test_a_kill_repeats_at_most_one_request(started, faults):
    hook = started(Webhook())
    hook.hold()
    flags = f"--alerts.webhook={hook.url}", "--alerts.timeout=5m"
    daemon = faults.start(*flags)
    faults.set("a[001-700]", 700)
    hook.wait_for(1)
    faults.set("a[011-705]", 695)
    for _ in range(9):
        hook.answer()
    daemon.kill()
    unanswered = {alert["labels"]["device"] for alert in hook.bodies[-1]["alerts"]}
    assert (faults.state / "alerts.json.changes").exists()
    report = run(PROGRAM, "report", "--format=json", f"--path.state={faults.state}").stdout
    assert json.loads(report)["open_faults"]["count"] == 695

    hook.let_go()
    daemon = faults.start(*flags)
    faults.wait_until_sent()
    counts = collections.Counter(changes(hook))
    assert len(counts) == 705 + 10
    assert {device for (_, device), count in counts.items() if count > 1} == unanswered
    assert "is firing" not in daemon.log and "has resolved" not in daemon.log


@pytest.mark.release_only
@pytest.mark.parametrize("steps", [1, 20])
def test_the_state_written_for_2000_alerts_is_linear(folder, started, faults, steps):
    manager = started(Alertmanager(folder))
    daemon = faults.start(f"--alerts.alertmanager={manager.url}")
    for each in range(1000 // steps, 1001, 1000 // steps):
        faults.set(f"a[0001-{each:04}],b[0001-{each:04}]", 2 * each)
        faults.wait_until_sent()
    written = faults.bytes_written()
    assert daemon.stop() == 0 and len(manager.alerts()) == 2000
    assert len(json.loads((faults.state / "alerts.json").read_text())["firing"]) == 2000
    print(f"{written} bytes in {steps} steps")
    assert 2000 * 500 < written < 2000 * 4000


def test_alerts_that_resolve_and_fire_by_turns_go_in_batches(started, faults):
    hook = started(Webhook())
    faults.start(f"--alerts.webhook={hook.url}")
    faults.set("a[001-640]", 640)
    faults.set("a[001-640]", 640, 'severity = "AdapterMissing=warning";')
    hook.wait_for(3 * 640)
    assert len(firing_at(hook)) == 640 and len(hook.bodies) <= 32


def test_a_newcomer_is_not_told_what_is_ignored_until_that_ends(started, faults):
    hook, manager = started(Webhook()), started(Webhook())
    receivers = f'webhook = "{hook.url}"; alertmanager = "{manager.url}";'
    daemon = faults.start()
    faults.set("known,mended,plain", 3)
    faults.set("known,mended,plain", 1, 'ignore = "known,mended";' + receivers)
    wait_until(lambda: hook.bodies and manager.bodies, "the alert that is not ignored")
    assert daemon.stop() == 0

    faults.start()
    faults.set("known,plain,new", 2, 'ignore = "known,mended";' + receivers)
    hook.wait_for(2)
    faults.wait_until_sent()
    assert changes(hook) == [("firing", "plain"), ("firing", "new")]
    assert {alert["labels"]["device"] for body in manager.bodies for alert in body} == {
        "plain", "new"}
    faults.set("known,plain,new", 3, receivers)
    hook.wait_for(3)
    assert firing_at(hook) == ["known", "new", "plain"]


def test_two_daemons_on_one_folder_leave_each_other_alone(started, faults):
    hook = started(Webhook())
    flags = f"--alerts.webhook={hook.url}", "--host.interval=100ms"
    first = faults.start(*flags, "--expect.ports=one")
    hook.wait_for(1)
    faults.wait_until_sent()
    second = faults.start(*flags, "--expect.ports=two")
    hook.wait_for(2)
    second.wait_for_log("another ibwatch daemon uses .* a folder of its own in path.state")
    stored = second.scrape().find("ibwatch_state_stored", file="alerts.json")
    assert [sample.value for sample in stored] == [0]

    assert first.stop() == 0 and second.reload()
    second.expect_alerts("critical AdapterMissing: here has no adapter two")
    first = faults.start(*flags, "--expect.ports=one")
    first.expect_alerts("critical AdapterMissing: here has no adapter one")
    wait_until(lambda: b"adapter two" in second.request("/api/v1/events").body, "its own journal")
    assert second.stop() == 0 and first.stop() == 0
    assert changes(hook) == [("firing", "one"), ("firing", "two")]
    assert "another" not in first.log and second.log.count("another") == 1
    events = json.loads(run(PROGRAM, "events", "--json", f"--path.state={faults.state}").stdout)
    assert [event["kind"] for event in events["events"]] == [
        "started", "alert_firing", "stopped", "started", "stopped"]
