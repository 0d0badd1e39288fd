"""Packs a node's registers from the published offsets, sharing nothing with ibwatch's decoders."""

from typing import Iterable, Iterator, Tuple

from sample_phy_counters import counter_images
from sample_phy_file import Image
from sample_phy_modules import eeprom_pages, module_images, speed_mask
from sample_phy_parts import (ANY, CONNECTX_3, CONNECTX_6, QUANTUM, QUANTUM_2, SPEEDS, UP_TO_HDR,
                              Device, Port, Subject)

REGISTERS = tuple(subject for subject in Subject if 0x5000 <= subject < 0xA000)
SWITCH_REGISTERS = (Subject.PLIB, Subject.PLLP, Subject.MFCR, Subject.MFSM, Subject.MFSL,
                    Subject.FORE, Subject.MSPS, Subject.MGPIR)
# mstlink asks for these, and is content with zeros.
BLANK_REGISTERS = Subject.PAOS, Subject.PPLM, Subject.SLRG, Subject.PPTT, Subject.PPRT
# The chip's id in configuration space, and the address of its mailbox's pointer.
CHIPS = {QUANTUM: (0x24D, 0x100000), QUANTUM_2: (0x257, 0x100000), CONNECTX_3: (0x1F5, 0),
         CONNECTX_6: (0x20F, 0)}
PORT_FEATURES, MICROWATTS_FEATURE = (0, 43, 51, 54), 66
FIRST_MODULE_SENSOR = 64


def subjects_of(device: Device) -> Tuple[int, ...]:
    subjects = [Subject.CLASS_PORT_INFO, Subject.CONFIGURATION, Subject.SMP_CONFIGURATION,
                Subject.SMP_GENERAL_INFO]
    if device.has_general_info:
        subjects.append(Subject.GENERAL_INFO)
    if device.is_switch:
        subjects.append(Subject.ADAPTIVE_ROUTING_INFO)
    if device.has_cable_info:
        subjects.append(Subject.CABLE_INFO)
    if device.has_registers:
        subjects.append(Subject.REGISTER_ACCESS)
        subjects += [each for each in REGISTERS if device.is_switch or each not in SWITCH_REGISTERS]
    return tuple(subjects)


def mask(bits: Iterable[int]) -> int:
    return sum(1 << bit for bit in bits)


def capabilities(device: Device, subject: int, first: int, features: Iterable[int]) -> Image:
    present = mask(each - first for each in subjects_of(device) if 0 <= each - first < 128)
    return Image(subject).counter(0x08, 16, present, 0).counter(0x28, 16, mask(features), 0)


def identity_images(device: Device, uptime_rate: float) -> Iterator[Image]:
    def general(subject: int) -> Image:
        image = Image(subject).put(0, "2H", 0xA0, device.device_id)
        image.counter(0x1C, 4, int(device.uptime), uptime_rate)
        return image.text(0x30, 16, device.psid).put(0x44, "3I", *device.firmware)

    yield general(Subject.MGIR)
    yield general(Subject.GENERAL_INFO).put(0x80, "I", device.has_registers << 20)
    yield Image(Subject.SMP_GENERAL_INFO, 4).put(0, "I", device.has_cable_info << 6)
    yield (Image(Subject.MSGI).text(0, 24, device.serial).text(0x20, 20, device.part)
           .text(0x38, 4, device.revision).text(0x40, 64, device.product))
    features = (*PORT_FEATURES, MICROWATTS_FEATURE) if device.reports_microwatts else PORT_FEATURES
    yield capabilities(device, Subject.PCAM, 0x5000, features)
    yield capabilities(device, Subject.MCAM, 0x9000, ())


def vendor_tool_images(device: Device) -> Iterator[Image]:
    """What only mstflint and vendstat ask for."""
    chip, pointer = CHIPS.get(device.device_id, (0, 0))
    mailbox = 0x3000
    words = {0xF0014: chip, pointer: 1 << 24 | mailbox,
             **{mailbox + 4 * word: 0xFFFFFFFF for word in range(4)}}
    for address, value in words.items():
        yield Image(Subject.CONFIGURATION, address >> 16, address & 0xFFFF).put(0, "I", value)
    yield Image(Subject.CLASS_PORT_INFO)
    yield from (Image(subject, ANY, ANY) for subject in BLANK_REGISTERS)
    yield Image(Subject.PMAOS, ANY, ANY).put(3, "B", 1)  # plugged in
    yield Image(Subject.SLTP, ANY, ANY).put(0, "B", 4)  # made in 16 nm


def sensor_images(device: Device) -> Iterator[Image]:
    yield Image(Subject.MTCAP).put(0, "I4xQ", len(device.sensors), mask(device.sensors))
    for number, sensor in device.sensors.items():
        image = Image(Subject.MTMP, number).text(0x18, 8, sensor.name).put(0x08, "B", 0x80)
        readings = sensor.celsius, sensor.peak, sensor.limit, sensor.release
        for place, celsius in enumerate(readings):
            image.halves(0x06 + 4 * place, [celsius], 8)
        yield image


def chassis_images(device: Device) -> Iterator[Image]:
    fans = device.fans.items()
    yield Image(Subject.MFCR).put(4, "H", mask(device.fans))
    yield Image(Subject.FORE).put(0, "H2xH", mask(n for n, fan in fans if fan.rpm < fan.lowest),
                                  mask(n for n, fan in fans if fan.rpm > fan.highest))
    for number, fan in fans:
        yield Image(Subject.MFSM, number).put(6, "H", fan.rpm)
        yield Image(Subject.MFSL, number).put(6, "H2xH", fan.lowest, fan.highest)
    supplies = Image(Subject.MSPS)
    for offset, supply in zip((0, 0x50), device.supplies):
        if supply.is_present:
            supplies.put(offset, "3I", 5 << 28 | supply.has_power << 4, supply.fan_state,
                         1 << 31 | (supply.watts if supply.has_power else 0))
            supplies.text(offset + 0x10, 12, supply.serial).text(offset + 0x30, 16, supply.part)
    yield supplies
    yield Image(Subject.MGPIR).put(7, "B", len({p.module_number for p in device.ports.values()}))
    # A local port that is not in use has the InfiniBand number 0.
    yield Image(Subject.PLIB, ANY, ANY)


def link_images(number: int, port: Port) -> Iterator[Image]:
    allowed = speed_mask(port.module.speeds) if port.module else 0
    supported = speed_mask((*UP_TO_HDR, port.speed))
    operational = Image(Subject.PDDR, number, 0).put(0x08, "I", 1 << 20 | 4 << 16)
    operational.put(0x0C, "BxB", *((3, 7) if port.is_up else (2, 8)))
    operational.put(0x10, "6H", 7, supported, 7, supported, 7, allowed)
    speeds = Image(Subject.PTYS, number)
    if port.is_up:
        active = port.width, 1 << SPEEDS.index(port.speed)
        operational.put(0x1C, "2H", *active).put(0x24, "H", port.fec)
        speeds.put(0x28, "2H", *active)
    yield from (operational, speeds)
    yield Image(Subject.PDDR, number, 1).put(0x0E, "H", port.status).text(0x14, 235, port.message)
    combined = port.remote_reason + 100 if port.remote_reason else port.local_reason
    yield Image(Subject.PDDR, number, 6).put(0x08, "4I", port.down_blame, port.local_reason,
                                             port.remote_reason, combined)
    bounds = [errors << 16 | errors for errors in range(port.bins)]
    yield Image(Subject.PPHCR, number).put(0, "B4xB2xH", 0x10, port.bins, 15).put(
        0x10, f"{port.bins}I", *bounds)


def wiring_images(number: int, port: Port) -> Iterator[Image]:
    lanes = [lane << 16 | port.module_number for lane in port.lanes]
    yield Image(Subject.PMLP, number).put(0, f"{len(lanes) + 1}I", len(lanes), *lanes)
    yield Image(Subject.PLIB, number).put(0, "I", number)
    yield Image(Subject.PLLP, number).put(0, "2I", port.cage, port.port_in_cage << 8 | port.split)
    yield Image(Subject.CABLE_INFO, number, ANY).put(0, "B", port.module_number)


def images_of(device: Device, uptime_rate: float) -> Iterator[Image]:
    yield from identity_images(device, uptime_rate)
    yield from vendor_tool_images(device)
    yield from sensor_images(device)
    if device.is_switch:
        yield from chassis_images(device)
        yield Image(Subject.ADAPTIVE_ROUTING_INFO).put(3, "B", device.routes_adaptively)
    for number, port in device.ports.items():
        yield from link_images(number, port)
        yield from wiring_images(number, port)
        yield from module_images(number, port.module, device.reports_microwatts)
        yield from counter_images(number, port)
    modules = {port.module_number: port.module for port in device.ports.values()}
    for number, module in modules.items():
        yield Image(Subject.MTMP, FIRST_MODULE_SENSOR + number).halves(
            0x06, [module.celsius if module else 0], 8)
        if module:
            yield from eeprom_pages(number, module)
