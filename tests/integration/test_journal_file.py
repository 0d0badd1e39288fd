"""The journal loses nothing, holds up nothing, and stays within its bounds."""

import contextlib
import http.client
import json
import shutil
import signal
import sqlite3

import pytest

from journal_view import await_event, events, lines, page, stored_events
from rig import (ENVIRONMENT, PATIENCE, PROGRAM, ROOT, Daemon, Process, host_flags, preload, run,
                 wait_until)
from sample_host import ACTIVE, DOWN, write

KILLS = 200
PORT_DOWN = "critical PortDown: here mlx5_0 port 1 is down"
UNUSABLE = "warning StateFileUnusable: ibwatch on here cannot {} its state file journal.db"


@pytest.fixture
def state(folder):
    return folder / "state"


@pytest.fixture
def start(host, port, state, serve):
    def start_daemon(*flags, **options):
        return serve(host, f"--path.state={state}", "--alerts.hold=0s", "--host.interval=100ms",
                     "--alerts.disable=LinkDropped,LinkFlapping", *flags, **options)
    return start_daemon


def wait_for_first_look(daemon):
    wait_until(lambda: not page(daemon, "target=mlx5_0")["unmatched"], "the first look")
    return daemon


def open_file(state):
    return contextlib.closing(sqlite3.connect(state / "journal.db", isolation_level=None))


@pytest.mark.release_only
def test_no_event_that_was_seen_is_lost_to_a_kill(folder, host, port, state, start):
    wait_for_first_look(start()).stop()
    library, seen, is_up = preload(folder, "kill_in_write"), {}, True
    for number in range(KILLS):
        with Process(folder, PROGRAM, *host_flags(host), f"--path.state={state}",
                     "--web.listen-address=127.0.0.1:0", "--host.max-age=0s", env={
                         "LD_PRELOAD": library, "KILL_FILE": "journal.db",
                         "KILL_STEP": str(number % 67)}) as daemon:
            address = wait_until(lambda: daemon.log.partition("serving http://")[2].partition(
                "/metrics")[0] or daemon.process.poll() and "127.0.0.1:1", "the address")
            client = http.client.HTTPConnection(address, timeout=PATIENCE)
            with contextlib.suppress(OSError, http.client.HTTPException):
                while daemon.process.poll() is None:
                    write(port, ACTIVE if (is_up := not is_up) else DOWN)
                    for path in "alerts", f"events?after={max(seen, default=0)}":
                        client.request("GET", f"/api/v1/{path}")
                        body = client.getresponse().read()
                    for event in json.loads(body)["events"] if body[:1] == b"{" else []:
                        seen[event["id"]] = event["time"], event["summary"]
            assert daemon.process.wait(PATIENCE) == -signal.SIGKILL
        assert "cannot" not in daemon.log
    stored = {event["id"]: (event["time"], event["summary"]) for event in stored_events(state)}
    assert len(seen) > KILLS and seen.items() <= stored.items()
    with open_file(state) as journal:
        assert journal.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("fault", ["full", "pwrite", "locked"])
def test_a_bad_disk_holds_up_nothing_and_leaves_a_gap(folder, port, state, start, fault):
    daemon = wait_for_first_look(start(env={"LD_PRELOAD": preload(folder, "stuck_disk"),
                                            "STUCK_DISK": str(folder)}))
    with open_file(state) as other:
        if fault == "locked":
            other.execute("BEGIN EXCLUSIVE")
        (folder / fault).touch()
        write(port, DOWN)
        daemon.expect_alerts(PORT_DOWN, UNUSABLE.format("write"))
        assert daemon.scrape().get("ibwatch_state_stored", file="journal.db") == 0
        write(port, ACTIVE)
        daemon.expect_alerts(UNUSABLE.format("write"))
    (folder / fault).unlink()
    daemon.expect_alerts()
    gap = await_event(daemon, "gap", "and none of that time's events was lost")
    down, up = events(daemon, "kind=link_down,link_up")
    assert gap["lost"] == 0 and down["time"] < up["time"] < gap["end"]
    assert daemon.log.count(f"cannot write {state}/journal.db") == 1


def test_a_full_disk_at_the_start_and_the_stop_and_a_removed_file(folder, port, state, start):
    wait_for_first_look(start()).stop()
    write(port, DOWN)
    (folder / "full").touch()
    daemon = start(env={"LD_PRELOAD": preload(folder, "stuck_disk"), "STUCK_DISK": str(folder)})
    daemon.wait_for_log("cannot write .*journal.db")
    (folder / "full").unlink()
    await_event(daemon, "link_down", "while ibwatch was stopped")

    for path in state.glob("journal.db*"):
        path.unlink()
    write(port, ACTIVE)
    await_event(daemon, "link_up")
    (folder / "full").touch()
    write(port, DOWN)
    daemon.expect_alerts(PORT_DOWN, UNUSABLE.format("write"))
    daemon.stop()
    assert "events are lost" in daemon.log


def test_a_reader_gives_up_on_a_disk_that_hangs(folder, start):
    daemon = wait_for_first_look(start(env={"LD_PRELOAD": preload(folder, "stuck_disk"),
                                            "STUCK_DISK": str(folder)}))
    (folder / "pread").touch()
    assert {daemon.request("/api/v1/events").status for _ in range(70)} == {503}
    assert daemon.stop() == 0


def test_a_folder_that_cannot_be_made_yet_gets_the_events_later(port, state, start):
    state.write_text("")
    daemon = start()
    wait_until(lambda: daemon.scrape().get("ibwatch_state_unwritable", file="journal.db"), "a try")
    daemon.alerts()
    write(port, DOWN)
    wait_until(lambda: "PortDown is firing" in daemon.log, "the alert")
    state.unlink()
    await_event(daemon, "gap")
    assert [event["kind"] for event in events(daemon, "kind=started,link_down")] == [
        "started", "link_down"]


def damage_a_page(path):
    with open(path, "r+b") as file:
        file.seek(2 * 4096)
        file.write(b"\xff" * 4096)


def run_sql(statement):
    def change(path):
        with open_file(path.parent) as journal:
            journal.execute(statement)
    return change


@pytest.mark.parametrize("spoil, cause", [
    (lambda path: path.write_text("Not a database. " * 100), "file is not a database"),
    (damage_a_page, "(is damaged|is malformed)"),
    (run_sql("PRAGMA user_version = 1000"), "written by a later release"),
    (run_sql("PRAGMA application_id = 7"), "not a journal of ibwatch"),
], ids=["text", "page", "later", "foreign"])
def test_a_file_that_cannot_be_used_is_kept(port, state, start, spoil, cause):
    wait_for_first_look(start()).stop()
    spoil(state / "journal.db")
    before = (state / "journal.db").read_bytes()
    daemon = wait_for_first_look(start())
    daemon.wait_for_log(f"cannot use {state}/journal.db: .*{cause}")
    write(port, DOWN)
    daemon.expect_alerts(PORT_DOWN, UNUSABLE.format("read"))
    await_event(daemon, "link_down")
    daemon.stop()
    assert (state / "journal.db").read_bytes() == before
    done = run(PROGRAM, "events", f"--path.state={state}", check=False)
    assert (done.returncode, done.stdout) == (1, "") and f"cannot read {state}/" in done.stderr


def test_without_a_folder_it_is_in_memory_and_a_reload_moves_it(folder, host, port, started,
                                                                monkeypatch):
    monkeypatch.delitem(ENVIRONMENT, "IBWATCH_PATH_STATE")
    settings = folder / "ibwatch.conf"
    settings.write_text('path = { state = ""; };')
    daemon = wait_for_first_look(started(Daemon(
        folder, *host_flags(host), f"--config.file={settings}", "--host.interval=100ms")))
    write(port, DOWN)
    await_event(daemon, "link_down")
    assert not daemon.scrape().find("ibwatch_state_stored", file="journal.db")
    settings.write_text(f'path = {{ state = "{folder}/state"; }};')
    assert daemon.reload()

    def has_checkpoint():
        with contextlib.suppress(sqlite3.Error), open_file(folder / "state") as journal:
            return journal.execute("SELECT 1 FROM checkpoints WHERE key LIKE 'port %'").fetchone()
    daemon.scrape_until(lambda m: m.get("ibwatch_state_stored", file="journal.db"), "the move")
    wait_until(has_checkpoint, "the checkpoints")
    daemon.stop()
    write(port, ACTIVE)
    await_event(started(Daemon(folder, *host_flags(host), f"--path.state={folder}/state")),
                "link_up", "came up while ibwatch was stopped")


def fill(state, number, days_ago):
    with open_file(state) as journal:
        journal.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) INSERT "
            "INTO events (time, end_time, kind, summary, places) SELECT (SELECT alive FROM run) - "
            "? * 86400000 + i, 0, 'link_up', printf('%d %.200c', i, '.'), '[[1,1,0,0,0]]' FROM n",
            [number, days_ago])
        journal.execute("INSERT OR IGNORE INTO mentions SELECT 1, time, id, 1 FROM events "
                        "WHERE kind = 'link_up'")


def test_old_events_go_and_so_does_what_exceeds_the_size(state, start):
    wait_for_first_look(start()).stop()
    fill(state, 500, days_ago=91)
    fill(state, 9000, days_ago=89)
    daemon = start()
    wait_until(lambda: len(events(daemon, "kind=link_up")) == 9000, "the retention")
    daemon.stop()
    daemon = start("--journal.max-size=1MiB")
    with open_file(state) as journal:
        wait_until(lambda: journal.execute("PRAGMA page_count").fetchone()[0] <= 256, "the size")
        left = events(daemon, "kind=link_up")
        assert journal.execute("SELECT count(*) FROM mentions").fetchone() == (len(left),)
    assert 2000 < len(left) < 9000 and left[-1]["summary"].startswith("9000 ")
    daemon.stop()
    assert (state / "journal.db").stat().st_size <= 2 ** 20


def test_a_step_of_the_clock_reorders_and_expires_nothing(folder, port, start):
    daemon = wait_for_first_look(start(env={"LD_PRELOAD": preload(folder, "stepped_clock"),
                                            "CLOCK_STEP": str(folder / "step")}))
    for days, change, kind in (400, DOWN, "link_down"), (-1, ACTIVE, "link_up"):
        (folder / "next").symlink_to(str(days * 86400))
        (folder / "next").replace(folder / "step")
        write(port, change)
        await_event(daemon, kind)
    started, down, up = events(daemon, "kind=started,link_down,link_up")
    assert up["time"] < started["time"] < down["time"]
    assert events(daemon, f"kind=link_down,link_up&since={up['time']}") == [down, up]


def test_the_released_form_opens_and_goes_on(host, state, start):
    shutil.copytree(ROOT / "tests/fixtures/journal-1", state)
    expected = json.loads((state / "events.json").read_text())["events"]
    assert stored_events(state) == expected and len(expected) > 10
    daemon = start("--journal.retention=3650d")
    await_event(daemon, "started", count=3)
    assert lines(events(daemon))[:len(expected)] == lines(expected)
    assert "cannot" not in daemon.log


def test_the_checkpoints_of_the_released_form_are_read(state, fabric, watch):
    shutil.copytree(ROOT / "tests/fixtures/journal-1", state)
    fabric.console('PerformanceSet "leaf02"[6] PortCounters.LinkDownedCounter=30')
    await_event(watch(fabric), "link_flap", "came back 4 times while ibwatch was stopped")
