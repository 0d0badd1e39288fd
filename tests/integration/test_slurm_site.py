"""Silences from a made-up Slurm, and topology.conf, on ibsim."""

import json

import pytest

from fabric_view import US
from journal_view import await_event
from rig import PROGRAM, ROOT, run, tool, wait_until, warnings
from sample_host import write

DEAD_CABLE = "warning LinkDown: leaf02 port 3 to node007 mlx5_0 port 1 is down"


def silenced(daemon):
    return {alert["labels"]["peer_node"]: alert["silencedBy"]["reason"] for alert in daemon.alerts()
            if alert["labels"]["alertname"] == "InfiniBandLinkDown" and "silencedBy" in alert}


def pages(daemon):
    return warnings(alert for alert in daemon.alerts() if "silencedBy" not in alert)


@pytest.mark.parametrize("release", ["22.05", "26.05"])
def test_only_a_node_that_should_be_up_pages(folder, fabric, watch, slurmrestd, release):
    def start():
        return watch(fabric, *slurmrestd.flags, "--alerts.hold=0s", "--alerts.disable=NoStandbySM")

    state = f"--path.state={folder}/state"
    nodes = slurmrestd.nodes
    slurmrestd.release = release
    daemon = start()
    nodes["node005"].flags = ["POWERING_DOWN"]
    nodes["node006"].state, nodes["node006"].flags = "DOWN", ["REBOOT_ISSUED"]
    nodes["node007"].flags = ["DRAIN", "REBOOT_REQUESTED"]
    nodes["node008"].flags = ["RESERVED", "MAINTENANCE"]
    fabric.console(*(f'Unlink "node00{number}"' for number in range(5, 9)))
    expected = {"node005 mlx5_0": "powered down by Slurm", "node006 mlx5_0": "rebooted by Slurm",
                "node008 mlx5_0": "held for maintenance by Slurm"}
    wait_until(lambda: silenced(daemon) == expected and pages(daemon) == [DEAD_CABLE], "silences")
    daemon.scrape_until(
        lambda metrics: metrics.values_of("node", "infiniband_fabric_node_silenced") == {*expected},
        "the series")
    await_event(daemon, "silenced", "A silence covers node005 (powered down by Slurm)")
    listing = run(PROGRAM, "silence", "--list", f"--url=http://{daemon.address}").stdout
    assert "-     Slurm says so        node005: powered down by Slurm\n" in listing
    (first, *_) = json.loads(daemon.request("/api/v1/silences").body)["silences"]
    refusal = run(PROGRAM, "silence", f"--end={first['id']}", state, check=False)
    assert refusal.returncode == 1 and "is Slurm's" in refusal.stderr
    assert "Nodes=node[005-008]" in daemon.request("/api/v1/topology?format=slurm").body.decode()
    run(PROGRAM, "bundle", f"--url=http://{daemon.address}", f"--output={folder}/bundle")
    assert "rebooted by Slurm" in run(PROGRAM, "check", f"--bundle={folder}/bundle",
                                      check=False).stdout

    daemon.wait_for_log("LinkDown is firing .* node007")
    assert daemon.stop() == 0 and daemon.log.count("is firing") == 1, daemon.log
    assert run(PROGRAM, "silence", "--list", state, *slurmrestd.flags).stdout == listing
    report = run(PROGRAM, "report", "--format=json", state).stdout
    assert "rebooted by Slurm" in report and "powered down" not in report
    slurmrestd.failure = "controller down"
    daemon = start()
    daemon.wait_for_log("warning.*collector jobs")
    wait_until(lambda: silenced(daemon) == expected, "the silences after the restart")
    slurmrestd.failure = None
    fabric.console('ReLink "node005"')
    daemon.until(lambda view: view.port("state", "node005", 1) == 4)
    nodes["node005"].flags = nodes["node006"].flags = []
    await_event(daemon, "silenced", "The silence of node005 (powered down by Slurm) has ended")
    daemon.wait_for_log("LinkDown is firing .* node006")
    daemon.next_sweep()
    assert len(pages(daemon)) == 2 and daemon.log.count("is firing") == 1, daemon.log


def test_the_stored_format_of_version_1(folder, fabric, watch, slurmrestd):
    stored = (ROOT / "tests/fixtures/state-1-absences/absences.json").read_bytes()
    write(folder / "state", {"absences.json": stored, "absences.json.copy": "{"})
    slurmrestd.failure = "controller down"
    daemon = watch(fabric, *slurmrestd.flags, "--alerts.hold=StateFileUnusable=0s")
    wait_until(lambda: "absences.json" in str(pages(daemon)), "the damaged copy's alert")
    (silence,) = json.loads(daemon.request("/api/v1/silences").body)["silences"]
    assert silence["targets"] == ["node005"] and silence["startsAt"].startswith("2026-01-01T00:00")


@pytest.mark.release_only
def test_most_hosts_are_powered_down_and_neither_check_nor_prometheus_minds(folder, fabric, watch,
                                                                            slurmrestd):
    daemon = watch(fabric, *slurmrestd.flags, "--alerts.hold=0s")
    hosts = [f"node{number:03}" for number in range(3, 17)]
    for host in hosts:
        slurmrestd.nodes[host].flags = ["POWERED_DOWN"]
    fabric.console(*(f'Unlink "{host}"' for host in hosts))
    wait_until(lambda: [*silenced(daemon).values()] == ["powered down by Slurm"] * 14, "silences")
    verdict, *_, tenth, rest = run(PROGRAM, "check",
                                   f"--url=http://{daemon.address}").stdout.splitlines()
    assert verdict == "OK: no fault found outside silences (14 silenced)"
    assert tenth.endswith("is down. Silence 1000000001: powered down by Slurm.")
    assert rest == "silenced by Slurm: 4 more, which --json lists."

    slurmrestd.nodes["node007"].flags = []
    metrics = daemon.scrape_until(
        lambda metrics: len(metrics.find("infiniband_fabric_node_silenced")) == 13, "node007")
    series = [line.rsplit(" ", 1) for line in metrics.text.splitlines()
              if line.startswith("infiniband_fabric_")]
    paged = {"labels": '{peer_node="node007 mlx5_0"}', "value": 1}
    (folder / "test.yml").write_text(json.dumps({
        "rule_files": [str(ROOT / "alerts/prometheus/alerts.yml")],
        "tests": [{"interval": "1m",
                   "input_series": [{"series": name, "values": f"{value}+0x5"}
                                    for name, value in series],
                   "promql_expr_test": [{
                       "expr": 'count by (peer_node) (ALERTS{severity!="info"})', "eval_time": "5m",
                       "exp_samples": [paged]}]}]}))
    run(tool("promtool"), "test", "rules", "test.yml", cwd=folder)


@pytest.mark.release_only
def test_topology_conf_is_the_same_from_a_sweep_an_agent_and_a_bundle(folder, fabric, watch):
    text = fabric.run(US, PROGRAM, "topology", "--format=slurm").stdout
    assert [line for line in text.splitlines() if not line.startswith("#")] == [
        *(f"SwitchName=leaf0{leaf + 1} Nodes=node[{4 * leaf + 1:03}-{4 * leaf + 4:03}]"
          for leaf in range(4)),
        "SwitchName=spine01 Switches=leaf[01-04]", "SwitchName=spine02 Switches=leaf[01-04]"]
    daemon = watch(fabric)
    assert daemon.request("/api/v1/topology?format=slurm").body.decode() == text
    assert daemon.request("/api/v1/topology?format=yaml").status == 400
    run(PROGRAM, "bundle", f"--url=http://{daemon.address}", f"--output={folder}/bundle")
    assert run(PROGRAM, "topology", "--format=slurm", f"--bundle={folder}/bundle").stdout == text
