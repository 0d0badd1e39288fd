"""The command line, the settings and the life of the daemon."""

import json
import os
import re
import signal
import socket
from pathlib import Path

import pytest

from fabric_view import View
from meter import loaded_libraries
from rig import PROGRAM, ROOT, Daemon, Metrics, Process, host_flags, run, wait_until, warnings
from servers import DIRECT, fetch, reserve_port


def test_version():
    assert re.fullmatch(r"ibwatch \d+\.\d+\.\d+\n", run(PROGRAM, "--version").stdout)


@pytest.mark.parametrize("arguments, message", [
    (["--host.intervall=1s"], "unknown flag --host.intervall; the nearest is --host.interval"),
    (["--no-collector.bonds"], "the nearest is --no-collector.bond"),
    (["--listen-address=:1"], "the nearest is --web.listen-address"),
    (["dump", "--ouput", "x"], "the nearest is --output"),
    (["dupm"], 'unknown command "dupm"; the nearest is dump'),
    (["config", "--collector.pma", "false"], 'unexpected argument "false"'),
    (["config", "--host.interval"], "--host.interval needs a value"),
    (["config", "--host.interval=15"], "--host.interval: expected a duration with a unit"),
    (["config", "--output=x"], "config takes no --output"),
    (["config", "--config.file=/no/such.conf"], "cannot read /no/such.conf: No such file"),
    (["config", "--config.file=/tmp"], "cannot read /tmp: Is a directory"),
    (["config", "--config.file=/dev/zero"], "larger than the limit of 64 KiB"),
    (["config", "--path.sysfs=" + "x" * 5000], "longer than the limit of 4096 bytes"),
    (["config", "--log.level=\x1b[2J"], 'but got "\\x1b[2J"'),
])
def test_a_mistake_exits_2_and_names_the_cause(arguments, message):
    done = run(PROGRAM, *arguments, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_misspelt_variable_is_a_mistake():
    done = run(PROGRAM, "config", env={"IBWATCH_HOST_MAXAGE": "1s"}, check=False)
    assert done.returncode == 2 and "the nearest is IBWATCH_HOST_MAX_AGE" in done.stderr


def test_a_nul_byte_is_reported_with_its_line(folder):
    (folder / "conf").write_bytes(b"log = {};\n\0host = {};")
    done = run(PROGRAM, "config", "--check", f"--config.file={folder}/conf", check=False)
    assert done.returncode == 2 and "conf:2: a NUL byte" in done.stderr


def test_flags_win_over_variables_and_variables_over_the_file(folder):
    (folder / "conf").write_text(
        'host = { interval = "1m"; max-age = "1m"; timeout = "1m"; exclude = ["a"]; };')
    text = run(PROGRAM, "config", "--host.timeout", "3s", "--host.exclude=b", "--host.exclude=c",
               env={"IBWATCH_CONFIG_FILE": str(folder / "conf"), "IBWATCH_HOST_MAX_AGE": "2s",
                    "IBWATCH_HOST_TIMEOUT": "2s"}).stdout
    assert 'interval = "1m"; # from the file' in text
    assert 'max-age = "2s"; # from a variable' in text
    assert 'timeout = "3s"; # from a flag' in text
    assert 'exclude = ["b", "c"]; # from a flag' in text


def test_config_hides_the_secret_parts_of_urls_and_that_copy_is_refused(folder):
    text = run(PROGRAM, "config", "--alerts.alertmanager=http://am:9093/,http://am/s3cret",
               "--alerts.webhook=https://hooks.invalid/s3cret,http://[::1]:81?key=s3cret").stdout
    assert 'alertmanager = ["http://am:9093/", "am:80/<hidden>"];' in text
    assert 'webhook = ["hooks.invalid:443/<hidden>", "[::1]:81/<hidden>"];' in text
    (folder / "conf").write_text(text)
    done = run(PROGRAM, "config", "--check", f"--config.file={folder}/conf", check=False)
    assert done.returncode == 2 and "expected a URL" in done.stderr


@pytest.mark.parametrize("url", ["http://127.0.0.1:0/s3cret", "http://127.0.0.1:0?key=s3cret",
                                 "http://me:s3cret@127.0.0.1:0/"])
def test_no_mistake_shows_the_secret_parts_of_a_url(folder, url):
    (folder / "conf").write_text(f"alerts = {{ webhook = {url}; }};")
    for arguments in (["config", f"--config.file={folder}/conf"], ["config", url], ["check", url],
                      [url], ["config", f"--alerts.hold={url}"], ["check", f"--url={url}"],
                      ["config", f"--alerts.webhook-credentials-file={url}", "--check"],
                      ["top", f"--url={url}"]):
        done = run(PROGRAM, *arguments, check=False)
        assert done.returncode and "s3cret" not in done.stdout + done.stderr, arguments


def test_dump_replaces_its_output_whole(folder, sample):
    output = folder / "out/ib.prom"
    output.parent.mkdir()
    output.write_text("old")
    with open(output) as reader:
        done = run(PROGRAM, "dump", *host_flags(sample), "--output", output)
        assert reader.read() == "old"
    assert done.stdout + done.stderr == ""
    assert os.listdir(output.parent) == ["ib.prom"]
    metrics = Metrics(output.read_text())
    assert metrics.get("infiniband_devices") == 3
    # These would clash with those of the exporter that picks the file up.
    assert not [name for name in metrics.samples if name.startswith("process_")]


@pytest.mark.parametrize("path, cause", [("/no/such/file", "No such file"),
                                         ("/dev/full", "No space left")])
def test_dump_says_why_it_cannot_write(sample, path, cause):
    done = run(PROGRAM, "dump", *host_flags(sample), "--output", path, check=False)
    assert done.returncode == 1 and f"cannot write {path}: {cause}" in done.stderr


def test_sighup_reloads_and_a_bad_file_changes_nothing(folder, sample, serve):
    config = folder / "conf"
    config.write_text("")
    daemon = serve(sample, f"--config.file={config}")
    assert daemon.scrape().get("infiniband_devices") == 3

    config.write_text('host = { exclude = "mlx5_2"; }; collector = { bond = false; };\n'
                      'snmp = { root-oid = "1.3.6.1.4.1.99"; };')
    assert daemon.reload()
    assert "snmp.root-oid has changed; restart ibwatch" in daemon.log
    for bad in 'host = { exclud = "x"; };', 'web = { users = "/no/such"; };':
        config.write_text(bad)
        assert not daemon.reload()
        metrics = daemon.scrape()
        assert metrics.values_of("device", "infiniband_port_state") == {"mlx5_0", "mlx5_1"}
        assert "bond" not in metrics.text
    assert "conf:1: unknown setting host.exclud; the nearest is host.exclude" in daemon.log


def test_libcurl_and_net_snmp_are_loaded_only_for_their_settings(folder, sample, serve):
    def loaded(daemon):
        return loaded_libraries(daemon.process.pid, "libcurl", "libnetsnmp")

    settings = folder / "ibwatch.conf"
    settings.write_text("")
    daemon = serve(sample, f"--config.file={settings}")
    daemon.scrape()
    assert loaded(daemon) == set()
    with socket.create_server(("127.0.0.1", 0)) as receiver:
        url = f"http://127.0.0.1:{receiver.getsockname()[1]}"
        settings.write_text(f'alerts = {{ alertmanager = "{url}"; }};')
        assert daemon.reload() and loaded(daemon) == {"libcurl"}
    assert loaded(serve(sample, f"--snmp.agentx={folder}/agentx")) == {"libnetsnmp"}


def test_a_low_descriptor_limit_loses_nothing(host):
    for number in range(8):
        host.add_adapter(f"mlx5_{number}")
    done = run("prlimit", "--nofile=64:64", PROGRAM, "dump", *host_flags(host))
    assert len(Metrics(done.stdout).find("infiniband_port_hw_np_cnp_sent_total")) == 8
    assert done.stderr == ""


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_daemon_cleanly(folder, sample, started, how):
    daemon = started(Daemon(folder, "serve", *host_flags(sample)))
    metrics = daemon.scrape()
    assert metrics.get("process_resident_memory_bytes") > 1e6
    assert metrics.get("process_open_fds") > 3
    with socket.create_connection(("127.0.0.1", daemon.port)):
        assert daemon.stop(how) == 0


def test_the_generated_files_are_current(folder):
    for name in "docs", "deploy", "alerts/prometheus", "snmp/mibs", "snmp/templates":
        (folder / name).mkdir(parents=True)
    run(PROGRAM.with_name("ibwatch-reference"), folder)
    files = list(folder.rglob("*.*"))
    assert files
    for file in files:
        assert (ROOT / file.relative_to(folder)).read_text() == file.read_text(), (
            "run: cmake --build build --target docs")


@pytest.mark.release_only
@pytest.mark.skipif(os.path.isdir("/sys/class/infiniband"), reason="it would use real hardware")
def test_quickstart_serves_a_simulated_fabric_and_cleans_up(folder, started):
    address = "%s:%d" % started(reserve_port()).getsockname()
    quickstart = started(Process(folder, ROOT / "deploy/quickstart",
                                 f"--web.listen-address={address}", env={"TMPDIR": str(folder)}))
    url = quickstart.wait_for_log(r"http://127.0.0.1:\d+/metrics")
    assert "no RDMA hardware" in quickstart.log and "simulated" in quickstart.log

    def swept():
        with DIRECT.open(url) as response:
            view = View(response.read().decode())
        return view.value("links_up") and view
    view = wait_until(swept, "the first sweep")
    assert view.findings() == {
        "slow": {("leaf02", 3), ("node007", 1)}, "down": {("leaf04", 4), ("node016", 1)},
        "port_counter_saturated": {("leaf04", 2)}}
    wait_until(lambda: swept().port("symbol_errors_total", "leaf03", 6), "errors")
    assert f"the status page at {url.removesuffix('metrics')}" in quickstart.log
    assert view.peer("leaf03", 6)[0] == "spine02" and view.peer("leaf04", 2)[0] == "node014"
    assert view.get("infiniband_bond_members_up") == 2 and view.get("infiniband_sm_up") == 1

    def with_hardware_faults():
        with DIRECT.open(url.replace("metrics", "api/v1/alerts")) as response:
            alerts = json.load(response)["alerts"]
        firing = dict(text.removeprefix("warning ").split(": ", 1) for text in warnings(alerts))
        awaited = {"OpticsFailing", "FanFailed", "SymbolErrors", "SlowReceiver"}
        return awaited <= set(firing) and (alerts, firing)
    alerts, firing = wait_until(with_hardware_faults, "the dim lane and the dead fan")
    assert re.match("leaf01 port 5 to spine01 .* received on lane 2 ", firing["OpticsFailing"])
    assert firing["FanFailed"].startswith("switch spine02 ")
    assert "light on lane 2" in quickstart.log and "spine02 has a dead fan" in quickstart.log
    # Each fault that the demo lists is one alert.
    assert len(warnings(alerts)) == len(re.findall(r"^  (?:leaf|spine)", quickstart.log, re.M))
    assert "MFS1S00-H030E, serial MT" in str(alerts) and "Cable is unplugged" in str(alerts)
    assert firing["SlowReceiver"].startswith("node010 ")
    wait_until(lambda: swept().where("congestion_victim_info") == {("node009", 1), ("node011", 1)},
               "the victims")
    wait_until(lambda: [swept().value(name) for name in (
        "unreachable_pairs", "pkeys_mismatched_ports", "ipoib_group_excluded_ports")] == [0] * 3,
        "routes and partitions without a fault")
    ends = re.search(r"trace the route from (\w+) to (\w+)", quickstart.log).groups()
    trace = run(PROGRAM, "trace", *ends, "--url", url.removesuffix("/metrics"), check=False).stdout
    assert "LinkDegraded" in trace and "SlowReceiver" in trace

    events, report, hurt, spared = hints = [
        run(*line.split(), cwd=folder, check=False) for line in re.findall(
            r"^  (\S+/ibwatch .*)", quickstart.log.replace("week.html", "/dev/stdout"), re.M)]
    assert [hint.returncode for hint in hints] == [0, 0, 1, 0], hints
    assert "(made up)" in events.stdout and "WORN000001" in report.stdout
    assert hurt.stdout.startswith("WARNING: A network fault hit job 4711")
    wait_until(lambda: re.search(r"routed +leaf03 port 6 to spine02 .* symbol errors",
                                 run(*hurt.args, check=False).stdout), "the errors on its route")
    assert spared.stdout.startswith("OK: No network fault found for job 4712")
    jobs = {alert["labels"]["alertname"]: alert["annotations"].get("jobs") for alert in alerts}
    for name in "InfiniBandLinkDegraded", "InfiniBandSlowReceiver":
        assert jobs[name] == "4711 (physics, train)"
    assert not any("4712" in text for text in jobs.values() if text)
    # The page's search asks this route.
    assert [job["id"] for name in re.search(r"the job (\w+) or (\w+)", quickstart.log).groups()
            for job in fetch(f"http://{address}/api/v1/jobs?search={name}")["jobs"]] == [4711, 4712]

    pid = quickstart.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    assert quickstart.stop(signal.SIGINT) == 0
    assert len(children) == 3 and not any(os.path.exists(f"/proc/{child}") for child in children)
    assert [path.suffix for path in folder.iterdir()] == [".log"]
