"""Planned work: `silence` on ibsim, with a real Alertmanager and a real Prometheus."""

import fcntl
import json
import os
import re
import signal

import pytest

from fabric_view import US
from journal_view import await_event, events, lines
from rig import PROGRAM, ROOT, host_flags, run, wait_until
from sample_fabric import connect, fat_tree
from sample_host import ACTIVE, DOWN, write
from servers import Alertmanager, Prometheus, Webhook

CABLE = "leaf02 port 3 to node007 mlx5_0 port 1"
QUICK = "--alerts.hold=LinkDown=0s", "--alerts.disable=LinkDropped"


@pytest.fixture
def operator(folder):
    def command(fabric, *arguments, **options):
        return fabric.run(US, PROGRAM, *arguments, f"--path.state={folder}/state", **options)
    return command


def silenced(daemon):
    return {alert["annotations"]["summary"]: alert["silencedBy"] for alert in daemon.alerts()
            if "silencedBy" in alert and alert["state"] == "firing"}


def check(daemon, *flags):
    done = run(PROGRAM, "check", f"--url=http://{daemon.address}", *flags, check=False)
    return done.returncode, done.stdout.splitlines()


def freeze(daemon, state):
    """Not in the middle of a write, or the daemon would keep the folder locked against commands."""
    lock = os.open(state, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, daemon.process.pid, os.WSTOPPED)
    os.close(lock)


def set_links(fabric, watcher, command, nodes, down):
    fabric.console(*(f'{command} "{node}"' for node in nodes))
    watcher.until(lambda view: len(view.where("port_state", 1)) == 2 * down)
    watcher.next_sweep()


def relay(folder, started, **hooks):
    """An Alertmanager that tells of each alert at once, to one hook for each sender."""
    config = folder / "relay.yml"
    config.write_text(json.dumps({
        "route": {"receiver": "prometheus", "group_by": ["..."], "group_wait": "0s",
                  "group_interval": "100ms",
                  "routes": [{"matchers": ['sender="ibwatch"'], "receiver": "agent"}]},
        "receivers": [{"name": name, "webhook_configs": [{"url": hook.url}]}
                      for name, hook in hooks.items()]}))
    return started(Alertmanager(folder, config=config))


def evaluate_rules(folder, started, watcher, alertmanager):
    run(PROGRAM, "rules", "--output", folder / "rules.yml", *QUICK)
    prometheus = started(Prometheus(folder, watcher.address, "500ms", [folder / "rules.yml"]))
    config = json.loads((folder / "prometheus.yml").read_text())
    config["alerting"] = {"alertmanagers": [
        {"static_configs": [{"targets": [alertmanager.url.removeprefix("http://")]}]}]}
    (folder / "prometheus.yml").write_text(json.dumps(config))
    prometheus.process.send_signal(signal.SIGHUP)
    wait_until(lambda: prometheus.get("alertmanagers")["activeAlertmanagers"], "Alertmanager")
    return prometheus


@pytest.mark.release_only
def test_32_nodes_reboot_and_only_two_faults_page(folder, started, simulate, watch, operator):
    fabric = simulate(fat_tree(4, 2, 32))
    hooks = {"agent": started(Webhook()), "prometheus": started(Webhook())}
    alertmanager = relay(folder, started, **hooks)
    watcher = watch(fabric, *QUICK, f"--alerts.alertmanager={alertmanager.url}")
    prometheus = evaluate_rules(folder, started, watcher, alertmanager)
    nodes = [f"node{number:03}" for number in range(16, 48)]

    said = operator(fabric, "silence", "node[016-047]", "--for", "2h", "--reason=firmware").stdout
    assert said.startswith("Silence 1 covers node[016-047] (32 nodes and 32 cables) for 2 h")
    prometheus.wait_for("count(infiniband_fabric_port_silenced) == 64")
    for reboot in range(3):
        set_links(fabric, watcher, "Unlink", nodes, down=32 + (reboot == 2))
        prometheus.wait_for("count(infiniband_fabric_port_state == 1) >= 64")
        if reboot == 0:
            status, printed = check(watcher)
            assert (status, printed[0]) == (
                0, "OK: no fault found outside silences (1 pending) (32 silenced)")
        set_links(fabric, watcher, "ReLink", nodes[reboot == 2:], down=2 * (reboot == 2))
        if reboot == 1:
            fabric.console('Unlink "node007"')
    unrelated = [("firing", "leaf01 port 7 to node007 mlx5_0 port 1 is down")]
    assert [hook.wait_for(1) for hook in hooks.values()] == [unrelated] * 2
    assert sum("is flapping" in summary for summary in silenced(watcher)) == 32
    prometheus.wait_for("count(infiniband_fabric_port_state == 1) == 4")

    operator(fabric, "silence", "--end", "1")
    both = unrelated + [("firing", "leaf01 port 16 to node016 mlx5_0 port 1 is down")]
    assert [hook.wait_for(2) for hook in hooks.values()] == [both] * 2
    watcher.next_sweep()
    watcher.expect_alerts(*(f"warning LinkDown: {summary}" for _, summary in both))
    assert len(alertmanager.alerts()) == 4
    assert [hook.news() for hook in hooks.values()] == [both] * 2
    told = lines(events(watcher, "target=node020&kind=silenced,link_down"))
    assert told[0] == ("silenced: Silence 1 covers node[016-047] (32 nodes and 32 cables) for 2 h: "
                       "firmware")
    assert told[-1] == "silenced: Silence 1 of node[016-047] was ended early" and len(told) >= 5


@pytest.mark.parametrize("how", ["silence", "ignore"])
def test_muting_a_firing_alert_resolves_nothing(folder, started, fabric, watch, operator, how):
    alertmanager, hook = started(Alertmanager(folder)), started(Webhook())
    write(folder, {"conf": ""})
    flags = (*QUICK, f"--alerts.alertmanager={alertmanager.url}", f"--alerts.webhook={hook.url}",
             "--alerts.resend-interval=1s", f"--config.file={folder}/conf")
    watcher = watch(fabric, *flags)
    fabric.console('Unlink "leaf02"[3]')
    (before,) = wait_until(alertmanager.alerts, "the alert")
    hook.wait_for(1)
    if how == "silence":
        operator(fabric, "silence", "leaf02:3", "--for=1h")
    else:
        write(folder, {"conf": 'alerts = { ignore = ["leaf02:3"]; };'})
        assert watcher.reload()
    watcher.stop()
    (before,) = alertmanager.alerts()

    watcher = watch(fabric, *flags)
    watcher.next_sweep()
    assert check(watcher)[0] == 0
    assert list(silenced(watcher)) == ([f"{CABLE} is down"] if how == "silence" else [])
    (after,) = wait_until(lambda: [alert for alert in alertmanager.alerts()
                                   if alert["endsAt"] > before["endsAt"]], "a resend")
    assert after["fingerprint"] == before["fingerprint"] and len(hook.news()) == 1
    fabric.console('ReLink "leaf02"[3]')
    assert hook.wait_for(2) == [("firing", f"{CABLE} is down"), ("resolved", f"{CABLE} is down")]


def test_a_silence_expires_and_what_is_still_broken_fires(folder, started, fabric, watch, operator):
    hook = started(Webhook())
    watcher = watch(fabric, *QUICK, f"--alerts.webhook={hook.url}")
    freeze(watcher, folder / "state")
    fabric.console('Unlink "leaf02"[3]')
    operator(fabric, "silence", "NODE007", "--for=1s")
    (silence,) = json.loads((folder / "state/operations.json").read_text())["operations"]
    watcher.process.send_signal(signal.SIGCONT)
    assert hook.wait_for(1) == [("firing", f"{CABLE} is down")]
    fired = run("date", "+%s%3N", "-d", hook.bodies[0]["alerts"][0]["startsAt"]).stdout
    assert int(fired) >= silence["end_ms"]
    assert operator(fabric, "silence", "--list").stdout == "Nothing is silenced.\n"


def test_a_silenced_switch_covers_its_cables_and_survives_a_restart(started, fabric, watch,
                                                                    operator):
    hook = started(Webhook())
    flags = *QUICK, "--alerts.hold=SwitchLost=0s", f"--alerts.webhook={hook.url}"
    watch(fabric, *flags).stop()
    operator(fabric, "silence", "leaf03", "--for=1d", "--reason=<b>new\x1b[2J | fans")
    fabric.console('Unlink "leaf03"')
    watcher = watch(fabric, *flags)
    ((summary, silence),) = wait_until(lambda: silenced(watcher), "SwitchLost").items()
    assert summary.startswith("switch leaf03 is lost")
    assert silence["reason"] == "<b>new\\x1b[2J | fans"
    assert re.fullmatch(r"silenced InfiniBandSwitchLost: .*\. Silence 1 lasts until [\d :-]{19}: "
                        r"<b>new\\x1b\[2J \\x7c fans\.", check(watcher)[1][1])
    assert operator(fabric, "check", "--collector.fabric").stdout.startswith("OK: ")
    (listed,) = json.loads(watcher.request("/api/v1/silences").body)["silences"]
    assert listed["targets"] == ["leaf03"] and listed["endsAt"] == silence["endsAt"]
    assert operator(fabric, "silence", "--list").stdout == run(
        PROGRAM, "silence", "--list", f"--url=http://{watcher.address}").stdout

    fabric.console('ReLink "leaf03"', 'Unlink "leaf03"[5]', 'Unlink "leaf03"[1]')
    wait_until(lambda: ["is down" in text for text in silenced(watcher)] == [True] * 2, "two links")
    metrics = watcher.scrape()
    assert metrics.get("ibwatch_alerts_silenced", severity="critical") == 1
    assert metrics.get("ibwatch_alerts_firing", severity="critical") == 0
    assert len(metrics.find("infiniband_fabric_port_silenced")) == 16
    assert metrics.values_of("node", "infiniband_fabric_node_silenced") == {"leaf03"}
    assert hook.news() == []
    assert len(events(watcher, "kind=silenced")) == 1


def test_a_silence_stays_with_a_node_that_boots_under_its_factory_name(folder, fabric, watch,
                                                                       operator):
    write(folder, {"names": "\n".join(f'{fabric.guid(node)} "MT{node[-3:]} Mellanox Technologies"'
                                      for node in ("node006", "node007", "node008"))})
    watcher = watch(fabric, *QUICK, f"--fabric.node-name-map={folder}/names")
    operator(fabric, "silence", "node006", "node007:1", "--for=1h")
    set_links(fabric, watcher, "Unlink", ["node006", "node007", "node008"], down=3)
    assert sorted(text.split(" to ")[0] for text in silenced(watcher)) == [
        "leaf02 port 2", "leaf02 port 3"]


def test_an_acknowledged_alert_outlasts_a_reboot(started, simulate, watch, operator):
    tree = fat_tree(4, 2, 8)
    connect(tree.nodes["leaf02"], 3, tree.nodes["node007"], 1, "1xHDR")
    fabric, hook = simulate(tree), started(Webhook())
    watcher = watch(fabric, "--alerts.hold=LinkDegraded=0s", "--alerts.disable=LinkDropped",
                    f"--alerts.webhook={hook.url}")
    degraded = hook.wait_for(1)
    operator(fabric, "silence", "node007", "--for=1h")
    set_links(fabric, watcher, "Unlink", ["node007"], down=1)
    assert list(silenced(watcher)) == [degraded[0][1]] and hook.news() == degraded
    operator(fabric, "accept", "node007")
    assert hook.wait_for(2)[1][0] == "resolved"


@pytest.mark.parametrize("how", ["silence", "ignore"])
def test_an_acknowledged_alert_outlasts_its_driver(folder, host, serve, how):
    adapter = host.add_adapter("mlx5_0")
    host.add_adapter("mlx5_1")
    write(folder, {"conf": ""})
    state = f"--path.state={folder}/state"
    daemon = serve(host, state, "--alerts.hold=0s", f"--config.file={folder}/conf")
    daemon.alerts()
    write(adapter.port(), DOWN)
    wait_until(daemon.alerts, "PortDown")
    if how == "silence":
        run(PROGRAM, "silence", "mlx5_0", "--for=1h", state, *host_flags(host))
    else:
        write(folder, {"conf": 'alerts = { ignore = ["mlx5_0"]; };'})
        assert daemon.reload()
    host.remove_rdma_device(adapter)
    daemon.scrape_until(lambda metrics: metrics.find("infiniband_device_missing"), "the adapter")
    daemon.alerts()
    assert "has resolved" not in daemon.log


def test_flaps_of_a_silence_that_began_while_the_agent_was_stopped(fabric, watch, operator):
    watcher = watch(fabric)
    watcher.next_sweep()
    watcher.stop()
    operator(fabric, "silence", "node007", "--for=1h")
    fabric.console(*(f'PerformanceSet "leaf02"[{port}] PortCounters.LinkDownedCounter=5'
                     for port in (3, 4)))
    watcher = watch(fabric)
    wait_until(lambda: silenced(watcher), "LinkFlapping")
    operator(fabric, "silence", "--end=1")
    watcher.next_sweep()
    assert [alert["labels"]["port"] for alert in watcher.alerts()
            if alert["state"] == "firing"] == ["4"]


def errors(fabric, port, count):
    fabric.console(f'PerformanceSet "leaf02"[{port}] PortCounters.SymbolErrorCounter={count}')


def test_errors_within_a_silence_are_journalled_but_do_not_count(started, fabric, watch, operator):
    hook = started(Webhook())
    flags = *QUICK, f"--alerts.webhook={hook.url}"
    watcher = watch(fabric, *flags)
    watcher.next_sweep()
    errors(fabric, 2, 900)
    hook.wait_for(1)
    operator(fabric, "silence", "node[006-007]", "--for=1h")
    operator(fabric, "silence", "node008", "--for=1h", "--alert=LinkDown")
    errors(fabric, 2, 9000)
    errors(fabric, 3, 900)
    errors(fabric, 4, 900)
    wait_until(lambda: len(silenced(watcher)) == 2, "the errors")
    await_event(watcher, "errors", CABLE)
    operator(fabric, "silence", "--end=1")
    for restarts in range(2):
        watcher.next_sweep()
        assert sorted(alert["labels"]["port"] for alert in watcher.alerts()
                      if alert["state"] == "firing") == ["2", "4"]
        watcher.stop()
        watcher = watch(fabric, *flags)
    watcher.next_sweep()
    errors(fabric, 3, 1800)
    assert [(status, re.search(r"node\d+", text)[0]) for status, text in hook.wait_for(3)] == [
        ("firing", "node006"), ("firing", "node008"), ("firing", "node007")]
    assert "had 900 symbol errors" in hook.news()[-1][1]


def test_stopping_one_subnet_manager_is_planned_but_having_none_is_not(simulate, watch, operator):
    fabric = simulate(sm=False)
    master = fabric.start_sm("node002", "--priority", "9")
    standby = fabric.start_sm("node013", "--priority", "3", wait_for="STANDBY")
    watcher = watch(fabric, "--alerts.hold=0s")
    watcher.until(lambda view: view.value("standby_sms") == 1)
    operator(fabric, "silence", "node002,node013", "--for=1h")
    standby.stop()
    wait_until(lambda: "has lost its standby" in str(silenced(watcher)), "NoStandbySM")
    master.stop()
    wait_until(lambda: check(watcher)[0] == 2, "NoMasterSM")


@pytest.mark.parametrize("target, covered", [("mlx5_0:1", 1), ("HERE", 2), ("mlx5_*", 2)])
def test_on_a_host_without_the_fabric(folder, host, serve, target, covered):
    adapters = [host.add_adapter(f"mlx5_{number}") for number in range(2)]
    state = f"--path.state={folder}/state"
    daemon = serve(host, state, "--alerts.hold=0s")
    daemon.alerts()
    run(PROGRAM, "silence", target, "--for=5m", state, *host_flags(host))
    for adapter in adapters:
        write(adapter.port(), DOWN)
    wait_until(lambda: len(daemon.alerts()) == 2, "both ports")
    assert len(silenced(daemon)) == len(daemon.scrape().find("infiniband_port_silenced")) == covered
    assert check(daemon)[0] == (0 if covered == 2 else 2)
    write(adapters[0].port(), ACTIVE)
    for name in "operations.json", "operations.json.copy":
        (folder / "state" / name).unlink()
    wait_until(lambda: not silenced(daemon), "the silence to go with its file")


@pytest.mark.parametrize("arguments, status, message", [
    ("mlx5_0 node099 --for=1h", 1, "node099 matches no port or node"),
    ("mlx5_0:2 --for=1h", 1, "mlx5_0:2 matches no"),
    ("mlx5_0", 2, "needs a target and --for"),
    ("--for=1h", 2, "needs a target and --for"),
    ("mlx5_0 --for=2", 2, "a duration with a unit"),
    ("mlx5_0 --for=91d", 2, "up to 90d"),
    ("node[47-16] --for=1h", 2, "ranges that rise"),
    ("mlx5_0 --for=1h --alert=LinkDwn", 2, "the nearest is LinkDown"),
    (f"mlx5_0 --for=1h --reason={'x' * 201}", 2, "the limit of 200 bytes"),
    (f"{'mlx5_0,' * 1025} --for=1h", 2, "the limit of 1024 targets"),
    ("mlx5_0 --for=1h --url=http://127.0.0.1:1", 2, "HTTP changes nothing"),
    ("--list --end=1", 2, "either targets, or --list, or --end"),
    ("--end=7", 1, "there is no silence 7"),
], ids=lambda value: str(value)[:24])
def test_a_refusal_names_its_cause_and_stores_nothing(folder, host, arguments, status, message):
    host.add_adapter("mlx5_0")
    done = run(PROGRAM, "silence", *arguments.split(), f"--path.state={folder}/state",
               *host_flags(host), check=False)
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr
    assert not list(folder.glob("state/*.json"))


def test_a_damaged_file_is_kept_and_reported(folder, host, serve):
    host.add_adapter("mlx5_0")
    write(folder / "state", {"operations.json": "{", "operations.json.copy": "{"})
    flags = f"--path.state={folder}/state", *host_flags(host)
    for arguments in ["mlx5_0", "--for=1h"], ["--list"]:
        assert run(PROGRAM, "silence", *arguments, *flags, check=False).returncode == 1
    assert (folder / "state/operations.json").read_text().strip() == "{"
    daemon = serve(host, flags[0], "--alerts.hold=0s")
    wait_until(lambda: "operations.json" in str(daemon.alerts()), "StateFileUnusable")


def test_the_stored_format_of_version_1(folder, host, serve):
    host.add_adapter("mlx5_0")
    stored = (ROOT / "tests/fixtures/state-1-operations/operations.json").read_bytes()
    write(folder / "state", {"operations.json": stored})
    daemon = serve(host, f"--path.state={folder}/state", "--journal.retention=3650d")
    assert [silence["reason"] for silence in json.loads(
        daemon.request("/api/v1/silences").body)["silences"]] == ["firmware"]
    await_event(daemon, "accepted")
    assert [event["kind"] for event in events(daemon, "target=leaf02")] == [
        "silenced", "repaired", "accepted"]
