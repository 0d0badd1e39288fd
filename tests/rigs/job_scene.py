"""Two jobs on the same two leaves, and errors on a link that the routes of only one job use.

The scene needs a fabric such as fat_tree(4, 2, 8), and leaves it to the caller to start and end the
jobs, so it serves for a made-up Slurm and for a real Slurm.
"""

import itertools
import json
import re

from fabric_view import US
from rig import PROGRAM, wait_until

FLAGS = "--collector.routes", "--routes.interval=1s", "--alerts.hold=0s"


def uplinks(simulator, hosts):
    """The leaves' ports that ibtracert finds on the routes between two hosts, either way."""
    found = set()
    for source, goal in hosts, hosts[::-1]:
        text = simulator.run(US, "ibtracert", str(simulator.lid(source)),
                             str(simulator.lid(goal))).stdout
        hops = re.findall(r'^\[(\d+)\] -> .*\}\[(\d+)\] .*"(.*)"', text, re.M)
        found |= {(hops[0][2], int(hops[1][0])), (hops[2][2], int(hops[2][1]))}
    return found


class JobScene:
    """`hurt` and `spared` are the hostlists of the two jobs, and `link` is a leaf and its port."""

    def __init__(self, simulator):
        self.simulator = simulator
        hurt = "node005", "node009"
        used = uplinks(simulator, hurt)
        for spared in itertools.product(("node006", "node007"), ("node010", "node011")):
            if only_hurt := used - uplinks(simulator, spared):
                self.hurt, self.spared, self.link = ",".join(hurt), ",".join(spared), min(only_hurt)
                return
        raise AssertionError("every pair of hosts uses the same links")

    def plant_errors(self):
        leaf, port = self.link
        self.simulator.console(f'PerformanceSet "{leaf}"[{port}] PortCounters.PortRcvErrors=500')

    def explain(self, *arguments):
        """The command must know how often the watcher swept."""
        return self.simulator.run(US, PROGRAM, "explain", "--fabric.interval=100ms", *arguments,
                                  check=False)

    def check(self, hurt_id, spared_id, *source):
        """`source` is --url or --path.state. Both jobs must have started while ibwatch watched."""
        hurt = self.explain("--job", str(hurt_id), "--json", *source)
        findings = json.loads(hurt.stdout)["findings"]
        assert hurt.returncode == 1, hurt.stdout
        assert [(finding["kind"], finding["use"]) for finding in findings] == [("errors", "routed")]
        place, = findings[0]["places"]
        assert self.link in [(place[f"{end}node"], place[f"{end}port"]) for end in ("", "peer_")]

        spared = self.explain("--job", str(spared_id), *source)
        assert spared.returncode == 0, spared.stdout
        assert spared.stdout.startswith(f"OK: No network fault found for job {spared_id} ")


def get(daemon, path):
    """None unless the status is 200."""
    response = daemon.request(path)
    return json.loads(response.body) if response.status == 200 else None


def await_explained(daemon, job_id, has_ended=False):
    """Waits until the daemon has the job, its routes, and a sweep of all its time."""
    def is_ready():
        answer = get(daemon, f"/api/v1/explain?job={job_id}")
        return (answer and answer["routing"] == "tables" and ("end" in answer["job"]) == has_ended
                and not answer["unwatched"]["count"] and answer)
    return wait_until(is_ready, f"an explanation of job {job_id}")


def jobs_of_alert(daemon, name):
    """The annotation `jobs`, once the alert has one."""
    return wait_until(lambda: next((alert["annotations"].get("jobs") for alert in daemon.alerts()
                                    if alert["labels"]["alertname"] == name), None),
                      f"the jobs of {name}")
