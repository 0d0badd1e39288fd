"""Gives each node and cable of a made-up fabric healthy hardware, for deploy/responder to serve.

Change what node() or port() returns, then call write(). Nothing here changes ibsim's links.
"""

import copy
import time
from pathlib import Path
from typing import Dict, Tuple

from sample_fabric import Fabric, Node
from sample_phy_counters import advance, rates_of
from sample_phy_file import pack_file
from sample_phy_parts import (CONNECTX_3, CONNECTX_6, QUANTUM, Device, Fan, Module, Port, Sensor,
                              Supply, copper, optical)
from sample_phy_registers import images_of, subjects_of

MELLANOX = 0x0002C9
COUNTED_SECONDS = 3600  # how long the counters have already run


def make_switch(node: Node, number: int) -> Device:
    return Device(
        node.guid, True, node.device_id or QUANTUM, (27, 2012, 1010), "MT_0000000063",
        "MQM8790-HS2F", f"MT0000X{number:05}", "Jaguar Unmng IB 200",
        # A reader that confuses the two kinds of port number gets a neighbour's values.
        ports={port: Port(port + 1, port - 1, port) for port in range(1, node.ports + 1)},
        sensors={0: Sensor("asic", 48 + number % 9, 61), 1: Sensor("ambient", 27, 31, 60, 55)},
        fans={fan: Fan((5900 if fan % 2 else 5200) + 13 * fan) for fan in range(1, 13)},
        supplies=[Supply(f"MT0000{side}{number:05}", watts)
                  for side, watts in (("L", 164), ("R", 147))])


def make_adapter(node: Node, number: int) -> Device:
    return Device(
        node.guid, False, node.device_id or CONNECTX_6, (20, 39, 1002), "MT_0000000223",
        "MCX653105A-HDAT", f"MT0000H{number:05}", "ConnectX-6 VPI adapter card",
        ports={port: Port(port, port - 1, port) for port in range(1, node.ports + 1)},
        sensors={0: Sensor("asic", 52 + number % 9, 66)},
        has_registers=node.device_id != CONNECTX_3)


class Hardware:
    """Make it before ibsim starts: a node without a vendor in `fabric` becomes Mellanox's.

    The nodes of other vendors answer too, so only the reader's own restraint spares them.
    With `is_running` false, counters and uptimes stand still.
    """

    def __init__(self, folder: Path, fabric: Fabric, is_running: bool = True) -> None:
        self.folder, self.fabric, self.is_running = folder, fabric, is_running
        self.devices: Dict[str, Device] = {}
        self.written_uptimes: Dict[str, float] = {}
        for number, (name, node) in enumerate(fabric.nodes.items(), 1):
            self.devices[name] = (make_switch if node.is_switch else make_adapter)(node, number)
            node.vendor_id = node.vendor_id or MELLANOX
            node.device_id = self.devices[name].device_id
        self.lay_cables()
        folder.mkdir(parents=True, exist_ok=True)
        self.write()

    def lay_cables(self) -> None:
        serials: Dict[Tuple[int, int], int] = {}
        for name, node in self.fabric.nodes.items():
            for number, port in self.devices[name].ports.items():
                if number not in node.links:
                    port.unplug()
                    port.down_blame = port.local_reason = 0
                    continue
                peer, peer_port, mode = node.links[number]
                cable = serials.setdefault(min((node.guid, number), (peer.guid, peer_port)),
                                           len(serials) + 1)
                port.plug(optical(f"MT0000FT{cable:05}", cable + number)
                          if node.is_switch and peer.is_switch else copper(f"MT0000VS{cable:05}"))
                width, port.speed = mode.split("x")
                port.width = int(width)
                port.counters = {counter: int(rate * COUNTED_SECONDS)
                                 for counter, rate in rates_of(port).items()}

    def node(self, name: str) -> Device:
        return self.devices[name]

    def port(self, name: str, number: int = 1) -> Port:
        return self.devices[name].ports[number]

    def peer(self, name: str, number: int = 1) -> Tuple[str, int]:
        peer, peer_port, _ = self.fabric.nodes[name].links[number]
        return peer.name.split()[0], peer_port

    def replace_cable(self, name: str, number: int, module: Module) -> Tuple[str, str]:
        """Each end gets a copy. This and unplug() return the nodes to write."""
        peer = self.peer(name, number)
        for end in (name, number), peer:
            self.port(*end).plug(copy.deepcopy(module))
        return name, peer[0]

    def unplug(self, name: str, number: int) -> Tuple[str, str]:
        peer = self.peer(name, number)
        for end in (name, number), peer:
            self.port(*end).unplug()
        return name, peer[0]

    def share_cage(self, name: str, first: int, second: int, module: Module) -> None:
        """Gives two ports four lanes each of one module, in the cage of the first."""
        for place, number in enumerate((first, second)):
            port, owner = self.port(name, number), self.port(name, first)
            port.plug(module)
            port.module_number, port.cage = owner.module_number, owner.cage
            port.lanes, port.port_in_cage = tuple(range(4 * place, 4 * place + 4)), place + 1

    def advance_clock(self, name: str) -> None:
        device, now = self.devices[name], time.time()
        seconds = max(now - device.moment, 0)
        # An uptime that was set since the last write counts from now.
        if device.uptime == self.written_uptimes.get(name):
            device.uptime += seconds
        device.moment, self.written_uptimes[name] = now, device.uptime
        for port in device.ports.values():
            advance(port, seconds)

    def write(self, *names: str) -> None:
        """Replaces each node's file in one step. Without names, it writes all."""
        for name in names or self.devices:
            device = self.devices[name]
            if self.is_running:
                self.advance_clock(name)
            draft = self.folder / "draft"
            draft.write_bytes(pack_file(device, subjects_of(device),
                                        images_of(device, uptime_rate=self.is_running)))
            draft.replace(self.folder / f"{device.guid:016x}")
