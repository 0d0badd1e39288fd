#!/usr/bin/env python3
"""Prints a made-up fat tree for ibsim: sample_fabric.py

deploy/quickstart runs on the small one. The tests and the benchmark make larger ones.
"""

from dataclasses import dataclass, field
from typing import Dict, List, Tuple


@dataclass
class Node:
    name: str
    guid: int
    ports: int
    is_switch: bool
    links: Dict[int, Tuple["Node", int, str]] = field(default_factory=dict, repr=False)
    vendor_id: int = 0
    device_id: int = 0

    @property
    def id(self) -> str:
        """What ibsim's console and SIM_HOST call it."""
        return f"{'S' if self.is_switch else 'H'}-{self.guid:016x}"

    def ids(self) -> str:
        return f"vendid=0x{self.vendor_id:x}\ndevid=0x{self.device_id:x}\n"

    def record(self) -> str:
        kind, key = ("Switch", "switchguid") if self.is_switch else ("Ca", "caguid")
        lines = [f"{key}=0x{self.guid:x}", f'{kind} {self.ports} "{self.id}" # "{self.name}"']
        for port, (peer, peer_port, mode) in sorted(self.links.items()):
            lines.append(f'[{port}] "{peer.id}"[{peer_port}] # "{peer.name}" lid 0 {mode}')
        return "\n".join(lines) + "\n"


class Fabric:
    def __init__(self) -> None:
        self.nodes: Dict[str, Node] = {}

    def add(self, name: str, ports: int = 1, is_switch: bool = False) -> Node:
        # Locally administered, so that it is no real node's.
        guid = 0x0200_5E20_0000_0000 + (len(self.nodes) + 1) * 0x10
        self.nodes[name.split()[0]] = node = Node(name, guid, ports, is_switch)
        return node

    def add_switches(self, kind: str, count: int, ports: int) -> List[Node]:
        first = sum(name.startswith(kind) for name in self.nodes) + 1
        return [self.add(f"{kind}{first + number:02}", ports, True) for number in range(count)]

    def __str__(self) -> str:
        # ibsim gives a node the IDs of the one before it, so all state theirs or none does.
        has_ids = any(node.vendor_id or node.device_id for node in self.nodes.values())
        return "\n".join((node.ids() if has_ids else "") + node.record()
                         for node in self.nodes.values())


def connect(one: Node, port: int, other: Node, other_port: int, mode: str = "4xHDR") -> None:
    one.links[port] = other, other_port, mode
    other.links[other_port] = one, port, mode


def connect_tiers(lower: List[Node], upper: List[Node], first_port: int, uplinks: int) -> None:
    for number, switch in enumerate(lower):
        for uplink in range(uplinks):
            above = upper[(number * uplinks + uplink) % len(upper)]
            connect(switch, first_port + uplink, above, len(above.links) + 1)


def fat_tree(leaves: int, spines: int, ports: int, pods: int = 1, cores: int = 0) -> Fabric:
    """Half of each leaf's ports lead to hosts. With cores, `leaves` and `spines` are a pod's."""
    fabric = Fabric()
    half = ports // 2
    all_spines = []
    hosts = 0
    for _ in range(pods):
        pod_leaves = fabric.add_switches("leaf", leaves, ports)
        pod_spines = fabric.add_switches("spine", spines, ports)
        for leaf in pod_leaves:
            for port in range(1, half + 1):
                hosts += 1
                connect(leaf, port, fabric.add(f"node{hosts:03} mlx5_0"), 1)
        connect_tiers(pod_leaves, pod_spines, half + 1, half)
        all_spines += pod_spines
    if cores:
        connect_tiers(all_spines, fabric.add_switches("core", cores, ports), half + 1, half)
    return fabric


def build_sample() -> Fabric:
    """Four leaves, two spines and 16 hosts, of which node007 has trained to one lane."""
    fabric = fat_tree(leaves=4, spines=2, ports=8)
    connect(fabric.nodes["leaf02"], 3, fabric.nodes["node007"], 1, "1xHDR")
    return fabric


if __name__ == "__main__":
    print(build_sample())
