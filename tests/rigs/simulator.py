"""ibsim with OpenSM, and infiniband-diags as the source of expected values."""

import contextlib
import re
import subprocess
import uuid

from responder import RESPONDER, Model, parse_log
from rig import TOOLBOX, Process, run, tool, wait_until
from toolbox import opensm_settings

# What perfquery calls our counters.
ERRORS = {
    "SymbolErrorCounter": "symbol_errors", "LinkErrorRecoveryCounter": "link_error_recoveries",
    "LinkDownedCounter": "link_downed", "PortRcvErrors": "receive_errors",
    "PortRcvRemotePhysicalErrors": "receive_remote_physical_errors",
    "PortRcvSwitchRelayErrors": "receive_switch_relay_errors",
    "PortXmitDiscards": "transmit_discards",
    "PortXmitConstraintErrors": "transmit_constraint_errors",
    "PortRcvConstraintErrors": "receive_constraint_errors",
    "LocalLinkIntegrityErrors": "local_link_integrity_errors",
    "ExcessiveBufferOverrunErrors": "excessive_buffer_overrun_errors",
    "VL15Dropped": "vl15_dropped", "PortXmitWait": "transmit_wait_ticks",
}
TRAFFIC = {
    "PortRcvData": "receive_bytes", "PortXmitData": "transmit_bytes",
    "PortRcvPkts": "receive_packets", "PortXmitPkts": "transmit_packets",
    "PortUnicastRcvPkts": "unicast_receive_packets",
    "PortUnicastXmitPkts": "unicast_transmit_packets",
    "PortMulticastXmitPkts": "multicast_transmit_packets",
}


def fields(output):
    """The "Name:.....value" lines of perfquery and smpquery."""
    return dict(re.findall(r"^(\w+):\.*(.*)$", output, re.M))


def parse_topology(text):
    """The nodes and the link ends in ibnetdiscover's format, each with all that is said of it."""
    nodes, ends = {}, {}
    for line in text.splitlines():
        if found := re.match(r'(Switch|Ca|Rt)\s+(\d+) "(\S+)"\s+# "(.*)"(.*)', line):
            node = found[3]
            nodes[node] = found[1], int(found[2]), found[4].strip(), found[5].split()
        elif found := re.match(r'\[(\d+)\](.*?)#(.*)"(.*)"(.*)', line):
            ends[node, int(found[1])] = [part.split() for part in found.groups()[1:]]
    return nodes, ends


class Manager(Process):
    def stop(self):
        """If OpenSM exits by itself with a request in flight, ibsim's library hangs."""
        self.process.kill()
        self.process.wait()


class Simulator(Process):
    def __init__(self, folder, topology, *limits):
        self.folder = folder
        self.socket = {"IBSIM_SOCKNAME": f"ibwatch-{uuid.uuid4().hex[:12]}"}
        self.commands = 0
        self.managers = []
        super().__init__(folder, tool("ibsim"), "-s", *limits, topology, env=self.socket,
                         stdin=subprocess.PIPE)
        self.wait_for_log("sim> ")

    def id_of(self, node):
        return node

    def bare_env(self, node):
        """What attaches a program to a node, as ibsim-run does."""
        return {**self.socket, "SIM_HOST": self.id_of(node),
                "LD_PRELOAD": TOOLBOX.simulator_library()}

    def env(self, node):
        return self.bare_env(node)

    def console(self, *commands):
        """Returns once ibsim has carried them out."""
        self.commands += len(commands)
        self.process.stdin.write("".join(f"{command}\n" for command in commands).encode())
        self.process.stdin.flush()
        self.wait_for_log("sim> ", self.commands + 1)

    def run(self, node, program, *arguments, **options):
        return run(tool(str(program)), *arguments, env=self.env(node), cwd=self.folder, **options)

    def start_sm(self, node, *flags, wait_for="SUBNET UP", settings=""):
        home = self.folder / f"opensm-{len(self.managers)}"
        home.mkdir()
        (home / "conf").write_text(opensm_settings(home) + settings)
        manager = Manager(self.folder, tool("opensm"), "-F", home / "conf", "-f", home / "log",
                          *flags, env={**self.bare_env(node),
                                       "OSM_CACHE_DIR": str(home), "OSM_TMP_DIR": str(home)})
        self.managers.append(manager)
        log = home / "log"
        wait_until(lambda: log.exists() and wait_for in log.read_text(), wait_for, 300)
        return manager

    def serve_pings(self, node):
        """ibsim has no kernel to reply, and hands pings only to a client that claims to be a subnet
        manager. That client crashes at a query for SMInfo, and at a ping that comes too early."""
        server = Process(self.folder, "stdbuf", "-oL", tool("ibping"), "-S", "-d",
                         env={**self.bare_env(node), "SIM_SET_ISSM": "1"})
        server.wait_for_log("starting to serve")
        return server

    def __exit__(self, *exception):
        for manager in self.managers:
            manager.stop()
        self.stop()
        self.process.stdin.close()


class SimulatedFabric(Simulator):
    """A sample_fabric.Fabric, whose nodes can be called by their names."""

    def __init__(self, folder, fabric):
        self.nodes = fabric.nodes
        self.responder = {}
        self.models = []
        self.new_cables = []
        topology = folder / "fabric.topo"
        topology.write_text(str(fabric))
        ports = sum(node.ports + 1 for node in self.nodes.values())
        switches = sum(node.is_switch for node in self.nodes.values())
        super().__init__(folder, topology, "-N", len(self.nodes) + 1, "-S", switches + 1,
                         "-P", ports + 1)

    def id_of(self, node):
        return self.nodes[node].id

    def env(self, node):
        return {**self.bare_env(node), **self.responder}

    def preload_responder(self, **variables):
        assert RESPONDER.exists(), f"{RESPONDER} has not been built"
        self.responder.update(variables, LD_PRELOAD=f"{RESPONDER} {TOOLBOX.simulator_library()}")

    def model(self, **settings):
        """Programs that start from now on, apart from OpenSM, meet this responder.Model."""
        model = Model(self.folder / f"model-{len(self.models)}", self.nodes, **settings)
        self.models.append(model)
        self.preload_responder(RESPONDER_MODEL=str(model.path))
        return model

    @contextlib.contextmanager
    def changing(self, field, nodes=()):
        with contextlib.ExitStack() as stack:
            for model in self.models:
                stack.enter_context(model.changing(field, nodes))
            yield

    def start_sm(self, *arguments, **options):
        with self.changing("reconfigured_ns"):
            return super().start_sm(*arguments, **options)

    def attach(self, hardware, log=True):
        """Programs that start from now on get answers to vendor MADs from a sample_phy.Hardware."""
        assert "vendid=" in (self.folder / "fabric.topo").read_text(), \
            "the Hardware gives the nodes their vendor, so it must be made before the simulator"
        self.preload_responder(RESPONDER_FOLDER=str(hardware.folder))
        self.responder.pop("RESPONDER_LOG", None)
        if log:
            self.responder["RESPONDER_LOG"] = str(self.folder / "vendor-requests")
            (self.folder / "vendor-requests").touch()

    def vendor_requests(self):
        """All that the responder has logged, as responder.Request."""
        names = {node.guid: name for name, node in self.nodes.items()}
        return parse_log((self.folder / "vendor-requests").read_text(), names)

    def recabled_by(self, command):
        """The nodes whose links a command may change: those it names, and any former peer."""
        if not re.match(r"(unlink|relink|link|clear)\b", command, re.I):
            return set()
        ends = re.findall(r'"(\w+)"(?:\[(\d+)\])?', command)
        names = {name for name, _ in ends}
        if len(ends) == 2:
            self.new_cables.append(names)
        peers = {peer.name.split()[0] for name, port in ends
                 for number, (peer, _, _) in self.nodes[name].links.items()
                 if port in ("", str(number))}
        return names.union(peers, *(cable for cable in self.new_cables if cable & names))

    def console(self, *commands):
        recabled = set().union(*map(self.recabled_by, commands))
        with self.changing("recabled_ns", recabled):
            super().console(*(re.sub(r'"(\w+)"', lambda name: f'"{self.id_of(name[1])}"', command)
                              for command in commands))

    def guid(self, node):
        return f"0x{self.nodes[node].guid:016x}"

    def lid(self, node):
        topology = self.run(node, "ibnetdiscover").stdout
        _, record = topology.split(f' "{self.nodes[node].id}"\t', 1)
        return int(re.search(r"lid (\d+)", record)[1])
