"""Reads the log of deploy/responder."""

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
