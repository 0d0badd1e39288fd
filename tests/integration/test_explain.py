"""`ibwatch explain`, /api/v1/explain and /api/v1/jobs, on ibsim with a made-up slurmrestd."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fabric_view import US
from job_scene import FLAGS, JobScene, await_explained, get, jobs_of_alert
from journal_view import await_event, events
from rig import PROGRAM, Daemon, preload, run, wait_until

HOSTILE = '<b>"x"\x1b[2J%s'


def await_next_second():
    """Slurm's times are whole seconds, which must not reach back before what has just happened."""
    second = int(time.time())
    wait_until(lambda: int(time.time()) > second, "the next second")


def ids(daemon, query=""):
    return sorted(job["id"] for job in get(daemon, f"/api/v1/jobs?{query}")["jobs"])


@pytest.mark.parametrize("release", [
    "22.05", pytest.param("26.05", marks=pytest.mark.release_only)])
def test_errors_on_a_route_name_one_job_even_after_a_restart(folder, fabric, watch, slurmrestd,
                                                             release):
    slurmrestd.release = release
    scene = JobScene(fabric)
    watcher = watch(fabric, *FLAGS, *slurmrestd.flags)
    watcher.next_sweep()
    await_next_second()
    jobs = (slurmrestd.run(4711, scene.hurt, user="ada", name=HOSTILE),
            slurmrestd.run(4712, scene.spared, user="bo", name="solve", array=(4700, 3)))
    assert await_explained(watcher, 4711)["verdict"] == "ok"

    scene.plant_errors()
    named = jobs_of_alert(watcher, "InfiniBandLinkErrors")
    assert "4711" in named and "4712" not in named
    url = f"--url=http://{watcher.address}"
    scene.check(4711, "4700_3", url)
    text = scene.explain("--job=4711", url).stdout
    assert text.startswith("WARNING: A network fault hit job 4711: ")
    assert '(ada, <b>"x"\\x1b[2J%s) runs on node[005,009]' in text and "\x1b" not in text
    assert (ids(watcher), ids(watcher, "search=SOL"), ids(watcher, "search=4711")) == (
        [4711, 4712], [4712], [4711])
    assert [ids(watcher, query) for query in ("search=4700", "search=4700_3", "id=4700_3",
                                              "id=4700_4")] == [[4712]] * 3 + [[]]
    assert get(watcher, "/api/v1/jobs?limit=1")["more"]

    await_next_second()
    for job in jobs:
        job.finish()
    await_explained(watcher, 4712, has_ended=True)
    assert (ids(watcher), ids(watcher, "since=1h")) == ([], [4711, 4712])
    watcher.stop()
    slurmrestd.jobs.clear()

    state = f"--path.state={folder}/state"
    scene.check(4711, "4700_3", state)
    hidden = scene.explain("--job=4711", "--json", state, "--no-jobs.users").stdout
    assert json.loads(hidden)["job"].keys() == {"id", "hosts", "start", "end"}
    stopped = scene.explain(scene.spared, state)
    assert stopped.returncode == 3 and "the agent was stopped" in stopped.stdout

    watcher = watch(fabric, *FLAGS, *slurmrestd.flags, "--no-jobs.users")
    assert "user" not in await_explained(watcher, 4711, has_ended=True)["job"]
    scene.check(4711, "4700_3", f"--url=http://{watcher.address}")
    assert ids(watcher, "search=ada") == []


@pytest.mark.release_only
def test_an_uplink_that_is_routed_around_hits_only_the_job_that_used_it(fabric, watch, slurmrestd):
    """Without their holds, the disabled alerts would fire while OpenSM reroutes."""
    scene = JobScene(fabric)
    watcher = watch(fabric, *FLAGS, *slurmrestd.flags, "--jobs.keep-for=500ms",
                    "--alerts.disable=RouteBroken,NodeUnresponsive,CreditLoop")
    watcher.next_sweep()
    await_next_second()
    slurmrestd.run(4711, scene.hurt)
    slurmrestd.run(4712, scene.spared)
    await_explained(watcher, 4712)
    await_next_second()

    def outages(job, reroutes):
        wait_until(lambda: len(events(watcher, "kind=routes_changed")) >= reroutes, "the reroute")
        answer = await_explained(watcher, job)
        return answer["verdict"], [(finding["severity"], finding["use"]) for finding in
                                   answer["findings"] if finding["kind"] == "link_down"]

    fabric.console('Unlink "%s"[%d]' % scene.link)
    await_event(watcher, "alert_firing", "LinkDown")
    assert outages(4711, 1) == ("critical", [("critical", "routed")])
    assert outages(4712, 1) == ("ok", [("info", "conceivable")])

    await_next_second()
    slurmrestd.run(4713, scene.hurt)
    fabric.console('ReLink "%s"[%d]' % scene.link)
    await_event(watcher, "alert_resolved", "LinkDown")
    assert [outages(job, 2)[0] for job in (4711, 4712, 4713)] == ["critical", "ok", "ok"]


@pytest.mark.release_only
def test_errors_that_the_journal_cannot_store_are_not_called_ok(folder, fabric, started):
    env = fabric.env(US)
    env.update(LD_PRELOAD=f"{preload(folder, 'stuck_disk')} {env['LD_PRELOAD']}",
               STUCK_DISK=str(folder))
    daemon = started(Daemon(folder, "--collector.fabric", "--fabric.interval=100ms",
                            f"--path.state={folder}/state", env=env))

    def await_verdict(verdict):
        return wait_until(lambda: (answer := get(daemon, "/api/v1/explain?target=*"))
                          and answer["verdict"] == verdict and answer, verdict)

    await_verdict("ok")
    (folder / "full").touch()
    fabric.console('PerformanceSet "leaf02"[1] PortCounters.SymbolErrorCounter=1')
    assert "the journal cannot be written now" in await_verdict("unknown")["summary"]
    (folder / "full").unlink()
    assert await_verdict("ok")["findings"][0]["kind"] == "errors"


def test_default_settings_reassure_and_wrong_requests_are_refused(fabric, watch):
    watcher = watch(fabric)
    wait_until(lambda: (get(watcher, "/api/v1/explain?target=*") or {}).get("verdict") == "ok",
               "a period that was watched")
    url = f"--url=http://{watcher.address}"
    done = run(PROGRAM, "explain", "node[003-012]", url)
    verdict, _, *remarks = done.stdout.splitlines()
    assert verdict.startswith("OK: No network fault found for node[003-012] ")
    assert remarks == ["", "Optics were not checked, as collector.phy is off."]

    fabric.console('Unlink "node007"')
    wait_until(lambda: run(PROGRAM, "explain", "node[003-012]", url, check=False).returncode == 2,
               "the verdict to be critical")

    for arguments, complaint in (((), "either a job's ID or targets"),
                                 (("--job=9", url), "the journal has no job 9"),
                                 (("nobody", url), 'no host matches "nobody"'),
                                 (("node003", "--since=soon"), "--since: expected a time"),
                                 (("node003", "--path.state=/nowhere"), "there is no journal.db")):
        done = run(PROGRAM, "explain", *arguments, "--json", check=False)
        refusal = json.loads(done.stdout)
        assert (done.returncode, refusal["findings"]) == (3, []) and complaint in refusal["summary"]
    assert [watcher.request(f"/api/v1/{query}").status for query in (
        "explain", "explain?job=9", "explain?colour=red", "jobs", "jobs?limit=0")] == [
            400, 404, 400, 200, 400]

    with ThreadPoolExecutor(16) as pool:
        statuses = set(pool.map(lambda _: watcher.request("/api/v1/explain?target=*").status,
                                range(64)))
    assert statuses == {200, 429}
