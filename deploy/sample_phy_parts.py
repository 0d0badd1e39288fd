"""Describes made-up switches, adapters and cables, in natural units."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Dict, List, NamedTuple, Optional, Tuple

ANY = 0xFFFF
SPEEDS = "SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR"
UP_TO_EDR = "SDR", "DDR", "QDR", "FDR", "EDR"
UP_TO_HDR = (*UP_TO_EDR, "HDR")
QUANTUM, QUANTUM_2, CONNECTX_3, CONNECTX_6 = 0xD2F0, 0xD2F2, 0x1003, 0x101B


class Subject(IntEnum):
    """The vendor attributes, and the registers."""
    CLASS_PORT_INFO = 0x0001
    GENERAL_INFO = 0x0017
    CONFIGURATION = 0x0050
    REGISTER_ACCESS = 0x0051
    SMP_GENERAL_INFO = 0xFF17
    ADAPTIVE_ROUTING_INFO = 0xFF20
    SMP_CONFIGURATION = 0xFF50
    CABLE_INFO = 0xFF60
    PMLP = 0x5002
    PTYS = 0x5004
    PAOS = 0x5006
    PPCNT = 0x5008
    PLIB = 0x500A
    PMAOS = 0x5012
    PPLM = 0x5023
    SLRG = 0x5028
    SLTP = 0x5027
    PDDR = 0x5031
    PPTT = 0x5036
    PPRT = 0x5037
    PPHCR = 0x503E
    PLLP = 0x504A
    PCAM = 0x507F
    MFCR = 0x9001
    MFSM = 0x9003
    MFSL = 0x9004
    FORE = 0x9007
    MTCAP = 0x9009
    MTMP = 0x900A
    MSPS = 0x900D
    MCIA = 0x9014
    MGIR = 0x9020
    MSGI = 0x9021
    MCAM = 0x907F
    MGPIR = 0x9100


class FaultKind(IntEnum):
    """Each comment says what the fault's value is."""
    REFUSE = 0  # the MAD's status
    DROP = 1
    SHORTEN = 2  # the bytes of the MAD that arrive
    DELAY = 3  # milliseconds
    MISDIRECT = 4  # the port, sensor, fan or module whose index and data come instead
    ALL_ONES = 5  # the leading bytes that are spared
    GARBLE = 6  # the leading bytes that are spared


@dataclass(frozen=True)
class Fault:
    """Strikes all of a node's vendor requests, unless at() narrows it. Kinds can be combined."""
    kind: FaultKind
    value: int = 0
    subject: int = ANY
    index: int = ANY
    page: int = ANY

    def at(self, subject: str = "", index: int = ANY, page: int = ANY) -> "Fault":
        """A port's index is its InfiniBand number, however it is asked for."""
        return Fault(self.kind, self.value, Subject[subject] if subject else ANY, index, page)


BUSY = Fault(FaultKind.REFUSE, 0x01)
NO_ATTRIBUTE = Fault(FaultKind.REFUSE, 0x0C)
NO_REGISTER = Fault(FaultKind.REFUSE, 0x14)
BAD_INDEX = Fault(FaultKind.REFUSE, 0x1C)
DROPPED = Fault(FaultKind.DROP)


def short(size: int = 48) -> Fault:
    return Fault(FaultKind.SHORTEN, size)


def late(seconds: float) -> Fault:
    return Fault(FaultKind.DELAY, round(seconds * 1000))


def answers_for(index: int) -> Fault:
    return Fault(FaultKind.MISDIRECT, index)


def all_ones(keep_index: bool = False) -> Fault:
    return Fault(FaultKind.ALL_ONES, 8 if keep_index else 0)


def random_bytes(keep_index: bool = False) -> Fault:
    return Fault(FaultKind.GARBLE, 8 if keep_index else 0)


class Limits(NamedTuple):
    """In the order of an EEPROM."""
    high_alarm: float
    low_alarm: float
    high_warning: float
    low_warning: float


@dataclass
class Module:
    """One end of a cable, or a transceiver. One without lanes of light has no monitors at all."""
    part: str
    serial: str
    meters: float
    kind: str  # "copper", "active" or "transceiver"
    technology: int  # as in SFF-8636's byte 147
    form: str = "QSFP28"  # or "OSFP", which speaks CMIS
    vendor: str = "Mellanox"
    revision: str = "A2"
    speeds: Tuple[str, ...] = UP_TO_HDR
    ethernet_code: int = 0
    nanometers: int = 0
    celsius: float = 0
    volts: float = 0
    receive_microwatts: List[float] = field(default_factory=list)
    transmit_microwatts: List[float] = field(default_factory=list)
    bias_milliamps: List[float] = field(default_factory=list)
    bias_multiplier: int = 1  # 2 and 4 exist only in CMIS
    celsius_limits: Limits = Limits(80, -10, 70, 0)
    volts_limits: Limits = Limits(3.63, 2.97, 3.465, 3.135)
    receive_limits: Limits = Limits(3981, 91, 2512, 182)
    transmit_limits: Limits = Limits(3162, 141, 2512, 282)
    bias_limits: Limits = Limits(15, 2, 14, 3)

    @property
    def is_cmis(self) -> bool:
        return self.form == "OSFP"

    @property
    def has_monitors(self) -> bool:
        return bool(self.receive_microwatts)


def copper(serial: str) -> Module:
    return Module("MCP1650-H002E26", serial, 2, "copper", 0xA0, ethernet_code=0x40)


def ethernet_copper(serial: str) -> Module:
    return Module("MCP1600-C003", serial, 3, "copper", 0xA0, speeds=(), ethernet_code=0x0B)


def optical(serial: str, variant: int = 0) -> Module:
    """An active optical cable. Variants differ a little in their readings, as real ones do."""
    def lanes(least: float, step: float) -> List[float]:
        return [least + step * ((variant * 7 + lane * 5) % 13) for lane in range(4)]

    return Module("MFS1S00-H030E", serial, 30, "active", 0x00, ethernet_code=0x33, nanometers=850,
                  celsius=44 + variant % 11, volts=3.25 + variant % 7 / 100,
                  receive_microwatts=lanes(1050, 25), transmit_microwatts=lanes(1300, 15),
                  bias_milliamps=lanes(7.2, 0.05))


def twin_port_osfp(serial: str) -> Module:
    return Module("MMS4X00-NS", serial, 2.5, "transceiver", 0x60, form="OSFP", vendor="NVIDIA",
                  speeds=("EDR", "HDR", "NDR"), ethernet_code=0x1C, nanometers=1310, celsius=58,
                  volts=3.2289, receive_microwatts=[2295 - 60 * lane for lane in range(8)],
                  transmit_microwatts=[1667 - 40 * lane for lane in range(8)],
                  bias_milliamps=[260 + 2 * lane for lane in range(8)], bias_multiplier=4,
                  celsius_limits=Limits(80, -10, 75, -5),
                  receive_limits=Limits(5011, 102, 4000, 200),
                  transmit_limits=Limits(5011, 204, 4000, 300),
                  bias_limits=Limits(480, 40, 440, 48))


@dataclass
class Port:
    local_number: int
    module_number: int
    cage: int
    module: Optional[Module] = None
    lanes: Tuple[int, ...] = (0, 1, 2, 3)  # of the module
    port_in_cage: int = 0
    split: int = 0
    is_up: bool = True
    speed: str = "HDR"
    width: int = 4
    fec: int = 7  # PDDR's code, here for RS(544,514)
    status: int = 0
    message: str = "No issue was observed"
    down_blame: int = 0  # 1 for this end, 2 for the peer
    local_reason: int = 0
    remote_reason: int = 0
    raw_ratio: float = 1e-9  # errors for each bit, from the next write on
    effective_ratio: float = 0
    symbol_ratio: float = 0
    resend_ratio: float = 0  # for each codeword
    bins: int = 16
    worst_bin: int = 4  # the last one that rises
    # Their values at the node's last write. sample_phy_counters.py has the names.
    counters: Dict[str, int] = field(default_factory=dict)
    rates: Dict[str, float] = field(default_factory=dict)

    def unplug(self) -> None:
        self.module, self.is_up = None, False
        self.status, self.message = 1024, "Cable is unplugged"
        self.down_blame, self.local_reason = 1, 23

    def plug(self, module: Module) -> None:
        """The link stays down if the cable allows no InfiniBand speed."""
        self.module, self.is_up = module, bool(module.speeds)
        self.status, self.message = ((0, "No issue was observed") if self.is_up else
                                     (16, "Cable compliance code mismatch"))


@dataclass
class Sensor:
    name: str
    celsius: float
    peak: float
    limit: float = 105
    release: float = 95


@dataclass
class Fan:
    """FORE reports one that runs outside its range."""
    rpm: int
    lowest: int = 3000
    highest: int = 23000


@dataclass
class Supply:
    serial: str
    watts: int
    part: str = "MTEF-PSF-AC-C"
    is_present: bool = True
    has_power: bool = True
    fan_state: int = 2  # 2 is good and 3 unknown


@dataclass
class Device:
    guid: int
    is_switch: bool
    device_id: int
    firmware: Tuple[int, int, int]
    psid: str
    part: str
    serial: str
    product: str
    revision: str = "AC"
    uptime: float = 1_234_567  # in seconds, at `moment`
    moment: float = 0  # of the last write
    ports: Dict[int, Port] = field(default_factory=dict)
    sensors: Dict[int, Sensor] = field(default_factory=dict)
    fans: Dict[int, Fan] = field(default_factory=dict)  # by tachometer, from 1
    supplies: List[Supply] = field(default_factory=list)
    faults: List[Fault] = field(default_factory=list)
    has_registers: bool = True  # capability bit 20
    has_general_info: bool = True  # in class 0x0A; the SMP is always answered
    has_cable_info: bool = True
    routes_adaptively: bool = False
    takes_port_numbers: bool = True  # otherwise only local port numbers work
    reports_microwatts: bool = True  # otherwise whole dBm, whatever is asked for
