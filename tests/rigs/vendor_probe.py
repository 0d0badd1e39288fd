"""Sends hand-made vendor MADs through libibumad, all at once: vendor_probe.py LID HEX...

It prints a line for each, in their order: the seconds until the reply, and its bytes unless it was
lost. Prober runs this on a simulated node.
"""

import ctypes
import sys
import time
from typing import NamedTuple

SMP, VENDOR, GET, QP1_KEY = 0x01, 0x0A, 0x01, 0x80010000


class Reply(NamedTuple):
    seconds: float
    mad: bytes

    @property
    def status(self):
        return int.from_bytes(self.mad[4:6], "big")

    @property
    def register(self):
        return self.mad[36:]


def query(kind, attribute, modifier=0, data_at=0, data=b""):
    header = bytes([1, kind, 1, GET]) + bytes(12) + attribute.to_bytes(2, "big") + bytes(2)
    return ((header + modifier.to_bytes(4, "big")).ljust(data_at, b"\0") + data).ljust(256, b"\0")


def register(number, index=b""):
    return query(VENDOR, 0x51, number, 36, index)


def general_info():
    return query(VENDOR, 0x17)


def smp_general_info():
    return query(SMP, 0xFF17, 4)


def cable_info(port, page, address, size):
    return query(SMP, 0xFF60, port, 64, bytes([0x50, page, 0, address, 0, 0, 0, size]))


class Prober:
    def __init__(self, simulator, node):
        self.simulator, self.node = simulator, node

    def __call__(self, target, *mads):
        """A lost reply is None."""
        done = self.simulator.run(self.node, sys.executable, __file__, self.simulator.lid(target),
                                  *(mad.hex() for mad in mads))
        return [Reply(float(seconds), bytes.fromhex(mad[0])) if mad else None
                for seconds, *mad in map(str.split, done.stdout.splitlines())]


def exchange(lid, mads):
    ctypes.CDLL("libibumad.so.3", ctypes.RTLD_GLOBAL)
    umad = ctypes.CDLL(None)  # the preloaded functions come first
    port = umad.umad_open_port(None, 0)
    agents = {kind: umad.umad_register(port, kind, 1, 0, None) for kind in {mad[1] for mad in mads}}
    header, started, lines = umad.umad_size(), time.monotonic(), {}
    for number, mad in enumerate(mads):
        mad[12:16] = number.to_bytes(4, "big")
        buffer = ctypes.create_string_buffer(bytes(header) + mad)
        umad.umad_set_addr(buffer, lid, int(mad[1] != SMP), 0, ctypes.c_uint(QP1_KEY))
        assert umad.umad_send(port, agents[mad[1]], buffer, len(mad), 500, 0) == 0
    for _ in mads:
        buffer, length = ctypes.create_string_buffer(header + 256), ctypes.c_int(256)
        assert umad.umad_recv(port, buffer, ctypes.byref(length), 30_000) >= 0
        mad = buffer.raw[header:header + length.value]
        arrived = "" if umad.umad_status(buffer) else mad.hex()
        lines[mad[12:16]] = f"{time.monotonic() - started} {arrived}"
    return [line for _, line in sorted(lines.items())]


if __name__ == "__main__":
    print(*exchange(int(sys.argv[1]), list(map(bytearray.fromhex, sys.argv[2:]))), sep="\n")
