"""A real slurmctld and slurmrestd with made-up nodes, beside ibsim."""

import itertools
import json
import os
import re
import time

import pytest

import routing
from fabric_view import US
from journal_view import await_event
from rig import PROGRAM, ROOT, TOOLBOX, dump, run, wait_until
from sample_fabric import Fabric, connect, fat_tree
from sample_host import ACTIVE, DOWN, write
from slurm import RELEASES, Slurm

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not all(root.exists() for root in RELEASES.values()),
    reason="needs root, and the Slurm that `tests/run slow` unpacks")


@pytest.fixture(params=RELEASES)
def slurm(request, folder, started):
    return started(Slurm(folder, request.param, "node[001-016]"))


@pytest.fixture
def flags(folder, slurm):
    (folder / "token").write_text(slurm.token())
    return (f"--jobs.slurmrestd={slurm.start_rest()}", f"--jobs.token-file={folder}/token",
            "--jobs.interval=200ms")


def alerts_of(daemon, name):
    return [alert for alert in daemon.alerts() if alert["state"] == "firing"
            and alert["labels"]["alertname"] == f"InfiniBand{name}"]


def next_second():
    """Slurm rounds a job's start and end down."""
    second = int(time.time())
    wait_until(lambda: time.time() > second + 1.1, "the next second")


def trunks_between(fabric, hosts):
    """By dump_fts. Each cable is given by its leaf's end."""
    tables, lids = routing.read_tables(fabric), routing.lids(fabric)
    trunks = set()
    for source, target in itertools.permutations(hosts, 2):
        switch = fabric.nodes[source].links[1][0]
        while switch.is_switch:
            port = tables[switch.name][lids[target]]
            far, far_port, _ = switch.links[port]
            if far.is_switch:
                trunks.add(min((switch.name, port), (far.name, far_port)))
            switch = far
    return trunks


def test_errors_name_the_job_whose_route_they_are_on(folder, slurm, flags, fabric, watch):
    def start():
        started = watch(fabric, *flags, "--collector.routes", "--routes.interval=1s",
                        "--alerts.hold=0s", "--alerts.disable=NoStandbySM")
        started.scrape_until(lambda scrape: scrape.find("infiniband_fabric_port_routes"), "routes")
        started.next_sweep()
        return started

    def explain(job):
        done = run(PROGRAM, "explain", f"--job={job}", "--json", f"--url=http://{daemon.address}",
                   check=False)
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    def running(metrics):
        return metrics.values_of("job_id", "infiniband_fabric_host_job_info")

    daemon = start()
    next_second()
    hurt = slurm.allocate("node[005,009]", "alice", "train")
    neighbour = slurm.allocate("node[006,010]", "bob", "infer")
    daemon.scrape_until(lambda metrics: running(metrics) == {str(hurt), str(neighbour)}, "the jobs")
    leaf, port = min(trunks_between(fabric, ["node005", "node009"])
                     - trunks_between(fabric, ["node006", "node010"]))
    daemon.next_sweep()
    fabric.console(f'PerformanceSet "{leaf}"[{port}] PortCounters.PortRcvErrors=5000')
    (alert,) = wait_until(lambda: alerts_of(daemon, "LinkErrors"), "the alert")
    named = alert["annotations"]["jobs"]
    assert "alice" in named and "bob" not in named and re.findall(r"\d+", named) == [str(hurt)]

    await_event(daemon, "errors", f"{leaf} port {port}")
    next_second()
    slurm.run("scancel", hurt, neighbour)
    daemon.scrape_until(lambda metrics: not running(metrics), "the jobs to end")
    assert daemon.stop() == 0
    slurm.start_controller()
    assert slurm.get("jobs") == []
    daemon = start()
    status, story = explain(hurt)
    assert status in (1, 2) and story["job"]["user"] == "alice" and "end" in story["job"], story
    assert f"{leaf} port {port}" in story["findings"][0]["summary"], story
    status, story = explain(neighbour)
    assert status == 0 and story["findings"] == [], story


def test_a_node_that_slurm_has_taken_down_pages_nobody(slurm, flags, fabric, watch):
    def reasons():
        return {alert["labels"]["peer_node"].split()[0]: alert.get("silencedBy", {}).get("reason")
                for alert in alerts_of(daemon, "LinkDown")}

    def paged():
        return re.findall(r"is firing .*?(node\d+)", daemon.log)

    slurm.configure("PartitionName=impatient Nodes=node005 ResumeTimeout=1\n")
    slurm.start_controller()
    daemon = watch(fabric, *flags, "--alerts.hold=0s", "--alerts.disable=NoStandbySM")
    slurm.allocate("node008", "alice", "train")
    slurm.update("node005", "State=POWER_DOWN")
    slurm.run("scontrol", "reboot", "node006,node008")
    slurm.run("scontrol", "create", "reservation", "StartTime=now", "Duration=60", "Users=root",
              "Flags=MAINT,IGNORE_JOBS", "Nodes=node007")
    for node, flag in (("node005", "POWERED_DOWN"), ("node006", "REBOOT_ISSUED"),
                       ("node007", "MAINTENANCE")):
        wait_until(lambda: flag in slurm.state(node), flag)
    fabric.console(*(f'Unlink "node00{number}"' for number in range(5, 9)))
    expected = {"node005": "powered down by Slurm", "node006": "rebooted by Slurm",
                "node007": "held for maintenance by Slurm", "node008": None}
    wait_until(lambda: reasons() == expected, "the silences")
    assert wait_until(paged, "the dead cable") == ["node008"]

    # Slurm expects both nodes back, and they stay dead.
    slurm.update("node005", "State=POWER_UP")
    slurm.update("node006", "State=RESUME")
    wait_until(lambda: sorted(paged()) == ["node005", "node006", "node008"], "the dead nodes")
    assert {"DOWN", "POWERED_DOWN"} <= slurm.state("node005")


def three_tiers():
    return fat_tree(2, 2, 4, pods=4, cores=4)


def untidy():
    """Names that slurmctld would refuse, a spine with a host, and a host with two more rails."""
    fabric = fat_tree(5, 2, 6)
    for switch, name in zip(
            ("leaf01", "leaf02", "leaf03", "leaf04", "leaf05", "spine02"),
            ("Quantum Mellanox Technologies", "Quantum Mellanox Technologies", "MF0;ib:QM8700/U1",
             "MF0;ib:QM8700/U2", "räck [7], top\\", "1234")):
        fabric.nodes[switch].name = name
    spine = fabric.nodes["spine01"]
    spine.ports = fabric.nodes["spine02"].ports = 12
    connect(spine, 12, fabric.add("node016 mlx5_0"), 1)
    for port, (key, name) in enumerate((("a", "node003 mlx5_1"), ("b", "node003 mlx5_2"),
                                        ("c", "MT4123 ConnectX6 Mellanox Technologies")), 7):
        fabric.nodes["leaf02"].ports = port
        connect(fabric.nodes["leaf02"], port, fabric.add(key), 1)
        fabric.nodes[key].name = name
    return fabric


def long_numbers():
    fabric = fat_tree(4, 2, 8)
    for switch, name in zip(("leaf01", "leaf02", "leaf03", "leaf04"),
                            ("sw" + "9" * 25, "7" * 24 + "1", "7" * 24 + "2", "sw-" + "0" * 21)):
        fabric.nodes[switch].name = name
    return fabric


def ring():
    return routing.ring(16)


@pytest.mark.parametrize("shape", [three_tiers, untidy, long_numbers, ring])
def test_slurmctld_accepts_the_topology(slurm, simulate, shape):
    cabling = shape()
    text = simulate(cabling).run(US, PROGRAM, "topology", "--format=slurm").stdout
    slurm.configure(topology=text)
    slurm.start_controller()
    assert not re.search(r"(?i)(error|fatal|warning).*(switch|topo|host)", slurm.controller.log)
    shown = [dict(re.findall(r"(\w+)=(\S+)", line))
             for line in slurm.run("scontrol", "show", "topology").splitlines()]
    assert sorted(switch["SwitchName"] for switch in shown) == sorted(
        re.findall(r"^SwitchName=(\S+)", text, re.M))
    cabled = [sorted(far.name.split()[0] for far, _, _ in switch.links.values()
                     if far.name.endswith("mlx5_0")) for switch in cabling.nodes.values()]
    assert sorted(slurm.hostnames(switch["Nodes"]) for switch in shown
                  if switch["Level"] == "0") == sorted(filter(None, cabled))
    slurm.allocate("node[001-016]", "alice", "everywhere")


def test_slurmctld_accepts_several_subnets_and_hosts_that_it_does_not_know(slurm, simulate):
    """ibsim gives a program one port, so the file is joined from a sweep of each subnet."""
    def subnet(name, *leaves):
        cabling = Fabric()
        spine = cabling.add(f"{name}-spine", 4, True)
        for number, (leaf, hosts) in enumerate(
                zip(cabling.add_switches(f"{name}-leaf", len(leaves), 9), leaves), 1):
            connect(leaf, 9, spine, number)
            for port, host in enumerate(slurm.hostnames(hosts), 1):
                connect(leaf, port, cabling.add(f"{host} mlx5_0"), 1)
        return simulate(cabling, sm=False).run(slurm.hostnames(leaves[0])[0], PROGRAM, "topology",
                                               "--format=slurm").stdout

    slurm.configure(topology=subnet("a", "node[001-004]", "node[005-008]", "oss[1-2]")
                    + subnet("b", "node[009-012]", "node[013-016],mds1"))
    slurm.start_controller()
    assert not slurm.run("salloc", "--no-shell", "--immediate=1", "--nodelist=node[008-009]",
                         check=False) + slurm.run("squeue", "--noheader")
    slurm.allocate("node[001-008]", "alice", "one")
    slurm.allocate("node[009-016]", "bob", "other")


def test_hostlists_mean_what_they_mean_to_scontrol(folder, host, slurm, flags, simulate):
    """ibwatch expands the list that Slurm writes for a job, and Slurm the list of a leaf."""
    names = ("n8 n9 n10 n11 n098 n099 n100 n101 n0 n00 r1n01 r1n02 r2n01 gpu-3 gpu-4 login "
             "a1b a2b node001 node002").split()
    slurm.nodes = ",".join(names)
    slurm.configure()
    slurm.start_controller()
    slurm.allocate(slurm.nodes, "alice", "all")
    (job,) = slurm.get("jobs")
    assert dump(host, *flags).values_of("host", "infiniband_fabric_host_job_info") == {
        *slurm.hostnames(job["nodes"])} == {*names}

    cabling = Fabric()
    (leaf,) = cabling.add_switches("leaf", 1, len(names))
    for port, name in enumerate(names, 1):
        connect(leaf, port, cabling.add(f"{name} mlx5_0"), 1)
    text = simulate(cabling).run(US, PROGRAM, "topology", "--format=slurm").stdout
    assert sorted(slurm.hostnames(re.search(r"Nodes=(\S+)", text)[1])) == sorted(names)


def test_each_failure_is_named(folder, host, slurm, flags):
    def complaint():
        metrics = dump(host, *flags)
        assert bool(metrics.log) != metrics.get("ibwatch_collector_success", collector="jobs")
        return metrics.log

    token = folder / "token"
    good = token.read_text()
    assert not complaint()
    token.write_text(slurm.token(seconds=1))
    wait_until(lambda: f"the token in {token} expired" in complaint(), "the token to expire")
    token.write_text(good[:-8] + "A" * 7)
    assert "refuses the token" in complaint()
    token.write_text(good)
    slurm.controller.stop()
    # Slurm 22.05 does not tell that from a token that it refuses.
    assert ("slurmctld is down" if slurm.release == "22.05"
            else "cannot reach Slurm's controller") in complaint()

    slurm.configure("PrivateData=jobs\n")
    slurm.start_controller()
    slurm.allocate("node001", "alice", "secret")
    assert "PrivateData=jobs" in complaint()
    token.write_text(slurm.token("root"))
    assert not complaint()


def test_the_drain_script_drains_and_resumes_a_node(folder, host, port, serve, slurm):
    def check(port_state):
        """Returns whether the node is drained afterwards."""
        write(port, port_state)
        wait_until(lambda: bool(daemon.alerts()) == (port_state is DOWN), "the alert")
        done = run("sh", "-c", script.replace("localhost:10315", daemon.address),
                   env={"PATH": path, "SLURMD_NODENAME": "node003"})
        assert not done.stdout + done.stderr
        return "DRAIN" in slurm.state("node003")

    def reason():
        return slurm.run("sinfo", "--noheader", "--nodes=node003", "--format=%E").strip()

    daemon = serve(host, "--alerts.hold=0s", "--alerts.disable=LinkDropped,LinkFlapping")
    script = re.search(r"```sh\n(#!/bin/sh\n# HealthCheckProgram.*?)```",
                       (ROOT / "docs/deployment.md").read_text(), re.S)[1]
    path = f"{slurm.lend('scontrol')}:{PROGRAM.parent}:{TOOLBOX.path}"
    slurm.allocate("node003", "alice", "train")
    for _ in range(2):
        assert not check(ACTIVE)
        assert check(DOWN) and reason() == "ibwatch: CRITICAL: here mlx5_0 port 1 is down"
        assert check(DOWN) and not check(ACTIVE)

    slurm.update("node003", "State=DRAIN", "Reason=bad memory")
    assert check(DOWN) and check(ACTIVE) and reason() == "bad memory"
    slurm.update("node003", "State=RESUME")
    slurm.run("scontrol", "reboot", "node003")
    assert check(DOWN) and check(ACTIVE) and "REBOOT_REQUESTED" in slurm.state("node003")
