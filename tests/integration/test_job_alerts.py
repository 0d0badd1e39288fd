"""The annotation `jobs`, from the agent and from the Prometheus rules."""

import json

import pytest

from job_scene import FLAGS, JobScene, get, jobs_of_alert
from journal_view import await_event
from rig import PROGRAM, as_in_prometheus, run, tool, wait_until
from world import World


def test_a_link_that_opensm_has_routed_around_names_its_job(folder, fabric, watch, slurmrestd):
    scene = JobScene(fabric)
    watcher = watch(fabric, *FLAGS, *slurmrestd.flags)
    slurmrestd.run(4711, scene.hurt, user="ada", name="train")
    slurmrestd.run(4712, scene.spared, user="bo", name="solve")
    wait_until(lambda: (get(watcher, "/api/v1/explain?job=4712") or {}).get("routing") == "tables",
               "the tables")
    fabric.console('Unlink "%s"[%d]' % scene.link)
    await_event(watcher, "routes_changed", "")
    watcher.next_sweep()
    assert jobs_of_alert(watcher, "InfiniBandLinkDown") == "4711 (ada, train)"
    checked = run(PROGRAM, "check", f"--url=http://{watcher.address}", check=False)
    assert " Jobs: 4711 (ada, train).\n" in checked.stdout

    assert await_event(watcher, "alert_firing", "LinkDown")["jobs"] == "4711"
    watcher.stop()
    assert '"jobs":"4711"' in (folder / "state/alerts.json").read_text().replace(" ", "")
    watcher = watch(fabric, *FLAGS, *slurmrestd.flags, "--no-jobs.users")
    watcher.next_sweep()
    assert jobs_of_alert(watcher, "InfiniBandLinkDown") == "4711"


def test_an_agent_without_a_fabric_names_the_jobs_of_its_host(host, port, serve, slurmrestd):
    slurmrestd.run(1, "node[001-003]", user="ada", name="train")
    slurmrestd.run(2, "node[003-004]")
    daemon = serve(host, *slurmrestd.flags, "--alerts.hold=0s", "--expect.ports=mlx5_9",
                   "--alerts.labels=instance=Node002.example.org:10315")
    assert jobs_of_alert(daemon, "InfiniBandAdapterMissing") == "1 (ada, train)"


@pytest.mark.release_only
def test_prometheus_names_the_jobs_of_the_host_at_the_place(folder):
    w = World()
    for thing in w.node, w.other_node:
        w.add("infiniband_fabric_node_host_", {**thing.key, "host": thing.key["node"].split()[0]},
              info={})
    for host, job, user in [("node002", 11, "alice"), ("node002", 12, ""), ("node003", 13, "bob"),
                            *(("node001", job, "") for job in range(21, 28))]:
        w.add("infiniband_fabric_host_job_", {"host": host, "job_id": str(job), "user": user},
              info={})
    w.wait(2)
    for link in w.port, w.cable, w.uplink:
        link.down()
    w.wait(5)
    alerts = w.replay()[-1]
    by_port = {"1": "21, 22, 23, 24, 25 and more", "2": "11 (alice), 12", "8": ""}
    assert sorted(alert["labels"]["port"] for alert in alerts) == sorted(by_port)

    run(PROGRAM, "rules", "--output", folder / "rules.yml")
    tests = [{"eval_time": "6m", "alertname": rule, "exp_alerts": [
        {"exp_labels": {"job": "ibwatch", **alert["labels"]},
         "exp_annotations": {**as_in_prometheus(alert), "jobs": by_port[alert["labels"]["port"]]}}
        for alert in alerts if alert["labels"]["alertname"] == rule]}
        for rule in ("InfiniBandPortDown", "InfiniBandLinkDown")]
    (folder / "test.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": [
        {"interval": "1m", "input_series": w.input_series(), "alert_rule_test": tests}]}))
    run(tool("promtool"), "test", "rules", "test.yml", cwd=folder)
