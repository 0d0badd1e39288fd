"""Follows a guide of docs/guides on simulated fabrics.

In a guide, each `$ ` line of a console block is run, and must print the lines below it. A comment
such as `<!-- test: unplug leaf02 3 -->` calls that method of Site.
"""

import re
import socket
import time

from fabric_view import US
from golden import IS_UPDATING
from machines import HDR, MACHINES, Machine
from phy_view import wait_for_rounds
from plans import cables_of, plan_text
from rig import PATIENCE, PROGRAM, TOOLBOX, Daemon, run, wait_until
from routing import file_engine, lids, read_tables
from sample_fabric import Fabric, connect, fat_tree
from sample_host import ACTIVE, DOWN, with_colons, write
from sample_phy import Hardware
from sample_slurm import Slurm
from servers import reserve_port
from simulator import SimulatedFabric

PIECE = re.compile(r"^```(\w*)\n(.*?)^```$|^<!-- test: ([^\n]*) -->$", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
SYSTEM_PATH = re.compile(r"/(?:etc|var/lib)/ibwatch|/etc/opensm")
# The figures in the tables of `top`, libcurl's own words, times, a journal's size, LIDs, and how
# long `explain` has watched.
VOLATILE = re.compile(r"(?<=X HDR)[ !]+\d.*|Failed to connect.*|\d{4}-\d\d-\d\d [\d:]{8}"
                      r"|(?<=came up after ).*|(?<=, events )\d+|(?<=LID )\d+"
                      r"|(?<= in the ).*(?= that ibwatch watched)|(?<=did not watch ).*")
CHANGES_STATE = re.compile(r"ibwatch (accept|repaired|silence (?!--list))")
FACTORY = "Quantum Mellanox Technologies"
STATES = {"active": ACTIVE, "init": {**ACTIVE, "state": "2: INIT"}, "down": DOWN}
# No guide waits for a hold. Hours of work take a second here, which is no flapping. Nodes
# are silent between the loss of an uplink and the new routes, which only that alert's hold covers.
HASTE = {"IBWATCH_ALERTS_HOLD": "0s,NodeUnresponsive=2m",
         "IBWATCH_ALERTS_DISABLE": "LinkDropped,LinkFlapping",
         "IBWATCH_HOST_INTERVAL": "100ms", "IBWATCH_HOST_TIMEOUT": "30s",
         "IBWATCH_SM_INTERVAL": "200ms", "IBWATCH_FABRIC_INTERVAL": "50ms",
         "IBWATCH_PHY_INTERVAL": "200ms", "IBWATCH_JOBS_INTERVAL": "100ms"}


def essence(output):
    """Alerts of one severity are listed in the order in which they began, which can vary."""
    return sorted(VOLATILE.sub("", output).splitlines())


def await_next_second():
    second = int(time.time())
    wait_until(lambda: int(time.time()) > second, "the next second")


class Site:
    """The host node001, with a made-up sysfs and with adapters that lead into ibsim."""

    def __init__(self, folder, started):
        self.folder, self.started = folder, started
        self.host = Machine(folder / "host")
        self.fabrics, self.agents, self.addresses = {}, {}, {}
        self.block, self.status, self.settings = "", 0, dict(HASTE)
        (folder / "var/lib").mkdir(parents=True)

    def follow(self, guide):
        """Returns the guide with the output that its commands give now."""
        def piece(found):
            language, block, step = found.groups()
            if step:
                name, *arguments = step.split()
                getattr(self, name)(*arguments)
                self.await_readings()
            elif language == "console":
                return f"```console\n{COMMAND.sub(self.answer, block)}```"
            self.block = block
            return found[0]
        return PIECE.sub(piece, guide)

    def answer(self, found):
        """Asks again until the fabric has settled. An update cannot know when that is."""
        command, shown = found.groups()
        deadline = time.monotonic() + (2 if IS_UPDATING else PATIENCE)
        while essence(printed := self.shell(command)) != essence(shown):
            if time.monotonic() > deadline or CHANGES_STATE.search(command):
                assert IS_UPDATING or printed == shown, command
                return f"$ {command}\n{printed}"
            time.sleep(0.05)
        return found[0]

    def shell(self, command):
        command = self.redirected(command)
        done = run("bash", "-c", f"exec 2>&1; (exit {self.status}); {command}", env=self.env(),
                   cwd=self.folder, check=False)
        if "$?" not in command:
            self.status = done.returncode
        printed = done.stdout.replace(str(self.folder), "")
        printed = re.sub(rf"(?<=from ){re.escape(socket.gethostname())}(?=[,:])", US, printed)
        for port, address in self.addresses.items():
            printed = printed.replace(address, f"localhost:{port}").replace(
                address.replace(":", " port "), f"localhost port {port}")
        return printed

    def moved(self, text):
        return SYSTEM_PATH.sub(lambda path: f"{self.folder}{path[0]}", text)

    def redirected(self, text):
        return re.sub(r"localhost:(\d+)", lambda url: self.address(url[1]), self.moved(text))

    def address(self, port):
        """Stands for a port of localhost, and refuses connections until an agent listens."""
        if port not in self.addresses:
            self.addresses[port] = "%s:%d" % self.started(reserve_port()).getsockname()
        return self.addresses[port]

    def env(self):
        return {**self.fabric.env(US), **self.settings,
                "PATH": f"{PROGRAM.parent}:{TOOLBOX.path}",
                "IBWATCH_CONFIG_FILE": self.moved(f"/etc/ibwatch/{self.service}.conf"),
                "IBWATCH_PATH_STATE": self.moved(f"/var/lib/{self.service}"),
                "IBWATCH_PATH_SYSFS": str(self.host.sysfs),
                "IBWATCH_PATH_PROCFS": str(self.host.procfs),
                "IBWATCH_ALERTS_LABELS": f"instance={US}"}

    def await_readings(self):
        """Until each collector that asks the fabric has made a reading from start to end."""
        def runs():
            return [sample.value for agent in self.agents.values()
                    for sample in agent.scrape().find("ibwatch_collector_runs_total")
                    if sample.labels["collector"] in ("sm", "fabric")]
        before = runs()
        wait_until(lambda: all(now >= old + 3 for now, old in zip(runs(), before)), "readings")

    def attach(self, tree, adapter=None, service="ibwatch"):
        """A port GUID ties the made-up adapter to the simulated one."""
        adapter = adapter or self.host.add_rail(HDR)
        write(adapter.port(), {"gids/0": with_colons(tree.nodes[US].guid + 1, 32, 4)})
        write(self.folder, {f"etc/ibwatch/{service}.conf": ""})
        (self.folder / service).mkdir()
        self.fabrics[service] = self.started(SimulatedFabric(self.folder / service, tree))
        self.use(service)

    # The steps that set up a site.

    def new_fabric(self):
        tree = fat_tree(4, 2, 8)
        connect(tree.nodes["leaf02"], 3, tree.nodes["node007"], 1, "1xHDR")
        for node in tree.nodes.values():
            node.name = FACTORY if node.is_switch else node.name
        self.attach(tree)
        self.unplug("leaf04", 4)
        self.count("leaf04", 2, "PortRcvErrors=65535")
        self.start_sm()

    def installed_fabric(self):
        """The plan is of the design, from which the installation differs."""
        tree = fat_tree(4, 2, 8)
        write(self.folder, {"plan.csv": plan_text(cables_of(tree)).encode()})
        connect(tree.nodes["leaf02"], 3, tree.nodes["node007"], 1, "1xHDR")
        connect(tree.nodes["leaf03"], 1, tree.nodes["node010"], 1)
        connect(tree.nodes["leaf03"], 2, tree.nodes["node009"], 1)
        self.attach(tree)
        self.unplug("leaf04", 4)
        self.count("leaf01", 5, "SymbolErrorCounter=212")
        self.start_sm()

    def watched_fabric(self, link_of_node007="4xHDR"):
        """The spares start on a shelf, as ibsim takes a port's speed from its first cable."""
        tree = fat_tree(4, 2, 8)
        connect(tree.nodes["leaf02"], 3, tree.nodes["node007"], 1, link_of_node007)
        tree.nodes["leaf02"].ports = 9
        switch, shelf = tree.add("switch", 8, True), tree.add("shelf", 10, True)
        connect(tree.nodes["leaf02"], 9, shelf, 10)
        for port in range(1, 9):
            connect(switch, port, shelf, port)
        connect(tree.add("adapter"), 1, shelf, 9)
        switch.name, tree.nodes["adapter"].name = FACTORY, "node014 mlx5_0"
        self.attach(tree)
        self.host.add_rail(HDR)
        self.fabric.console('Unlink "shelf"')
        self.start_watching()

    def equipped_fabric(self):
        self.hardware = Hardware(self.folder / "hardware", fat_tree(4, 2, 8))
        self.attach(self.hardware.fabric)
        self.fabric.attach(self.hardware)
        self.start_watching()

    def divided_fabric(self):
        """node014 has a slow adapter and lacks a partition, and leaf01 has no entry for it."""
        tree = fat_tree(4, 2, 8)
        connect(tree.nodes["leaf04"], 2, tree.nodes["node014"], 1, "4xQDR")
        self.attach(tree)
        self.settings["IBWATCH_ALERTS_DISABLE"] += ",NoStandbySM,LinkUnderused"
        write(self.folder, {"etc/opensm/partitions.conf": "Default=0x7fff, ipoib, rate=7 : "
                            "ALL=full ;\nstorage=0x10, ipoib, rate=16 : "
                            f"{tree.nodes[US].guid + 1:#x}=full ;"})
        self.restart_sm()
        tables = read_tables(self.fabric)
        del tables["leaf01"][lids(self.fabric)["node014"]]
        self.stale_routes = file_engine(self.fabric, tables)
        self.restart_sm("stale")

    def start_watching(self):
        self.start_sm()
        # In place of a standby, beside which OpenSM on ibsim sometimes stops activating links.
        self.settings["IBWATCH_ALERTS_DISABLE"] += ",NoStandbySM"
        write(self.folder, {"etc/ibwatch/ibwatch.conf": "collector = { fabric = true; };"})
        self.start()

    def two_hosts(self):
        """ibsim gives a program one port, so only the second cable is simulated."""
        self.host = MACHINES["back_to_back"](self.folder / "pair")
        pair = Fabric()
        connect(pair.add("node001 mlx5_1"), 1, pair.add("node002 mlx5_1"), 1, "4xEDR")
        self.attach(pair, self.host.rails[1])
        self.bond_member("init")

    def two_fabrics(self):
        storage = Fabric()
        switch = storage.add("store01", 8, True)
        for port, name in enumerate(("node001 mlx5_1", "node002 mlx5_1", "oss01 mlx5_0"), 1):
            connect(switch, port, storage.add(name), 1)
        for node in storage.nodes.values():
            node.guid += 0x1000
        for tree, service in (fat_tree(2, 1, 4), "ibwatch"), (storage, "ibwatch-storage"):
            self.attach(tree, service=service)
            self.start_sm()
        self.use("ibwatch")

    # The steps that stand for an operator's work, or for a fault.

    def use(self, service):
        self.service, self.fabric = service, self.fabrics[service]

    def save(self, path):
        """Writes the block above the comment to a file."""
        write(self.folder, {path.lstrip("/"): self.redirected(self.block).encode()})

    def start(self, port="10315"):
        env = {**self.env(), "IBWATCH_WEB_LISTEN_ADDRESS": self.address(port)}
        self.agents[self.service] = agent = self.started(Daemon(self.folder, env=env))
        wait_until(lambda: agent.request("/-/ready").status == 200, "the first readings")

    def stop(self):
        self.agents.pop(self.service).stop()

    def reload(self):
        assert self.agents[self.service].reload()

    def start_sm(self):
        self.fabric.start_sm("node002", "--sweep", "1")

    def restart_sm(self, routes="fresh"):
        self.stop_sm()
        self.fabric.start_sm("node002", "-P", self.moved("/etc/opensm/partitions.conf"),
                             *(self.stale_routes if routes == "stale" else ()))

    def stop_sm(self):
        """ibsim notices a dead client only when it has a request for that client, and would then
        take the mark of a subnet manager from the successor."""
        for manager in self.fabric.managers:
            manager.stop()
        for node in "node002", "node014":
            self.fabric.run(node, "sminfo", "-t", "50", "-D", "0", check=False)

    def start_slurm(self):
        """Slurm's times are whole seconds, and no job may seem older than the first sweep."""
        self.slurm = self.started(Slurm(f"node{number:03}" for number in range(1, 17)))
        self.addresses["6820"] = self.slurm.address.removeprefix("http://")
        await_next_second()

    def run_job(self, job_id, hosts, user, name):
        self.slurm.run(int(job_id), hosts, user=user, name=name)

    def end_jobs(self):
        await_next_second()
        for job in self.slurm.jobs.values():
            job.finish()

    def answer_pings(self):
        """end_pings must precede a sweep, which would crash the server."""
        self.stop_sm()
        self.ping_server = self.started(self.fabric.serve_pings("node014"))

    def end_pings(self):
        self.ping_server.stop()
        self.restart_sm("stale")

    def edit_partitions(self, old, new):
        path = self.folder / "etc/opensm/partitions.conf"
        path.write_text(path.read_text().replace(old, new))

    def unplug(self, node, port=None):
        self.fabric.console(f'Unlink "{node}"' + (f"[{port}]" if port else ""))

    def await_modules(self):
        wait_for_rounds(self.agents[self.service], 1)

    def await_active(self):
        agent = self.agents[self.service]
        agent.scrape_until(lambda metrics: {sample.value for sample in metrics.find(
            "infiniband_fabric_port_state")} == {4}, "every link to be Active")

    def dim(self, node, port):
        self.await_modules()
        self.hardware.port(node, int(port)).module.receive_microwatts[2] = 300
        self.hardware.write(node)

    def pull(self, node, port):
        self.hardware.write(*self.hardware.unplug(node, int(port)))
        self.unplug(node, port)

    def plug(self, node, port, peer, peer_port=1):
        self.fabric.console(f'Link "{node}"[{port}] "{peer}"[{peer_port}]')

    def plug_spare_switch(self, old, *hosts):
        for port, (peer, peer_port, _) in self.fabric.nodes[old].links.items():
            self.plug("switch", port, peer.name if peer.is_switch else hosts[port - 1], peer_port)

    def widen(self, switch, port):
        """Both ends of the link, to 4X. While OpenSM activates links, it can undo that."""
        def is_settled():
            listing = self.fabric.run(US, "iblinkinfo", check=False).stdout
            return "Active" in listing and not re.search("Init|Armed", listing)
        wait_until(is_settled, "every link to be Active")
        peer, peer_port, _ = self.fabric.nodes[switch].links[int(port)]
        for guid, end in (self.fabric.guid(switch), port), (hex(peer.guid + 1), peer_port):
            wait_until(lambda: not self.fabric.run(
                US, "ibportstate", "-G", guid, end, "width", 2, check=False).returncode, "a route")

    def count(self, node, port, counter):
        self.fabric.console(f'PerformanceSet "{node}"[{port}] PortCounters.{counter}')

    def bond_member(self, state):
        is_up = state == "active"
        write(self.host.rails[1].port(), STATES[state])
        write(self.host.interfaces["mlx5_1"], {
            "carrier": int(is_up), "bonding_slave/mii_status": "up" if is_up else "down"})

    def remove_card(self):
        self.host.remove_card(self.host.rails[1])

    def fit_card(self, link_layer):
        """Another GUID in the second slot."""
        self.host.adapters = 1
        card = self.host.rails[1] = self.host.add_next(HDR, link_layer)
        write(card.folder, {"node_guid": "0200:5e10:0000:9900"})
        write(card.port(), DOWN if link_layer == "Ethernet" else ACTIVE)

    def damage_baseline(self):
        write(self.folder / "var/lib/ibwatch", {"fabric.json": "{", "fabric.json.copy": "{"})
