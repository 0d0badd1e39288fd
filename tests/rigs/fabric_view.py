"""A fabric's series by short names, and a daemon that watches a simulated one."""

from rig import Daemon, Metrics, wait_until

US = "node001"  # the host that ibwatch runs on
FLAGS = ("port_cabling_changed", "port_peer_unresponsive", "port_peer_duplicate", "node_lost",
         "port_counter_saturated", "node_duplicate_guid", "node_duplicate_lid",
         "port_outside_clears_total")


class View(Metrics):
    """A scrape, by the fabric's short names."""

    def value(self, name, **labels):
        return self.get(f"infiniband_fabric_{name}", **labels)

    def port(self, name, node, port):
        return self.value(f"port_{name}", node=described(node), port=port)

    def peer(self, node, port):
        labels = self.labels("infiniband_fabric_port_info", node=described(node), port=port)
        return labels["peer_node"].split()[0], int(labels["peer_port"])

    def where(self, name, value=1):
        return {(sample.labels["node"].split()[0], *map(int, sample.labels.get("port", "").split()))
                for sample in self.find(f"infiniband_fabric_{name}") if sample.value == value}

    def findings(self):
        """All that is out of the ordinary, so that a test sees any false alarm too."""
        found = {name: self.where(name) for name in FLAGS}
        found["down"] = self.where("port_state", 1)
        found["silent"] = self.where("node_responsive", 0)
        rates = {frozenset(sample.labels.items()): sample.value
                 for sample in self.find("infiniband_fabric_port_expected_rate_bytes_per_second")}
        found["slow"] = {
            (sample.labels["node"].split()[0], int(sample.labels["port"]))
            for sample in self.find("infiniband_fabric_port_rate_bytes_per_second")
            if sample.value < rates[frozenset(sample.labels.items())]}
        return {name: places for name, places in found.items() if places}


def described(node):
    return f"{node} mlx5_0" if node.startswith("node") else node


def lid_of(view, node, port):
    return view.labels("infiniband_fabric_port_info", node=described(node), port=port)["lid"]


class Watcher(Daemon):
    def __init__(self, folder, simulator, *flags, node=US):
        # A cable that is pulled during a sweep may fail that one sweep, which the hold absorbs.
        super().__init__(folder, "--collector.fabric", "--fabric.interval=100ms",
                         f"--path.state={folder}/state", *flags,
                         "--alerts.hold=CollectorFailing=1h", env=simulator.env(node))
        wait_until(lambda: self.request("/-/ready").status == 200, "the first sweep")
        # These two wait for the journal and for the alerts, which would else miss that sweep.
        self.request("/api/v1/events")
        self.alerts()

    def expect_alerts(self, *expected):
        super().expect_alerts(*expected)
        wait_until(lambda: "InfiniBandCollectorFailing" not in str(self.alerts()),
                   "CollectorFailing to end")

    def view(self):
        return View(self.request("/metrics?collect[]=fabric").body.decode())

    def until(self, condition, what="the fabric to settle"):
        return wait_until(lambda: (view := self.view()) and condition(view) and view, what)

    def expect(self, **findings):
        try:
            return self.until(lambda view: view.findings() == findings)
        except AssertionError:
            assert self.view().findings() == findings
            raise

    def next_sweep(self):
        """One that started after this call."""
        def runs(view):
            return view.get("ibwatch_collector_runs_total")
        before = runs(self.view())
        return self.until(lambda view: runs(view) >= before + 2)
