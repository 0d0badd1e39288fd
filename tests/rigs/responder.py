"""Reads the log of deploy/responder, and steers its model of a fabric."""

import contextlib
import ctypes
import enum
import mmap
import time
from types import SimpleNamespace
from typing import NamedTuple, Optional

from rig import ROOT
from sample_phy_parts import Subject

RESPONDER = ROOT / "build/responder.so"
SUBJECT_NAMES = {subject.value: subject.name for subject in Subject}


class Request(NamedTuple):
    time: float
    is_write: bool
    transport: str  # "gmp" or "smp"
    node: Optional[str]  # None if the request reached no node
    subject: str  # a name from Subject, or else four hexadecimal digits
    modifier: int  # for a register, the block
    index: bytes  # the first eight bytes of the register or the data
    status: Optional[int]  # None if the reply was lost
    in_flight_to_node: int  # this one included
    in_flight: int


def parse_line(line, names):
    time, access, transport, guid, subject, modifier, index, status, to_node, overall = line.split()
    return Request(float(time), access == "WRITE", transport, names.get(int(guid, 16)),
                   SUBJECT_NAMES.get(int(subject, 16), subject), int(modifier, 16),
                   bytes.fromhex(index), None if status == "lost" else int(status, 16),
                   int(to_node), int(overall))


def parse_log(text, names):
    """`names` maps GUIDs to nodes. A last line that is still being written is left out."""
    return [parse_line(line, names) for line in text.split("\n")[:-1]]


class Table(enum.IntEnum):
    """What a switch makes of SwitchPortStateTable."""
    NONE = 0
    TRUE = 1
    SWAPPED = 2  # the even ports are in the low nibbles
    FROZEN = 3  # it stays as the program last read it
    REFUSED = 4  # but announced


COUNTS = ("smps", "pma_queries", "table_reads", "drops", "losses", "timeouts", "simulator_queries",
          "smp_hops", "most_smps", "most_smps_to_node")
NEVER = 2 ** 64 - 1


class ModelNode(ctypes.Structure):
    __slots__ = ()
    _fields_ = [("guid", ctypes.c_uint64), ("changed_ns", ctypes.c_uint64),
                ("served", ctypes.c_uint64), ("ports", ctypes.c_uint16),
                ("table", ctypes.c_uint16), ("is_silent", ctypes.c_uint32)]


class Settings(ctypes.Structure):
    __slots__ = ()  # so that a misspelt setting is an error
    _fields_ = [*((name, ctypes.c_uint32) for name in (
        "is_timed", "service_us", "hop_us", "drops_smps", "has_wide_errors", "seed")),
        ("loss", ctypes.c_double), ("recabled_ns", ctypes.c_uint64),
        ("reconfigured_ns", ctypes.c_uint64), ("counts", ctypes.c_uint64 * len(COUNTS)),
        ("node_count", ctypes.c_uint64)]


class Model:
    """The file that responder/model.h describes. `settings` and `nodes` can change at any time."""

    DEFAULTS = {"is_timed": True, "service_us": 100, "hop_us": 20, "drops_smps": True, "seed": 1}

    def __init__(self, path, nodes, table=Table.NONE, silent=(), **settings):
        self.path = path
        start, step = ctypes.sizeof(Settings), ctypes.sizeof(ModelNode)
        path.write_bytes(bytes(start + step * len(nodes)))
        with open(path, "r+b") as file:
            shared = mmap.mmap(file.fileno(), 0)
        self.settings = Settings.from_buffer(shared)
        for name, value in {**self.DEFAULTS, **settings, "node_count": len(nodes)}.items():
            setattr(self.settings, name, value)
        self.nodes = {}
        for place, name in enumerate(sorted(nodes, key=lambda name: nodes[name].guid)):
            self.nodes[name] = node = ModelNode.from_buffer(shared, start + step * place)
            node.guid, node.ports = nodes[name].guid, nodes[name].ports
            node.table = table if nodes[name].is_switch else Table.NONE
            node.is_silent = name in silent

    def counts(self):
        """Of all programs since clear_counts(). `busiest` is the most that one node has served."""
        return SimpleNamespace(**dict(zip(COUNTS, self.settings.counts)),
                               busiest=max(node.served for node in self.nodes.values()))

    def clear_counts(self):
        self.settings.counts[:] = [0] * len(COUNTS)
        for node in self.nodes.values():
            node.served = 0

    @contextlib.contextmanager
    def changing(self, field, nodes=()):
        """Meanwhile the responder asks ibsim for everything that the change may touch."""
        def stamp(moment):
            setattr(self.settings, field, moment)
            for name in nodes:
                self.nodes[name].changed_ns = moment
        stamp(NEVER)
        try:
            yield
        finally:
            stamp(time.monotonic_ns())
