"""The dashboard of a Slurm job, against a real Prometheus."""

import time

import pytest

from dashboard import Page, expect
from sample_fabric import fat_tree
from servers import Prometheus

pytestmark = pytest.mark.release_only

QUANTUM = 0xd2f0
SECOND_RAIL = "node014"  # is named as an adapter of node005
WORDS = 10 ** 12
BITS_A_SECOND = 32 * WORDS / 60  # over the minute that Page takes for a rate
# node010, its port on leaf03 and the uplink of leaf02 are not among the cables of job 4711.
COUNTS = [
    ("node005", 1, f"Extended.PortXmitData={WORDS}"),
    (SECOND_RAIL, 1, f"Extended.PortXmitData={WORDS}"),
    ("node009", 1, f"Extended.PortXmitData={WORDS}"),
    ("node010", 1, f"Extended.PortXmitData={4 * WORDS}"),
    ("node009", 1, f"Extended.PortRcvData={WORDS}"),
    ("leaf03", 1, f"Extended.PortXmitData={WORDS}"),
    ("node005", 1, ".SymbolErrorCounter=100"), ("node005", 1, ".PortRcvErrors=100"),
    ("leaf04", 2, ".SymbolErrorCounter=100"), ("leaf03", 2, ".SymbolErrorCounter=900"),
    ("leaf02", 5, ".SymbolErrorCounter=900"), ("leaf04", 2, ".LinkDownedCounter=2"),
    ("leaf03", 1, ".PortXmitDiscards=50"), (SECOND_RAIL, 1, ".PortXmitWait=6000")]


def about(*rows):
    """Prometheus extrapolates a rate. A port that is lost or counts twice is further off."""
    return [(*labels, pytest.approx(value, rel=0.15)) for *labels, value in rows]


def test_a_job_has_its_own_hosts_and_nothing_counts_twice(folder, started, simulate, watch,
                                                          slurmrestd):
    tree = fat_tree(4, 2, 8)
    tree.nodes[SECOND_RAIL].name = "node005 mlx5_1"
    tree.nodes["leaf03"].device_id = QUANTUM
    fabric = simulate(tree)
    job = slurmrestd.run(4711, "node[005,009,014]", user="physics")
    slurmrestd.run(4712, "node[009-010]", user="chemistry")

    def agent(name, *flags):
        return watch(fabric, *slurmrestd.flags, f"--path.state={folder}/{name}",
                     "--fabric.interval=300ms", *flags).address
    shards = [agent(shard, f"--fabric.shard={shard}/2", "--no-jobs.users",
                    "--fabric.series=compact") for shard in (0, 1)]
    prometheus = started(Prometheus(folder, None, "200ms", static_configs=[
        {"targets": targets, "labels": {"cluster": "alpha", "job": name}}
        for name, targets in (("shards", shards), ("whole", [agent("whole")]))]))
    prometheus.wait_for("count(infiniband_fabric_host_job_info) == 10 and "
                        "count(infiniband_fabric_port_symbol_errors_total) == 128")
    assert prometheus.query('count(count by (instance) (infiniband_fabric_node_host_info'
                            '{job="shards", host="node005"})) == 2'), "a shard for each rail"

    fabric.console(*(f'PerformanceSet "{node}"[{port}] PortCounters{counter}'
                     for node, port, counter in COUNTS))

    def page(**chosen):
        return Page(prometheus, "ibwatch-job", **{"job_id": "4711", **chosen})
    cables = [("leaf04", "node005 mlx5_1", "Symbol errors"),
              ("node005 mlx5_0", "leaf02", "Damaged packets"),
              ("node005 mlx5_0", "leaf02", "Symbol errors")]

    def cables_with_errors(shown):
        return [row[:-1] for row in shown.rows("Cables with errors while the job ran",
                                               "node", "peer_node", "error")]

    for shown in page(), page(job="shards"):
        for title, unit, figures in (("Sent by each host", BITS_A_SECOND, (2, 1)),
                                     ("Errors on each host's cables", 1, (300, 0)),
                                     ("Drops of each host's links", 1, (2, 0)),
                                     ("Each host waits to send", 1, (100, 0)),
                                     ("Packets for each host that were discarded", 1, (0, 50))):
            expect(lambda: shown.rows(title, "host"),
                   about(("node005", figures[0] * unit), ("node009", figures[1] * unit)))
        expect(lambda: shown.rows("Traffic of all hosts"), about((3 * BITS_A_SECOND,)))
        expect(lambda: shown.rows("Traffic of all hosts", target=1), about((BITS_A_SECOND,)))
        expect(lambda: cables_with_errors(shown), cables)
        assert shown.numbers("The jobs collector", "Hosts", "Hosts without an adapter") == [2, 3, 1]
        assert shown.rows("Other jobs on these hosts", "host", "job_id") == [("node009", "4712", 1)]
    # These agents disagree on jobs.users, so the users are asked of each kind by itself.
    for agents, user, other in ("whole", "physics", "chemistry"), ("shards", None, None):
        assert page(job=agents).rows("The job's hosts", "host", "user") == [
            ("node005", user, 2), ("node009", user, 1), ("node014", user, 0)]
        assert page(job=agents).rows("Other jobs on these hosts", "user") == [(other, 1)]
    assert [gap for gap in page().gaps("jobs") if not gap.endswith("no label user")] == []
    assert [host for host, _ in page(job_host="node009").rows("Sent by each host", "host")] == [
        "node009"]
    assert cables_with_errors(page(job_id="4712")) == [
        ("leaf03", "node010 mlx5_0", "Symbol errors")]

    # What happens on its hosts after a job has ended is not that job's.
    running = time.time()
    job.finish()
    prometheus.wait_for('absent(infiniband_fabric_host_job_info{job_id="4711"})')
    slurmrestd.run(4713, "node005")
    fabric.console('PerformanceSet "leaf02"[1] PortCounters.SymbolErrorCounter=100')
    expect(lambda: sorted(page().options["job_id"]), ["4711", "4712", "4713"])
    expect(lambda: "leaf02" in [row[0] for row in cables_with_errors(page(job_id="4713"))], True)
    ended = page()
    assert cables_with_errors(ended) == cables
    assert ended.rows("The job's hosts", "host") == [("node005", 2), ("node009", 1), ("node014", 0)]
    assert ended.rows("Other jobs on these hosts", "job_id") == [("4712", 1)]
    sent = ended.fill(ended.panels["Sent by each host"]["targets"][0]["expr"])
    assert len(prometheus.get("query", query=sent, time=running)["result"]) == 2
    assert prometheus.query(sent) == []

    slurmrestd.failure = "controller down"
    expect(lambda: ended.numbers("The jobs collector"), [1])
