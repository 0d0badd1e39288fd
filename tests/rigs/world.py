"""A host and a small fabric as series, minute by minute, for the alert engine and for promtool."""

import json
from collections import defaultdict

from rig import PROGRAM, run

INSTANCE = "node001:10315"
SUBNET = "0x0000000000000010"
COUNTERS = """symbol_errors receive_errors link_error_recoveries local_link_integrity_errors
    excessive_buffer_overrun_errors link_downed transmit_discards transmit_wait_ticks""".split()
UP = {"state": 4, "lanes": 4, "rate_bytes_per_second": 25e9}


class Thing:
    """The series of one row. A value of None is absent."""

    def __init__(self, prefix, key, info=None, instance=INSTANCE, **values):
        self.prefix, self.key, self.info, self.values = prefix, key, info, values
        self.instance = instance

    def set(self, **values):
        self.values.update(values)

    def add(self, **counts):
        for name, count in counts.items():
            self.values[f"{name}_total"] = (self.values.get(f"{name}_total") or 0) + count

    def series(self):
        cells = [(name, {}, value) for name, value in self.values.items() if value is not None]
        if self.info is not None:
            cells.append(("info", self.info, 1))
        for name, labels, value in cells:
            labels = {label: str(text) for label, text in {**self.key, **labels}.items() if text}
            yield self.prefix + name, labels, value


class Link:
    """A host's port, or both ends of a cable. `end` is the one that counts errors."""

    def __init__(self, name, *ends):
        self.name, self.ends, self.end = name, ends, ends[-1]

    def set(self, info=None, **values):
        for end in self.ends:
            end.set(**values)
            end.info.update(info or {})

    def down(self):
        self.set({"speed": ""}, state=1, lanes=None, rate_bytes_per_second=None)

    def up(self):
        self.set({"speed": "HDR"}, **UP)

    def unseen(self):
        self.down()
        self.set(state=None, **{f"{name}_total": None for name in COUNTERS})


class World:
    def __init__(self):
        self.things, self.frames, self.checks, self.flags = [], [], [], []
        self.collectors = {name: self.add("ibwatch_collector_", {"collector": name}, success=1)
                           for name in ("ports", "pcie", "fabric")}
        self.add_host()
        self.add_fabric()

    def add(self, *arguments, **values):
        self.things.append(Thing(*arguments, **values))
        return self.things[-1]

    def add_end(self, prefix, key, **info):
        info = {"link_layer": "InfiniBand", "speed": "HDR", "expected_link": "4X HDR", **info}
        return self.add(prefix, key, info, expected_rate_bytes_per_second=25e9, **UP,
                        **{f"{name}_total": 0 for name in COUNTERS})

    def add_host(self):
        key = {"device": "mlx5_0", "port": 1}
        self.host = self.add("infiniband_", {}, devices=1)
        self.port = Link("node001 mlx5_0 port 1 to leaf09 port 7", self.add_end(
            "infiniband_port_", key, port_guid="0x00000000000000f1",
            peer_guid="0x0000000000000090", peer_node="leaf09", peer_port=7))
        self.port.set(expected_up=1)
        self.sm = self.add("infiniband_sm_", key, {"guid": "0xa"}, up=1, state=3)

    def add_node(self, guid, name, kind):
        return self.add("infiniband_fabric_node_", {"guid": f"0x{guid:016x}", "node": name},
                        {"subnet": SUBNET, "kind": kind}, responsive=1)

    def add_cable(self, one, port, other, other_port):
        def end(node, number, peer, peer_number, side):
            return self.add_end(
                "infiniband_fabric_port_", {**node.key, "port": number}, side=side, subnet=SUBNET,
                cable=f"{one.key['guid']}:{port}", peer_guid=peer.key["guid"],
                peer_node=peer.key["node"], peer_port=peer_number, peer_kind=peer.info["kind"])
        return Link(f"{one.key['node']} port {port} to {other.key['node']} port {other_port}",
                    end(one, port, other, other_port, "a"), end(other, other_port, one, port, "b"))

    def add_manager(self, node, state):
        return self.add("infiniband_fabric_sm_", {"subnet": SUBNET, **node.key, "port": 1}, {},
                        up=1, state=state)

    def add_fabric(self):
        self.leaf = self.add_node(0x10, "leaf01", "switch")
        self.spine = self.add_node(0x20, "spine01", "switch")
        self.node = self.add_node(0x30, "node002 mlx5_0", "adapter")
        self.other_node = self.add_node(0x40, "node003 mlx5_0", "adapter")
        self.uplink = self.add_cable(self.leaf, 8, self.spine, 1)
        self.cable = self.add_cable(self.leaf, 2, self.node, 1)
        self.subnet = self.add("infiniband_fabric_", {"subnet": SUBNET}, {}, master_sms=1,
                               standby_sms=1, standby_sm_known=1, master_changes_total=0,
                               links_inactive=0, nodes_unreachable=0)
        self.master = self.add_manager(self.node, 3)
        self.standby = self.add_manager(self.other_node, 2)

    def start_over(self):
        """So that what is set next was there before the first reading."""
        self.frames, self.checks = [], []

    def wait(self, minutes):
        for _ in range(minutes):
            for collector in self.collectors.values():
                collector.add(runs=1)
            self.frames.append([(thing.instance, *series)
                                for thing in self.things for series in thing.series()])

    def after(self, minutes, *alerts):
        """That many readings later, just these fire. Each is "severity Name: summary", and one
        that only Prometheus has comes with its labels."""
        self.wait(minutes)
        self.checks.append((len(self.frames) - 1, alerts))

    def quiet_for(self, minutes):
        for _ in range(minutes):
            self.after(1)

    def replay(self, step_ms=60_000):
        """For each minute, the alerts that fire in the engine."""
        moments = "".join(json.dumps({"ms": step_ms * (minute + 1), "series": [
            series for instance, *series in frame if instance == INSTANCE]}) + "\n"
            for minute, frame in enumerate(self.frames))
        done = run(PROGRAM.with_name("alert-replay"), f"--alerts.labels=instance={INSTANCE}",
                   *self.flags, input=moments)
        return [[alert for alert in json.loads(line)["alerts"] if alert["state"] == "firing"]
                for line in done.stdout.splitlines()]

    def input_series(self):
        """As promtool takes them."""
        samples = defaultdict(dict)
        for minute, frame in enumerate(self.frames):
            for instance, name, labels, value in frame:
                labels = {"job": "ibwatch", "instance": instance, **labels}
                text = ",".join(f"{label}={json.dumps(value)}" for label, value in labels.items())
                samples[f"{name}{{{text}}}"][minute] = f"{value:.9f}"
        return [{"series": series, "values": " ".join(
            values.get(minute, "stale" if minute - 1 in values else "_")
            for minute in range(len(self.frames)))} for series, values in samples.items()]
