"""ibwatch events and its route."""

import json
import os
import shutil

import pytest

from journal_view import await_event, events, page, stored_events
from rig import PROGRAM, ROOT, Process, run, wait_until
from sample_host import ACTIVE, DOWN, write
from servers import reserve_port


@pytest.fixture
def state(folder):
    return shutil.copytree(ROOT / "tests/fixtures/journal-1", folder / "state")


def test_the_route_pages_both_ways_and_the_command_gives_the_same(state, host, serve):
    daemon = serve(host, f"--path.state={state}", "--journal.retention=3650d")
    await_event(daemon, "started", count=3)
    for query in "kind=link_down,link_up,errors", "target=leaf0[1-2]&target=node005":
        whole = events(daemon, query)
        for order, expected in ("oldest", whole), ("newest", whole[::-1]):
            paged, after = [], ""
            while after is not None:
                one = page(daemon, f"{query}&order={order}&limit=2&after={after}")
                paged, after = paged + one["events"], one["next"]
            assert paged == expected and len(whole) > 4
    asked = run(PROGRAM, "events", "--json", "--url", f"http://{daemon.address}", "leaf0[1-2]",
                "node005")
    assert json.loads(asked.stdout) == {"events": whole, "next": None}
    for query in "since=soon", "kind=down", "limit=0", "limit=10001", "order=up", "targets=a":
        assert daemon.request(f"/api/v1/events?{query}").status == 400


def test_a_period_has_what_overlaps_it_and_times_are_local(state):
    (errors,) = stored_events(state, "--kind=errors")
    killed = stored_events(state, "--kind=stopped")[0]
    for period in errors, killed:
        assert period in stored_events(state, "--since", period["end"], "--until", period["end"])
    assert errors not in stored_events(state, "--since", killed["time"])
    assert errors not in stored_events(state, "--until", stored_events(state)[0]["time"])
    line = run(PROGRAM, "events", f"--path.state={state}", "--kind=errors", env={"TZ": "XXX-0:30"})
    assert line.stdout[21:] == f"errors            {errors['summary']}\n"
    assert int(line.stdout[14:16]) == (int(errors["time"][14:16]) + 30) % 60


def test_a_user_who_may_not_write_can_read(folder, state, host, serve):
    serve(host, f"--path.state={state}", "--journal.retention=3650d").stop()
    program = shutil.copy(PROGRAM, folder)
    folder.chmod(0o755)
    for path in state, *state.iterdir():
        path.chmod(0o555)
    as_other = {"user": 65534, "group": 65534} if os.geteuid() == 0 else {}
    assert "came up" in run(program, "events", f"--path.state={state}", **as_other).stdout
    state.chmod(0o755)


@pytest.mark.parametrize("source", ["file", "url"])
def test_follow_prints_the_last_events_and_then_each_new_one(folder, state, host, serve, started,
                                                             source):
    port = host.add_adapter("mlx5_0").port()
    daemon = serve(host, f"--path.state={state}", "--journal.retention=3650d",
                   "--host.interval=100ms", "--alerts.disable=LinkDropped")
    wait_until(lambda: not page(daemon, "target=mlx5_0")["unmatched"], "the first look")
    follower = started(Process(folder, PROGRAM, "events", "--follow", "--json", {
        "file": f"--path.state={state}", "url": f"--url=http://{daemon.address}"}[source]))
    follower.wait_for_log('"id"', 10)
    for change, words in (DOWN, "went down"), (ACTIVE, "came up after"):
        write(port, change)
        follower.wait_for_log(f"here mlx5_0 port 1 {words}")
    follower.stop()
    assert [json.loads(line) for line in follower.log.splitlines()] == events(daemon)[-12:]


@pytest.mark.parametrize("arguments, status, message", [
    (["--since", "yesterday"], 2, "--since: expected a time such as 2h"),
    (["--since", "1h", "--until", "2h"], 2, "is before the start"),
    (["--kind", "link_down,flap"], 2, "--kind: expected some of link_down, link_up"),
    (["--follow", "--until", "1h"], 2, "does not go with"),
    (["a"] * 1025, 2, "the limit of 1024 targets"),
    (["leaf99"], 1, 'the journal knows no node or device that matches "leaf99"'),
    (["--path.state=/no/such"], 1, 'there is no journal.db that can be read in "/no/such"'),
], ids=lambda value: str(value)[:30])
def test_a_refusal_names_its_cause(state, arguments, status, message):
    done = run(PROGRAM, "events", f"--path.state={state}", *arguments, check=False)
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr


def test_follow_goes_on_after_a_journal_in_memory_starts_afresh(folder, host, serve, started):
    port = host.add_adapter("mlx5_0").port()
    address = "%s:%d" % started(reserve_port()).getsockname()
    daemon = serve(host, f"--web.listen-address={address}", "--host.interval=100ms")
    wait_until(lambda: not page(daemon, "target=mlx5_0")["unmatched"], "the first look")
    write(port, DOWN)
    follower = started(Process(folder, PROGRAM, "events", "--follow", f"--url=http://{address}"))
    follower.wait_for_log("went down")
    daemon.stop()
    serve(host, f"--web.listen-address={address}")
    follower.wait_for_log(" started\n", 2)
