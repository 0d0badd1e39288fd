"""The jobs collector, against a made-up slurmrestd."""

import contextlib
import shutil
import sqlite3
import ssl
import time

import pytest

from journal_view import stored_events
from meter import loaded_libraries, threads
from rig import PROGRAM, ROOT, Metrics, dump, run, wait_until
from sample_slurm import RELEASES, Node, Slurm, make_token
from servers import certificate

JOB_INFO = "infiniband_fabric_host_job_info"
FIXTURES = ROOT / "tests/fixtures"


@pytest.fixture
def state(folder):
    return folder / "state"


@pytest.fixture
def start(host, port, state, serve, slurmrestd):
    return lambda *flags, **options: serve(host, f"--path.state={state}", *slurmrestd.flags,
                                           *flags, **options)


def placements(metrics):
    return {(sample.labels["host"], int(sample.labels["job_id"]), sample.labels.get("user"))
            for sample in metrics.find(JOB_INFO)}


def succeeds(metrics):
    return metrics.get("ibwatch_collector_success", collector="jobs")


def next_poll(daemon):
    """The scrape after a poll that began after this call."""
    def runs(metrics):
        return metrics.get("ibwatch_collector_runs_total", collector="jobs") or 0
    before = runs(daemon.scrape())
    return daemon.scrape_until(lambda metrics: runs(metrics) >= before + 2, "the next poll")


def ask(state, query):
    with contextlib.closing(sqlite3.connect(f"file:{state}/journal.db?mode=ro", uri=True)) as file:
        return file.execute(query).fetchall()


def await_rows(state, columns, *expected):
    def rows():
        with contextlib.suppress(sqlite3.OperationalError):
            return ask(state, f"SELECT {columns} FROM jobs ORDER BY id, time")
    try:
        wait_until(lambda: rows() == list(expected), "the journal's jobs")
    except AssertionError:
        assert rows() == list(expected)
        raise


@pytest.mark.parametrize("release", RELEASES)
def test_dump_shows_the_running_jobs_of_each_release(folder, host, release):
    with Slurm(["node1", "node2", "node3"], release, socket=folder / "socket") as slurm:
        slurm.token = make_token()
        (folder / "token").write_text(f"\ufeffSLURM_JWT={slurm.token}\r\n\r\n")
        slurm.nodes["node2"].hostname = "GPU7.example.org"
        slurm.run(1, "node[1-2]", user='a"\nb')
        slurm.run(2, "node3").finish()
        slurm.run(3, "", state="PENDING")
        metrics = dump(host, f"--jobs.slurmrestd={slurm.address}",
                       f"--jobs.token-file={folder}/token")
    assert placements(metrics) == {("node1", 1, 'a"\\x0ab'), ("gpu7", 1, 'a"\\x0ab')}
    assert metrics.get("ibwatch_jobs_running") == succeeds(metrics) == 1
    assert metrics.get("ibwatch_jobs_unmatched_hosts") is None and not metrics.log


def test_https_checks_the_server_and_can_show_a_client_certificate(folder, host):
    certificate(folder, "slurm")
    pem, key = folder / "slurm.pem", folder / "slurm.key"
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, key)
    with Slurm(["node1"], tls=tls) as slurm:
        slurm.run(1, "node1")
        refused = dump(host, f"--jobs.slurmrestd={slurm.address}")
        assert succeeds(refused) == 0 and "certificate" in refused.log and not slurm.requests
        assert placements(dump(host, f"--jobs.slurmrestd={slurm.address}",
                               f"--jobs.tls-ca-file={pem}")) == {("node1", 1, "ana")}

        flags = f"--jobs.slurmrestd={slurm.address}", f"--jobs.tls-ca-file={pem}"
        tls.load_verify_locations(pem)
        tls.verify_mode = ssl.CERT_REQUIRED
        assert succeeds(dump(host, *flags)) == 0
        assert succeeds(dump(host, *flags, f"--jobs.tls-cert-file={pem}",
                             f"--jobs.tls-key-file={key}")) == 1


def test_the_token_goes_to_no_proxy(host, slurmrestd):
    """0.0.0.0 leads to this host, but is not among the addresses that never use a proxy."""
    address = slurmrestd.address.replace("127.0.0.1", "0.0.0.0")
    with Slurm() as proxy:
        metrics = dump(host, f"--jobs.slurmrestd={address}", env={"http_proxy": proxy.address})
        assert not proxy.requests and succeeds(metrics) == 1


@pytest.mark.parametrize("release", ["22.05", "26.05"])
def test_each_failure_is_named(folder, host, slurmrestd, release):
    def cause(*flags):
        metrics = dump(host, *slurmrestd.flags, *flags)
        assert succeeds(metrics) == 0 and not placements(metrics)
        assert slurmrestd.token.split(".")[1] not in metrics.log + metrics.text
        (line,) = metrics.log.splitlines()
        return line

    token = folder / "token"
    vague = release == "22.05" and "either slurmctld is down, or it refuses the token"
    with_token = f"--jobs.token-file={token}"
    slurmrestd.release, slurmrestd.token = release, make_token()
    slurmrestd.run(1, "node001")
    slurmrestd.nodes["node001"].state = "ALLOCATED"
    assert "wants a token; set jobs.token-file" in cause()
    assert f"{token}: No such file" in cause(with_token)
    token.write_text(f"Bearer {slurmrestd.token}")
    assert "expected a token, as scontrol token prints it" in cause(with_token)
    token.write_text(slurmrestd.token + "x")
    assert (vague or f"Slurm refuses the token in {token}") in cause(with_token)
    token.write_text(slurmrestd.token)
    for slurmrestd.failure, words in (("controller down", vague or "cannot reach Slurm's"),
                                      ("private", "PrivateData=jobs"),
                                      ("echo", "status 400 (no cause given)"),
                                      ("cut", "no whole list of nodes"),
                                      ("html", "not slurmrestd's JSON"),
                                      ("redirect", "a redirect")):
        assert words in cause(with_token)
    assert "/elsewhere" not in slurmrestd.requests
    slurmrestd.failure = "slow"
    assert "within jobs.timeout" in cause(with_token, "--jobs.timeout=100ms")
    slurmrestd.failure = None
    assert "no /slurm/v0.0.N/" in cause(with_token, f"--jobs.slurmrestd={slurmrestd.address}/x")
    assert f"slurmrestd at unix:{folder}/no" in cause(f"--jobs.slurmrestd=unix:{folder}/no")
    slurmrestd.run(2, "n[1-99999999]")
    assert "job 2 are not a hostlist of up to 65536 names" in cause(with_token)
    slurmrestd.run(2, "node002", name="x" * 2**20)
    assert "one of the jobs is larger than the limit of 1024 KiB" in cause(with_token)
    slurmrestd.token = make_token(lifetime=-7200)
    token.write_text(slurmrestd.token)
    assert f"the token in {token} expired 2 h" in cause(with_token)


def test_the_last_answer_outlasts_a_failure_for_a_time(folder, host, port, serve, slurmrestd):
    token, settings = folder / "token", folder / "settings"
    slurmrestd.release, slurmrestd.token = "22.05", make_token()
    token.write_text(slurmrestd.token)
    settings.write_text("")
    slurmrestd.run(1, "node001")
    daemon = serve(host, *slurmrestd.flags, f"--jobs.token-file={token}", "--log.level=debug",
                   f"--config.file={settings}")
    assert succeeds(next_poll(daemon))
    slurmrestd.failure = "controller down"
    metrics = next_poll(daemon)
    assert succeeds(metrics) == 0 and placements(metrics) == {("node001", 1, "ana")}
    assert metrics.get("ibwatch_collector_success", collector="ports") == 1
    next_poll(daemon)
    assert daemon.log.count("warning: collector jobs") == 1 and "kept for another" in daemon.log

    # Slurm comes back upgraded, and with another token.
    slurmrestd.release, slurmrestd.token = "26.05", make_token("monitor")
    token.write_text(slurmrestd.token)
    settings.write_text('jobs: { keep-for = "300ms"; };')
    assert daemon.reload()
    slurmrestd.failure = None
    daemon.wait_for_log("answers again, in version v0.0.45")
    slurmrestd.failure = "html"
    metrics = daemon.scrape_until(lambda metrics: not placements(metrics), "the answer to expire")
    assert metrics.get("ibwatch_jobs_running") is None
    assert slurmrestd.token not in daemon.log


def test_the_nodes_count_while_only_the_jobs_fail(folder, state, fabric, watch, slurmrestd):
    def silenced():
        return str(daemon.request("/api/v1/silences").body)

    settings = folder / "settings"
    settings.write_text("")
    slurmrestd.run(1, "node001")
    daemon = watch(fabric, *slurmrestd.flags, f"--config.file={settings}")
    await_rows(state, "id, end_time", (1, None))
    slurmrestd.failure = "jobs cut"
    next_poll(daemon)
    slurmrestd.run(2, "node002")
    slurmrestd.nodes["node005"].flags = ["POWERED_DOWN"]
    wait_until(lambda: "node005" in silenced(), "the silence")
    metrics = daemon.scrape()
    assert succeeds(metrics) == 0 and placements(metrics) == {("node001", 1, "ana")}

    del slurmrestd.jobs[2]
    settings.write_text('jobs: { keep-for = "0s"; };')
    assert daemon.reload()
    slurmrestd.failure = None
    assert succeeds(next_poll(daemon))
    slurmrestd.failure = "jobs cut"
    metrics = next_poll(daemon)
    assert not placements(metrics) and metrics.get("ibwatch_jobs_running") is None
    slurmrestd.nodes["node009"].flags = ["MAINTENANCE"]
    wait_until(lambda: "node009" in silenced(), "the second silence")
    daemon.stop()
    assert ask(state, "SELECT id, end_time FROM jobs") == [(1, None)]


def test_neither_a_reload_nor_the_exit_waits_for_slurm(start, slurmrestd):
    """The request would outlast the test's patience."""
    slurmrestd.failure, slurmrestd.release = "slow", "26.05"
    daemon = start("--jobs.timeout=10m")
    wait_until(lambda: len(slurmrestd.requests) == 1, "the first request")
    assert daemon.reload()
    wait_until(lambda: len(slurmrestd.requests) == 2, "the request of the new settings")
    assert succeeds(daemon.scrape()) is None
    assert daemon.stop() == 0 and "collector jobs" not in daemon.log


@pytest.mark.release_only
def test_the_collector_costs_nothing_until_it_is_on(folder, host, port, serve, slurmrestd):
    settings = folder / "settings"
    settings.write_text("")
    daemon = serve(host, f"--config.file={settings}")
    assert "ibwatch-jobs" not in threads(daemon)
    assert not loaded_libraries(daemon.process.pid, "libcurl")
    slurmrestd.run(1, "node001")
    settings.write_text(f'jobs: {{ slurmrestd = "{slurmrestd.address}"; }};')
    assert daemon.reload()
    daemon.scrape_until(placements, "the job", "?collect[]=jobs")
    settings.write_text("")
    assert daemon.reload() and "jobs" not in daemon.scrape().text


def test_the_journal_follows_each_run_to_its_end(state, start, slurmrestd):
    now = int(time.time())
    columns = "id, time / 1000, end_time IS NOT NULL, hosts"
    for number in 1, 2, 3, 4:
        slurmrestd.run(number, f"node00{number}", start=now - 100)
    slurmrestd.jobs[4].end = now - 50
    daemon = start()
    await_rows(state, columns, *[(n, now - 100, 0, f"node00{n}") for n in (1, 2, 3, 4)])

    slurmrestd.jobs[1].finish()
    slurmrestd.run(2, "node[008-009]", start=now)  # requeued
    slurmrestd.run(5, "node005", start=now - 2, end=now - 1, state="FAILED")
    rows = [(1, now - 100, 1, "node001"), (2, now - 100, 1, "node002"),
            (2, now, 0, "node[008-009]"), (3, now - 100, 0, "node003"),
            (4, now - 100, 0, "node004"), (5, now - 2, 1, "node005")]
    await_rows(state, columns, *rows)
    next_poll(daemon)
    written = (state / "journal.db-wal").stat().st_mtime_ns
    next_poll(daemon)
    assert (state / "journal.db-wal").stat().st_mtime_ns == written

    daemon.stop()
    slurmrestd.jobs = {2: slurmrestd.jobs[2]}
    daemon = start()
    await_rows(state, "id, end_time IS NULL", (1, 0), (2, 0), (2, 1), (3, 0), (4, 0), (5, 0))
    ends = dict(ask(state, "SELECT id, end_time / 1000 FROM jobs"))
    assert now <= ends[3] <= time.time() and ends[4] == now - 50 and ends[5] == now - 1

    daemon.stop()
    start("--jobs.slurmrestd=")
    await_rows(state, "count(*), count(end_time)", (6, 6))


def test_without_users_no_name_is_served_or_stored(state, start, slurmrestd):
    slurmrestd.run(1, "node001", user="secret-user", name="secret-name").finish()
    daemon = start()
    await_rows(state, "user, name", ("secret-user", "secret-name"))
    daemon.stop()
    slurmrestd.jobs.clear()
    slurmrestd.run(2, "node002", user="secret-user", name="secret-name")
    daemon = start("--jobs.users=false", "--log.level=debug")
    await_rows(state, "user, name", ("", ""), ("", ""))
    metrics = daemon.scrape()
    assert placements(metrics) == {("node002", 2, None)}
    daemon.stop()
    assert "secret" not in metrics.text + daemon.log
    assert not any(b"secret" in path.read_bytes() for path in state.glob("journal.db*"))


def test_hosts_are_matched_to_adapters_in_each_shard(fabric, slurmrestd, watch):
    slurmrestd.nodes.update(login1=Node("login1"), cloud1=Node("cloud1", flags=["POWERED_DOWN"]))
    slurmrestd.run(7, "node[001-016],login1")
    daemon = watch(fabric, slurmrestd.flags[0], "--jobs.interval=1h")
    whole = daemon.scrape_until(lambda metrics: metrics.get("ibwatch_jobs_unmatched_hosts"), "them")
    assert whole.get("ibwatch_jobs_unmatched_hosts") == 1
    assert whole.values_of("host", "infiniband_fabric_host_unmatched") == {"login1"}
    assert daemon.wait_for_log("these hosts of Slurm: (.*)") == "login1"
    assert whole.labels("infiniband_fabric_node_host_info",
                        node="node007 mlx5_0")["host"] == "node007"
    daemon.stop()

    shards = [Metrics(fabric.run("node001", PROGRAM, "dump", "--collector.fabric",
                                 f"--fabric.shard={index}/2", *slurmrestd.flags).stdout)
              for index in (0, 1)]
    for name, count in ((JOB_INFO, 17), ("infiniband_fabric_node_host_info", 16),
                        ("infiniband_fabric_host_unmatched", 1)):
        one, other = (shard.values_of("host", name) for shard in shards)
        assert len(one) + len(other) == count and one | other == whole.values_of("host", name)


def test_a_journal_of_version_1_is_upgraded_whole(state, start, slurmrestd):
    shutil.copytree(FIXTURES / "journal-1", state)
    before = stored_events(state)
    days = ask(state, "SELECT * FROM cable_days")
    assert before and ask(state, "PRAGMA user_version") == [(1,)]
    slurmrestd.run(1, "node001")
    daemon = start("--journal.retention=3650d")
    await_rows(state, "id", (1,))
    daemon.stop()
    assert stored_events(state)[:len(before) - 1] == before[:-1]  # the last stop gains its end
    assert ask(state, "SELECT * FROM cable_days") == days
    assert ask(state, "PRAGMA user_version") == [(2,)]
    assert ask(state, "PRAGMA integrity_check") == [("ok",)]


def test_a_journal_of_version_2_keeps_its_jobs(state, start, slurmrestd):
    shutil.copytree(FIXTURES / "journal-2", state)
    slurmrestd.run(4713, "node001", array=(4700, 0))
    start("--journal.retention=3650d")
    await_rows(state, "id, user, hosts, end_time IS NULL", (4711, "ana", "node[001-004]", 0),
               (4712, "ben", "node[005-006]", 0), (4713, "ana", "node001", 1))
    await_rows(state, "array_id, task, is_end_estimated", (None, None, 0), (4711, 3, 1),
               (4700, 0, 0))


@pytest.mark.parametrize("address", ["slurm:6820", "unix:", "http://a:secret@slurm", "ftp://slurm"])
def test_a_wrong_address_is_refused(address):
    done = run(PROGRAM, "config", "--check", f"--jobs.slurmrestd={address}", check=False)
    assert done.returncode == 2 and "jobs.slurmrestd" in done.stderr and "secret" not in done.stderr
