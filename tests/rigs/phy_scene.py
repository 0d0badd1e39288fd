"""The fabric behind tests/golden/phy.json. Its counters stand still.

leaf01 port 1  node001  passive copper          leaf01 ports 5, 6  spine01 1, 2  twin-port OSFP
leaf01 port 2  node002  optical SFF-8636        leaf01 port 7      spine01 3     optical SFF-8636
leaf01 port 3  node003  Ethernet-only, at SDR   leaf01 port 8      spine02 1     optical SFF-8636
leaf01 port 4  is empty. spine02 has old firmware, which gives optical power in whole dBm.
"""

from sample_fabric import Fabric, connect
from sample_phy import Hardware
from sample_phy_counters import GROUPS
from sample_phy_parts import ethernet_copper, optical, twin_port_osfp

HISTOGRAM = 22858119037881, 65755507, 7970, 177, 64, 2, 1, 1, 3
# It reaches into PDDR's second block.
LONG_MESSAGE = "Bad signal integrity " + "." * 200 + " end"


def build_fabric():
    fabric = Fabric()
    (leaf,), spines = fabric.add_switches("leaf", 1, 8), fabric.add_switches("spine", 2, 4)
    for port, mode in (1, "4xHDR"), (2, "4xHDR"), (3, "4xSDR"):
        connect(leaf, port, fabric.add(f"node{port:03} mlx5_0"), 1, mode)
    for port in 1, 2, 3:
        connect(leaf, 4 + port, spines[0], port)
    connect(leaf, 8, spines[1], 1)
    return fabric


def set_counters(port, offset):
    """No two counters of the scene are equal, so a reader that takes a wrong one is caught."""
    names = dict.fromkeys(name for group in (0x12, 0x16, 0x22) for name in GROUPS[group])
    counters = {name: offset + place for place, name in enumerate(names)}
    lanes = [errors + offset for errors in (5550000, 28835305, 14640119, 16746846)]
    counters.update({f"lane_{lane}": errors for lane, errors in enumerate(lanes + [0] * 4)})
    counters.update({f"bin_{number}": count + offset for number, count in enumerate(HISTOGRAM)})
    counters.update(milliseconds=585_192_000 + 6000 * offset, corrected_bits=sum(lanes),
                    bits=sum(HISTOGRAM) * 5440 + offset * 1024, clean_blocks=HISTOGRAM[0] + offset,
                    received_codewords=(1 << 40) + offset, sent_codewords=(1 << 41) + offset)
    port.counters = counters


def build_scene(folder):
    """Returns the Hardware, whose `fabric` is for the simulator."""
    hardware = Hardware(folder, build_fabric(), is_running=False)
    hardware.replace_cable("leaf01", 2, optical("MT0000FT00102", 3))
    hardware.port("node002").module.receive_microwatts = [1544, 1000, 500, 100]
    hardware.replace_cable("leaf01", 3, ethernet_copper("MT0000VS00103"))
    for end in ("leaf01", 3), ("node003", 1):
        hardware.port(*end).is_up, hardware.port(*end).fec = True, 0
    hardware.share_cage("leaf01", 5, 6, twin_port_osfp("MT0000FT00105"))
    hardware.share_cage("spine01", 1, 2, twin_port_osfp("MT0000FT00205"))
    hardware.node("spine02").reports_microwatts = False
    hardware.node("spine02").firmware = 27, 2000, 1886
    hardware.port("spine02", 1).module.receive_microwatts = [1585, 1000, 501, 100]

    troubled = hardware.port("leaf01", 7)
    troubled.status, troubled.message = 15, LONG_MESSAGE
    troubled.down_blame, troubled.local_reason, troubled.remote_reason = 2, 10, 23

    leaf = hardware.node("leaf01")
    leaf.uptime = 16_959_940
    leaf.sensors[1].celsius = -3.25
    leaf.fans[2].rpm, leaf.fans[11].rpm = 0, 24_000
    leaf.supplies[1].has_power = False

    ports = [port for device in hardware.devices.values() for port in device.ports.values()]
    for number, port in enumerate((port for port in ports if port.is_up), 1):
        set_counters(port, 100 * number)
    hardware.write()
    return hardware
