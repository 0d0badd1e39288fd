"""Alerts on their way to a real Alertmanager, a webhook and a real Prometheus."""

import base64
import json
import re
import shutil
import socket
import ssl
import urllib.request

import pytest

from rig import ROOT, Metrics, Process, in_words, run, tool, wait_until
from sample_host import ACTIVE, DOWN, write
from servers import DIRECT, Alertmanager, Prometheus, Webhook, certificate, reserve_port

IS_DOWN = "here mlx5_0 port 1 is down"


def sink_reaches(daemon, name, least=1, **labels):
    return daemon.scrape_until(
        lambda m: (m.get(f"ibwatch_sink_{name}", **labels) or 0) >= least, name)


def test_every_alertmanager_gets_and_keeps_it(folder, started, port, notifier):
    late_port = started(reserve_port()).getsockname()[1]
    frozen = started(socket.create_server(("127.0.0.1", 0)))
    first = started(Alertmanager(folder))
    daemon = notifier("--alerts.resend-interval=500ms", "--alerts.timeout=5m",
                      f"--alerts.alertmanager=http://127.0.0.1:{frozen.getsockname()[1]},"
                      f"http://127.0.0.1:{late_port}/,{first.url}/api/v2/alerts")
    write(port, DOWN)
    (alert,) = wait_until(first.alerts, "the alert")
    assert in_words(alert) == f"critical PortDown: {IS_DOWN}"
    assert alert["labels"] == {**daemon.alerts()[0]["labels"], "sender": "ibwatch"}
    wait_until(lambda: any(kept["updatedAt"] > alert["endsAt"] for kept in first.alerts()),
               "a resend past the first expiry")

    metrics = sink_reaches(daemon, "failed_requests_total", 2, receiver=f"127.0.0.1:{late_port}")
    assert metrics.get("ibwatch_sink_up", receiver=f"127.0.0.1:{late_port}") == 0
    assert daemon.log.count("cannot deliver") == 1
    for _ in range(2):  # the second has lost its memory
        with Alertmanager(folder, late_port) as late:
            assert wait_until(late.alerts, "the alert")[0]["startsAt"] == alert["startsAt"]


def test_a_restart_neither_loses_nor_doubles(folder, started, port, notifier):
    manager, hook = started(Alertmanager(folder)), started(Webhook())
    flags = [f"--alerts.alertmanager={manager.url}", f"--alerts.webhook={hook.url}",
             "--alerts.resend-interval=1h"]
    daemon = notifier(*flags)
    write(port / "counters", {"port_rcv_errors": 50})
    hook.wait_for(1)
    write(port, DOWN)
    before = hook.wait_for(2)
    alerts = daemon.alerts()
    sink_reaches(daemon, "delivered_alerts_total", 2, sink="webhook")
    sent = wait_until(lambda: len(kept := manager.alerts()) == 2 and kept, "both")
    daemon.kill()

    daemon = notifier(*flags, "--alerts.hold=1h")
    assert daemon.alerts() == alerts
    sink_reaches(daemon, "delivered_alerts_total", 2, sink="alertmanager")
    assert [(alert["fingerprint"], alert["startsAt"]) for alert in manager.alerts()] == [
        (alert["fingerprint"], alert["startsAt"]) for alert in sent]
    assert daemon.stop() == 0

    write(port, ACTIVE)
    notifier(*flags, "--alerts.error-window=100ms")
    assert sorted(hook.wait_for(4)[2:]) == sorted(("resolved", words) for _, words in before)
    wait_until(lambda: manager.alerts() == [], "the resolutions")


def test_what_failed_is_retried_in_order_even_after_a_restart(started, port, notifier):
    hook = started(Webhook())
    hook.status = 503
    daemon = notifier(f"--alerts.webhook={hook.url}")
    for state, alerts in (DOWN, 1), (ACTIVE, 0):
        write(port, state)
        wait_until(lambda: len(daemon.alerts()) == alerts, "the change")
    sink_reaches(daemon, "queued_alerts", 2)
    daemon.kill()
    notifier(f"--alerts.webhook={hook.url}")
    hook.status = 200
    assert hook.wait_for(2) == [("firing", IS_DOWN), ("resolved", IS_DOWN)]


def test_a_new_webhook_and_new_labels_reach_what_fires_already(started, port, notifier):
    old, new = started(Webhook()), started(Webhook())
    old.status = 503
    daemon = notifier(f"--alerts.webhook={old.url}")
    write(port, DOWN)
    sink_reaches(daemon, "queued_alerts")
    daemon.stop()
    daemon = notifier(f"--alerts.webhook={new.url}", "--alerts.labels=instance=here,team=b")
    wait_until(lambda: new.bodies and "team" in new.bodies[-1]["commonLabels"], "the label")
    # The first evaluation may come before the first reading, and so still have the old labels.
    assert [status for status, _ in new.news()] in (["firing"], ["firing", "resolved", "firing"])
    assert "are dropped" in daemon.log


def test_the_webhook_has_alertmanager_s_format(folder, started, port, notifier):
    ours, theirs = started(Webhook()), started(Webhook())
    (folder / "forward.yml").write_text(json.dumps({
        "route": {"receiver": "hook", "group_wait": "0s", "group_by": ["alertname"]},
        "receivers": [{"name": "hook", "webhook_configs": [{"url": theirs.url}]}]}))
    manager = started(Alertmanager(folder, config=folder / "forward.yml"))
    notifier(f"--alerts.webhook={ours.url}", f"--alerts.alertmanager={manager.url}")
    write(port, DOWN)
    assert ours.wait_for(1) == theirs.wait_for(1)
    (body,), (model,) = ours.bodies, theirs.bodies
    assert body.keys() == model.keys() and body["alerts"][0].keys() == model["alerts"][0].keys()
    for name in "version", "status", "groupKey", "groupLabels", "commonAnnotations":
        assert body[name] == model[name]
    assert body["alerts"][0]["endsAt"] == model["alerts"][0]["endsAt"]


def test_a_refusal_counts_as_a_drop(started, port, notifier):
    hook = started(Webhook())
    hook.status = 400
    daemon = notifier(f"--alerts.webhook={hook.url}/s3cret")
    write(port, DOWN)
    metrics = sink_reaches(daemon, "dropped_alerts_total")
    assert metrics.get("ibwatch_sink_queued_alerts") == 0 and "has refused 1" in daemon.log
    assert "s3cret" not in daemon.log + metrics.text


@pytest.mark.parametrize("secret, header", [
    ("me:s3cret", "Basic " + base64.b64encode(b"me:s3cret").decode()), ("s3cret", "Bearer s3cret")])
def test_tls_and_credentials(folder, started, port, notifier, secret, header):
    for name, issuer in ("ca", None), ("server", "ca"), ("agent", "ca"), ("stranger", None):
        certificate(folder, name, issuer)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.pem")
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    context.verify_mode = ssl.CERT_REQUIRED
    hook = started(Webhook(context))
    (folder / "secret").write_text(f"\ufeff{secret}\r\n")
    shutil.copy(folder / "stranger.pem", folder / "trusted.pem")
    daemon = notifier(f"--alerts.webhook={hook.url}", f"--alerts.tls-ca-file={folder}/trusted.pem",
                      f"--alerts.tls-cert-file={folder}/agent.pem", "--log.level=debug",
                      f"--alerts.tls-key-file={folder}/agent.key",
                      f"--alerts.webhook-credentials-file={folder}/secret")
    write(port, DOWN)
    daemon.wait_for_log("cannot deliver.*certificate")
    shutil.copy(folder / "ca.pem", folder / "trusted.pem")
    assert daemon.reload()
    assert hook.wait_for(1) == [("firing", IS_DOWN)] and hook.headers["Authorization"] == header
    assert "s3cret" not in daemon.log + (folder / "state/alerts.json").read_text()


def test_a_reload_can_end_an_alert(folder, port, notifier):
    config = folder / "conf"
    config.write_text("")
    daemon = notifier(f"--config.file={config}")
    write(port, DOWN)
    for settings, alerts in (("", [f"critical PortDown: {IS_DOWN}"]),
                             ('severity = "PortDown=warning";', [f"warning PortDown: {IS_DOWN}"]),
                             ('disable = "PortDown";', [])):
        config.write_text(f"alerts = {{ {settings} }};")
        assert daemon.reload()
        daemon.expect_alerts(*alerts)
    assert [line.split("PortDown ")[1] for line in daemon.log.splitlines() if "alert " in line] == [
        f"{change} ({severity}): {IS_DOWN}" for severity in ("critical", "warning")
        for change in ("is firing", "has resolved")]


def url_hash(url):
    """32-bit FNV-1a."""
    value = 2166136261
    for byte in url.encode():
        value = (value ^ byte) * 16777619 % 2**32
    return value


def test_version_1_of_the_state_file_opens_whole(folder, started, port, notifier):
    shutil.copytree(ROOT / "tests/fixtures/state-1", folder / "state")
    hook, file = started(Webhook()), folder / "state/alerts.json"
    file.write_text(file.read_text().replace("1234567", str(url_hash(hook.url))))
    write(port, DOWN)
    daemon = notifier("--alerts.hold=1h", "--baseline.forget-after=3650d",
                      f"--alerts.webhook={hook.url}")
    sink_reaches(daemon, "delivered_alerts_total")
    assert hook.news() == [("resolved", "here bond0 is down")]
    assert [(in_words(alert), alert["activeAt"]) for alert in daemon.alerts()
            if alert["state"] == "firing"] == [
        ("critical PortDown: here mlx5_0 port 1 to leaf01 port 7 is down",
         "2026-12-23T04:26:40.000Z")]
    assert "cannot use" not in daemon.log and "is firing" not in daemon.log


@pytest.mark.release_only
def test_prometheus_fires_the_same_from_real_scrapes(folder, started, fabric, watch):
    """With the shipped rules, less their holds."""
    shipped = (ROOT / "alerts/prometheus/alerts.yml").read_text()
    (folder / "rules.yml").write_text(
        "".join(line for line in shipped.splitlines(True) if not line.startswith("        for: ")))
    watcher = watch(fabric, "--alerts.hold=0s")
    prometheus = started(Prometheus(folder, watcher.address, rules=[folder / "rules.yml"]))
    fabric.console('Unlink "leaf03"', 'Unlink "leaf02"[3]', 'Unlink "leaf02"[7]')

    def same(alerts):
        return sorted((in_words(alert), sorted({"job": "ibwatch", **alert["labels"]}.items()))
                      for alert in alerts)
    wait_until(lambda: len(ours := same(watcher.alerts())) == 4 and
               ours == same(prometheus.get("alerts")["alerts"]), "the same four alerts")
    assert not [rule for group in prometheus.get("rules")["groups"] for rule in group["rules"]
                if rule["health"] == "err"]


@pytest.mark.release_only
def test_recorded_rates_and_node_exporter_s_names(folder, started, host, serve):
    for name, rate in ("a", "40 Gb/sec (4X QDR)"), ("b", "56 Gb/sec (4X FDR)"), (
            "c", "200 Gb/sec (4X HDR)"):
        port = host.add_adapter(name, rate).port()
        files = sorted((port / "counters").iterdir())
        write(port / "counters", {file.name: number + 1 for number, file in enumerate(files)})
        for file in files:
            if re.search("_data|_packets", file.name):
                name = f"{file.name}_64" if file.name.startswith("port_") else f"port_{file.name}"
                write(port / "counters_ext", {name: file.read_bytes()})
    rules = ROOT / "alerts/prometheus"
    prometheus = started(Prometheus(folder, serve(host).address,
                                    rules=[rules / "node_exporter.yml", rules / "recording.yml"]))
    peer = started(Process(folder, tool("prometheus-node-exporter"), f"--path.sysfs={host.sysfs}",
                           "--collector.disable-defaults", "--collector.infiniband",
                           "--web.listen-address=127.0.0.1:0"))
    address = peer.wait_for_log(r'msg="Listening on" address=(\S+)')
    with DIRECT.open(f"http://{address}/metrics") as response:
        theirs = Metrics(response.read().decode())
    expected = {(frozenset({"__name__": name, **sample.labels}.items()), sample.value)
                for name, samples in theirs.samples.items() for sample in samples
                if name.startswith("node_infiniband_")}
    assert len(expected) == 3 * 33

    def recorded():
        return {(frozenset(item for item in labels.items() if item[0] not in ("job", "instance")),
                 value) for labels, value in prometheus.query('{__name__=~"node_infiniband_.*"}')}
    wait_until(lambda: len(recorded()) >= len(expected), "the recorded series")
    assert recorded() == expected

    prometheus.wait_for("port:infiniband_port_transmit_utilisation:ratio_rate5m == 0")
    write(port / "counters", {"port_rcv_errors": 100})
    prometheus.wait_for('port:infiniband_port_receive_errors:ratio_rate5m{device="c"} == 1')


@pytest.mark.release_only
def test_the_sample_for_alertmanager_mutes_what_is_said_twice(folder, started):
    sample = ROOT / "alerts/alertmanager.yml"
    assert "1 templates" in run(tool("amtool"), "check-config", sample).stdout
    manager = started(Alertmanager(folder, config=sample))
    heard = [{"alertname": "SwitchLost", "switch_guid": "0x1", "sender": "ibwatch"},
             {"alertname": "SwitchLost", "switch_guid": "0x2", "guid": "0x2"},
             {"alertname": "PortDown", "instance": "a", "switch_guid": "0x3"},
             {"alertname": "NoMasterSM", "scope": "fabric", "subnet": "0x1"},
             {"alertname": "OpticsFailing", "cable": "one", "sender": "ibwatch"},
             {"alertname": "OpticsFailing", "cable": "another"},
             {"alertname": "BondDegraded", "instance": "c"}]
    muted = [{"alertname": "SwitchLost", "switch_guid": "0x1", "job": "ibwatch"},
             {"alertname": "PortDown", "instance": "b", "switch_guid": "0x1"},
             {"alertname": "NoMasterSM", "scope": "host", "instance": "a"},
             {"alertname": "OpticsFailing", "cable": "one", "job": "ibwatch"},
             {"alertname": "BondDegraded", "instance": "a"}]
    for labels in heard + muted:
        labels["alertname"] = "InfiniBand" + labels["alertname"]
    body = json.dumps([{"labels": labels} for labels in heard + muted]).encode()
    DIRECT.open(urllib.request.Request(f"{manager.url}/api/v2/alerts", body,
                                       {"Content-Type": "application/json"})).close()
    wait_until(lambda: sorted(str(sorted(alert["labels"].items())) for alert in manager.alerts()
                              if alert["status"]["state"] == "active") ==
               sorted(str(sorted(labels.items())) for labels in heard), "the inhibitions")


def test_the_template_for_alertmanager_shows_cable_cause_and_jobs_only_if_known(folder):
    notes = [{"cable": "MCP1650, serial MT01, 2 m", "cause": "The cable was unplugged.",
              "jobs": "4711 (alice)"}, {"cable": "", "cause": "", "jobs": ""}, {}]
    (folder / "data.json").write_text(json.dumps({"alerts": [
        {"annotations": {"summary": f"link {number} is down", "description": "Look.", **known}}
        for number, known in enumerate(notes)]}))
    done = run(tool("amtool"), "template", "render", f"--template.data={folder}/data.json",
               f"--template.glob={ROOT}/alerts/alertmanager.tmpl",
               '--template.text={{ template "ibwatch.text" . }}')
    assert done.stdout == (
        "link 0 is down\nCause: The cable was unplugged.\nCable: MCP1650, serial MT01, 2 m\n"
        "Jobs: 4711 (alice)\nLook.\n\nlink 1 is down\nLook.\n\nlink 2 is down\nLook.\n")


def test_version_1_opens_with_its_changes(folder, started, port, notifier):
    """The fixture's last line is cut short, as by a kill."""
    shutil.copytree(ROOT / "tests/fixtures/state-1-changes", folder / "state")
    daemon = notifier("--alerts.hold=1h", "--expect.ports=a,b,c")
    assert [alert["labels"]["device"] for alert in daemon.alerts()
            if alert["state"] == "firing"] == ["b", "c"]
    assert "(webhook) is no longer in the settings; the 3 changes" in daemon.log
    assert daemon.stop() == 0 and not (folder / "state/alerts.json.changes").exists()
