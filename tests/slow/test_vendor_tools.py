"""NVIDIA's unmodified tools must read from phy_scene what tests/golden/phy.json holds.

With UPDATE_GOLDEN=1, what they read is written to that file. The other tests cover what those tools
cannot judge of the responder.
"""

import json
import os

import pytest

import sample_phy_parts as parts
from phy_scene import build_fabric, build_scene
from rig import ROOT
from sample_phy import Hardware
from vendor_probe import Prober, cable_info, general_info, register, smp_general_info
from vendor_tools import MSTFLINT, Tools, read_node

GOLDEN = ROOT / "tests/golden/phy.json"
# Each call of a tool takes a second, so the ports that show nothing new are left out.
PORTS = {"leaf01": range(1, 9), "spine02": [1], "node002": [1]}


@pytest.mark.skipif(not MSTFLINT.exists(), reason="mstflint is unpacked only on Debian")
def test_the_vendors_tools_read_the_golden_values(folder, simulate):
    hardware = build_scene(folder / "hardware")
    simulator = simulate(hardware.fabric)
    simulator.attach(hardware)
    values = {node: read_node(Tools(simulator, "node001", node), ports, node == "leaf01")
              for node, ports in PORTS.items()}
    if os.environ.get("UPDATE_GOLDEN"):
        GOLDEN.write_text(json.dumps(values, indent=1, sort_keys=True) + "\n")
    assert values == json.loads(GOLDEN.read_text())
    # The log must see a write where there is one: mstflint takes a semaphore before each query.
    assert any(request.is_write for request in simulator.vendor_requests())


@pytest.fixture
def hardware(folder):
    fabric = build_fabric()
    fabric.nodes["node003"].device_id = parts.CONNECTX_3
    fabric.nodes["spine02"].vendor_id = 0x1175
    return Hardware(folder / "hardware", fabric)


@pytest.fixture
def probe(simulate, hardware):
    simulator = simulate(hardware.fabric)
    simulator.attach(hardware)
    return Prober(simulator, "node001")


def port_query(name, port, last_byte=0, group=0, pnat=1):
    return register(parts.Subject[name], bytes([0, port, pnat << 6, group, 0, 0, 0, last_byte]))


def test_each_fault_strikes_only_its_own_port(hardware, probe):
    faults = (parts.BUSY, parts.NO_REGISTER, parts.DROPPED, parts.short(60), parts.answers_for(1),
              parts.all_ones(), parts.random_bytes(keep_index=True))
    queries = [port_query("PDDR", port, 3) for port in range(1, 9)]
    healthy = probe("leaf01", *queries)
    for port, fault in enumerate(faults, 2):
        hardware.node("leaf01").faults.append(fault.at("PDDR", port))
    hardware.write("leaf01")
    first, busy, unknown, dropped, cut, other, ones, garbled = probe("leaf01", *queries)
    assert first.register == other.register == healthy[0].register
    assert (busy.status, unknown.status, dropped, len(cut.mad)) == (0x01, 0x14, None, 60)
    assert set(ones.register) == {0xFF}
    assert garbled.register[:8] == healthy[7].register[:8]
    assert garbled.register != healthy[7].register


def test_a_late_reply_holds_up_no_other(hardware, probe):
    hardware.node("leaf01").faults = [parts.late(1).at("PDDR", 1)]
    hardware.write("leaf01")
    late, prompt = probe("leaf01", port_query("PDDR", 1), port_query("PDDR", 2))
    assert prompt.seconds < late.seconds and late.seconds > 0.99
    assert [(request.node, request.subject, request.in_flight_to_node, request.in_flight)
            for request in probe.simulator.vendor_requests()] == [
        ("leaf01", "PDDR", 1, 1), ("leaf01", "PDDR", 2, 2)]


def test_a_node_can_insist_on_local_port_numbers(hardware, probe):
    (before,) = probe("leaf01", port_query("PDDR", 7, 3))
    hardware.node("leaf01").takes_port_numbers = False
    hardware.write("leaf01")
    refused, local = probe("leaf01", port_query("PDDR", 7, 3), port_query("PDDR", 8, 3, pnat=0))
    assert refused.status == 0x1C and local.register[8:] == before.register[8:]


def test_an_old_adapter_has_only_cable_info(hardware, probe):
    info, mask, cable, no_page, refused = probe(
        "node003", general_info(), smp_general_info(), cable_info(1, 0, 196, 16),
        cable_info(1, 3, 128, 16), port_query("PDDR", 1))
    assert info.mad[160:164] == bytes(4) and mask.mad[64:68] == bytes([0, 0, 0, 0x40])
    assert cable.mad[80:96].decode().strip() == hardware.port("leaf01", 3).module.serial
    assert (no_page.status, refused.status) == (0x0500, 0x0C)


def test_counters_rise_at_their_ratio_and_never_fall(hardware, probe):
    def bits_and_errors():
        (reply,) = probe("leaf01", port_query("PPCNT", 7, group=0x16))
        return [int.from_bytes(reply.register[at:at + 8], "big") for at in (0x10, 0x20)]

    last = bits_and_errors()
    for ratio in 1e-4, 1e-6:
        hardware.port("leaf01", 7).raw_ratio = ratio
        hardware.write("leaf01")
        first, second = bits_and_errors(), bits_and_errors()
        assert first[0] > last[0] and first[1] > last[1]
        assert (second[1] - first[1]) / (second[0] - first[0]) == pytest.approx(ratio, rel=0.01)
        last = second


def test_a_get_that_changes_the_node_is_logged_as_a_write(probe):
    probe("leaf01", port_query("PPCNT", 1, group=0x16),
          register(parts.Subject.PPCNT, bytes([0, 1, 0x40, 0x16, 0x80])),
          register(parts.Subject.MTMP, bytes(8) + b"\x40"), register(parts.Subject.MCIA, b"\x80"))
    writes = [request.is_write for request in probe.simulator.vendor_requests()]
    assert writes == [False, True, True, True]


def test_a_node_keeps_the_vendor_that_it_was_given(probe):
    for node, vendor in ("spine02", "0x001175"), ("node002", "0x0002c9"):
        assert vendor in probe.simulator.run("node001", "smpquery", "nodeinfo",
                                             probe.simulator.lid(node)).stdout
