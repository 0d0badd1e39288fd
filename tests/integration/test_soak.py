"""One daemon under everything at once. SOAK_SECONDS makes it long, and -s shows the figures."""

import contextlib
import gzip
import itertools
import json
import os
import re
import statistics
import time

from prometheus_client.openmetrics.parser import text_string_to_metric_families as openmetrics

from fabric_view import US
from load import Load
from meter import descriptors, is_sanitized, megabytes, threads
from rig import PROGRAM, Daemon, Metrics, host_flags, run, wait_until, warnings
from sample_fabric import fat_tree
from sample_host import ACTIVE, DOWN, with_colons, write
from sample_phy import Hardware
from sample_slurm import Slurm
from servers import Alertmanager, reserve_port
from snmp import OIDS, ROOT_OID, Snmpd

SECONDS = float(os.environ.get("SOAK_SECONDS", 0))
LEAST_ROUNDS = 9
ROUNDS_PER_SNMPD = 5  # the subagent takes up to 5 s to find a new one
ROUNDS_PER_SLURMRESTD = 3
GZIP = {"Accept-Encoding": "gzip"}
OPENMETRICS = {"Accept": "application/openmetrics-text;version=1.0.0"}
ROUTES = {"alerts": "alerts", "topology": "links", "status": "ports", "inventory": "cables",
          "links?scope=host": "links", "links?sort=throughput": "links",
          "silences": "silences", "health": "alerts", "events?target=leaf02&limit=100": "events"}
LASTING_JOB = 1  # on every host, so every fault of a link is its fault
SLEEPER = "node003", '"leaf01"[3]'  # Slurm powers it down

# How far the last third of the rounds may lie above the middle one. The first is for warming up.
ALLOWANCE = {"MB": 1.5, "descriptors": 1, "threads": 0}
MOST_WORKERS = 8 * 4  # they come as needed and stay, up to one for each collector and device


class Soak:
    def __init__(self, folder, started, host, fabric):
        self.folder, self.started, self.host, self.fabric = folder, started, host, fabric
        gid = with_colons(0xFE80 << 112 | fabric.nodes[US].guid + 1, 32, 4)
        write(host.sysfs / "class/infiniband/mlx5_0/ports/1", {"gids/0": gid})  # ibsim's port
        self.config = folder / "conf"
        self.config.write_text("")
        self.manager_port = started(reserve_port()).getsockname()[1]
        self.manager = started(Alertmanager(folder, self.manager_port))
        self.snmpd = started(Snmpd(folder))
        self.slurm_life = started(contextlib.ExitStack())
        self.jobs = {}
        self.traced = itertools.cycle(range(4, 17))
        self.start_slurm()
        self.slurm.run(LASTING_JOB, "node[001-016]")
        self.reloads_ended = self.dropped = 0
        self.steady_snmpd = None  # while it is known to have the subagent
        self.daemon = started(Daemon(
            folder, *host_flags(host), f"--config.file={self.config}", "--collector.fabric",
            f"--path.state={folder}/state", "--fabric.interval=200ms", "--host.max-age=0s",
            "--host.timeout=30s", "--alerts.hold=0s", "--alerts.resend-interval=1s",
            f"--alerts.alertmanager={self.manager.url}", f"--snmp.agentx={self.snmpd.agentx}",
            "--fabric.state-interval=20ms",
            "--snmp.fabric-ports", "--collector.phy", "--phy.interval=1s", "--collector.routes",
            "--routes.interval=500ms", "--collector.partitions", "--partitions.interval=1s",
            f"--jobs.slurmrestd=unix:{folder}/slurmrestd", "--jobs.interval=100ms",
            env=fabric.env(US)))
        wait_until(lambda: self.daemon.request("/-/ready").status == 200, "the first sweep")
        self.wait_for_jobs(LASTING_JOB)

    def start_slurm(self):
        """The socket takes its place only when the server has its jobs."""
        socket = self.folder / "new"
        self.slurm = self.slurm_life.enter_context(
            Slurm((f"node{number:03}" for number in range(1, 17)), socket=socket))
        self.slurm.jobs = self.jobs
        socket.replace(self.folder / "slurmrestd")

    def get(self, path, headers):
        """None if the agent is too busy with other such requests."""
        reloads = self.reloads_ended
        try:
            response = self.daemon.request(path, headers=headers)
        except ConnectionError:
            # A server that is replaced at the very moment of accepting may drop that connection.
            assert self.daemon.reloads > reloads
            self.dropped += 1
            response = self.daemon.request(path, headers=headers)
        if response.status == 429 and re.match("/api/v1/(jobs|explain|trace)", path):
            return None
        assert response.status == 200, (path, response.body)
        packed = response.getheader("Content-Encoding") == "gzip"
        return (gzip.decompress(response.body) if packed else response.body).decode()

    def scrape(self, headers, *parser):
        metrics = Metrics(self.get("/metrics", headers), *parser)
        assert len(metrics.find("infiniband_fabric_port_info")) == 64
        assert metrics.get("infiniband_port_symbol_errors_total", device="mlx5_1") == 12

    def ask_routes(self):
        for route, member in ROUTES.items():
            assert isinstance(json.loads(self.get(f"/api/v1/{route}", GZIP))[member], list)

    def ask_jobs(self):
        found = self.get(f"/api/v1/jobs?id={LASTING_JOB}", GZIP)
        assert not found or json.loads(found)["jobs"][0]["hosts"] == "node[001-016]"
        return bool(found)

    def explain(self, question, hosts):
        found = self.get(f"/api/v1/explain?{question}", GZIP)
        assert not found or json.loads(found)["hosts"] == hosts, found
        return bool(found)

    def trace(self):
        """From a host whose cable stays to the others in turn, whose cables do not."""
        found = self.get(f"/api/v1/trace?from=node002&to=node{next(self.traced):03}", GZIP)
        assert not found or json.loads(found)["outcomes"], found
        return bool(found)

    def walk(self):
        """snmpbulkwalk itself fails if the OIDs do not increase."""
        snmpd = self.steady_snmpd
        if snmpd:
            cells = snmpd.walk(ROOT_OID)
            assert sum(oid.startswith(OIDS["ibwFabricPortGuid"] + ".") for oid in cells) == 64
        return bool(snmpd)

    def reload(self, number):
        """The good one restarts the collectors, and every other time the HTTP server."""
        self.config.write_text(f'host = {{ interval = "{500 + number % 2}ms"; }};'
                               f'alerts = {{ flaps = {1000 + number}; }};'
                               f'web = {{ max-connections = {64 + number // 2 % 2}; }};')
        assert self.daemon.reload()
        self.config.write_text(['host = { intervall = "1s"; };', 'web = { users = "/no/such"; };',
                                'fabric = { topology = "/dev/null"; };', "/*"][number % 4])
        assert not self.daemon.reload()
        self.reloads_ended = self.daemon.reloads

    def wait_for_alerts(self, *names):
        """Here and at Alertmanager, which gets no silenced alert."""
        def has_just_those(alerts):
            return sorted(re.search(r" (\w+):", words)[1] for words in warnings(alerts)) == [*names]
        wait_until(lambda: has_just_those(alert for alert in self.daemon.alerts()
                                          if "silencedBy" not in alert), f"{names} to fire")
        wait_until(lambda: has_just_those({"state": "firing", **alert}
                                          for alert in self.manager.alerts()), f"{names} to arrive")

    def wait_for_jobs(self, *ids):
        """Until the journal has just these as running."""
        wait_until(lambda: (found := self.get("/api/v1/jobs", {})) and
                   sorted(job["id"] for job in json.loads(found)["jobs"]) == [*ids], f"jobs {ids}")

    def wait_for_poll(self, success):
        self.daemon.scrape_until(
            lambda metrics: metrics.get("ibwatch_collector_success", collector="jobs") == success,
            "a poll of Slurm", "?collect[]=jobs")

    def restart_slurm(self):
        self.slurm_life.close()
        self.wait_for_poll(0)
        self.start_slurm()
        self.wait_for_poll(1)

    def power_down(self):
        node, cable = SLEEPER
        self.slurm.nodes[node].flags = ["POWERED_DOWN"]
        self.fabric.console(f"Unlink {cable}")

    def power_up(self):
        node, cable = SLEEPER
        wait_until(lambda: any("silencedBy" in alert and node in str(alert["labels"])
                               for alert in self.daemon.alerts()), f"the silence of {node}")
        self.fabric.console(f"ReLink {cable}")
        self.slurm.nodes[node].flags = []

    def silence(self, *arguments):
        return run(PROGRAM, "silence", *arguments, *host_flags(self.host),
                   f"--path.state={self.folder}/state").stdout

    def silence_for_a_while(self, device):
        self.silence(device, "--for=1h")
        silenced = wait_until(lambda: [alert for alert in self.daemon.alerts()
                                       if "silencedBy" in alert and
                                       alert["labels"].get("device") == device], "the silence")
        self.silence(f"--end={silenced[0]['silencedBy']['id']}")

    def wait_for_event(self, kind, since):
        wait_until(lambda: json.loads(self.get(f"/api/v1/events?kind={kind}&after={since}", {}))
                   ["events"], f"{kind} in the journal")

    def break_and_mend(self, number):
        port = self.host.sysfs / "class/infiniband/mlx5_2/ports/1"
        cable = f'"leaf0{2 + number % 3}"[{1 + number % 8}]'
        latest = json.loads(self.get("/api/v1/events?limit=1", {}))["latest"]
        self.manager.stop()
        self.fabric.console(f"Unlink {cable}")
        self.power_down()
        write(port, DOWN)
        self.host.remove_card(self.visitor)
        self.reload(number)
        self.manager = self.started(Alertmanager(self.folder, self.manager_port))
        self.wait_for_alerts("AdapterMissing", "LinkDown", "PortDown")
        self.wait_for_event("link_down", latest)
        self.silence_for_a_while("mlx5_2")

        self.fabric.console(f"ReLink {cable}")
        self.power_up()
        write(port, ACTIVE)
        self.plug_in()
        self.wait_for_alerts()
        self.daemon.scrape_until(lambda metrics: [
            metrics.get(f"infiniband_fabric_{name}")
            for name in ("host_pairs", "unreachable_pairs", "partition_members")] == [240, 0, 16],
            "every route and every port's P_Keys")
        self.daemon.scrape_until(lambda metrics: metrics.find("infiniband_fabric_port_module_info"),
                                 "the modules", "?collect[]=phy")

    def plug_in(self):
        self.host.adapters = 3  # so that it is the same card in the same slot
        self.visitor = self.host.add_adapter("mlx5_3")
        self.daemon.scrape_until(lambda m: m.find("infiniband_port_state", device="mlx5_3"),
                                 "the card", "?collect[]=ports")

    def restart_snmpd(self, load):
        with load.paused():
            self.steady_snmpd = None
        self.snmpd.stop()
        self.snmpd = self.started(Snmpd(self.folder))

    def play_round(self, number, load):
        if number % ROUNDS_PER_SNMPD == ROUNDS_PER_SNMPD - 1:
            self.restart_snmpd(load)
        job = self.slurm.run(100 + number, f"node[{5 + number % 8:03}-016]")
        if number % ROUNDS_PER_SLURMRESTD == 0:
            self.restart_slurm()
        self.wait_for_jobs(LASTING_JOB, job.id)
        self.break_and_mend(number)
        job.finish()
        self.wait_for_jobs(LASTING_JOB)
        del self.slurm.jobs[job.id]
        self.snmpd.wait_for_agent()
        self.steady_snmpd = self.snmpd
        load.wait_for_a_turn_each()

    def measure(self):
        """The least of some samples, as connections, readings and writes hold a little more."""
        samples = []
        for _ in range(5):
            self.get("/metrics?collect[]=ports", GZIP)
            wait_until(lambda: "MHD-connection" not in threads(self.daemon), "connections to end")
            names = threads(self.daemon)
            samples.append({"MB": megabytes(self.daemon, "RssAnon"),
                            "descriptors": descriptors(self.daemon),
                            "workers": names.pop("ibwatch-read"), "threads": names.total()})
        return {name: min(sample[name] for sample in samples) for name in samples[0]}


def test_soak(folder, started, sample, equip):
    soak = Soak(folder, started, sample, equip(Hardware(folder / "hardware", fat_tree(4, 2, 8))))
    soak.plug_in()
    began, figures = time.monotonic(), []
    with Load(plain=lambda: soak.scrape({}), gzip=lambda: soak.scrape(GZIP),
              openmetrics=lambda: soak.scrape({**GZIP, **OPENMETRICS}, openmetrics),
              routes=soak.ask_routes, walks=soak.walk, jobs=soak.ask_jobs, traces=soak.trace,
              job=lambda: soak.explain(f"job={LASTING_JOB}", "node[001-016]"),
              hosts=lambda: soak.explain("target=node[003-009]", "node[003-009]")) as load:
        while len(figures) < LEAST_ROUNDS or time.monotonic() - began < SECONDS:
            soak.play_round(len(figures), load)
            with load.paused():
                figures.append(soak.measure())
    # A sanitizer holds on to freed blocks and ended threads. ASan reports leaks at the exit.
    flat = ALLOWANCE.keys() - {"MB"} if is_sanitized(soak.daemon) else ALLOWANCE
    status = soak.daemon.stop()
    reports = re.sub(r"^ibwatch: .*\n", "", soak.daemon.log, flags=re.M)
    assert (status, "Sanitizer" in reports) == (0, False), reports
    print(f"\n{len(figures)} rounds in {time.monotonic() - began:.0f} s: {dict(load.turns)}, "
          f"and {soak.dropped} dropped by a reload")

    third = len(figures) // 3
    thirds = figures[:third], figures[third:-third], figures[-third:]
    medians = {name: [round(statistics.median(row[name] for row in rows), 2) for rows in thirds]
               for name in figures[0]}
    print(f"The median of each third: {medians}")
    assert figures[-1]["workers"] <= MOST_WORKERS
    for name in flat:
        assert medians[name][2] <= medians[name][1] + ALLOWANCE[name], (name, figures)
