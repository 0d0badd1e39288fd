"""Packs images into the file that responder/node_file.h describes."""

import struct
from itertools import accumulate
from typing import Iterable, List, Tuple

from sample_phy_parts import ANY, Device

MAX_SUBJECTS, MAX_FAULTS, SECTIONS = 48, 64, 256
FAULT = struct.Struct("=4HI")
HEADER = struct.Struct(f"=d2I{MAX_SUBJECTS}H256s{MAX_FAULTS * FAULT.size}s{SECTIONS + 1}I")
RECORD = struct.Struct("=5H")
COUNTER = struct.Struct("=2Bd")


class Image:
    """A register or an EEPROM page, which starts as zeros. Its methods can be chained."""

    def __init__(self, subject: int, index: int = 0, page: int = 0) -> None:
        self.subject, self.index, self.page = subject, index, page
        self.data = bytearray(256)
        self.counters: List[bytes] = []

    def put(self, offset: int, layout: str, *values: int) -> "Image":
        """`layout` is a format of the struct module."""
        struct.pack_into(">" + layout, self.data, offset, *values)
        return self

    def halves(self, offset: int, values: Iterable[float], scale: float = 1) -> "Image":
        """16 bits each, signed or not."""
        numbers = [round(value * scale) & 0xFFFF for value in values]
        return self.put(offset, f"{len(numbers)}H", *numbers)

    def text(self, offset: int, size: int, value: str, padding: bytes = b"\0") -> "Image":
        """Each character is one byte, so that a test can plant any bytes."""
        self.data[offset:offset + size] = value.encode("latin-1")[:size].ljust(size, padding)
        return self

    def counter(self, offset: int, size: int, value: int, per_second: float) -> "Image":
        self.data[offset:offset + size] = (value % (1 << 8 * size)).to_bytes(size, "big")
        if per_second:
            self.counters.append(COUNTER.pack(offset, size, per_second))
        return self

    def copy(self, page: int) -> "Image":
        other = Image(self.subject, self.index, page)
        other.data[:] = self.data
        return other

    def record(self) -> bytes:
        data = self.data.rstrip(b"\0")
        return b"".join([RECORD.pack(self.subject, self.index, self.page, len(data),
                                     len(self.counters)), data, *self.counters])


def pack_file(device: Device, subjects: Tuple[int, ...], images: Iterable[Image]) -> bytes:
    """The node refuses all but `subjects`, whatever images it has."""
    if len(device.faults) > MAX_FAULTS:
        raise ValueError(f"a node can have at most {MAX_FAULTS} faults")
    sections = [b""] * SECTIONS
    for image in sorted(images, key=lambda image: image.page == ANY):
        sections[image.index % SECTIONS] += image.record()
    port_numbers = bytearray(256)
    for number, port in device.ports.items():
        port_numbers[port.local_number] = number
    faults = b"".join(FAULT.pack(fault.subject, fault.index, fault.page, fault.kind, fault.value)
                      for fault in device.faults)
    starts = accumulate(map(len, sections), initial=HEADER.size)
    return HEADER.pack(device.moment, not device.takes_port_numbers, len(device.faults),
                       *subjects, *[0] * (MAX_SUBJECTS - len(subjects)), bytes(port_numbers),
                       faults, *starts) + b"".join(sections)
