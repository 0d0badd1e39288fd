"""Packs a module as its own EEPROM, and as the firmware presents it in PDDR."""

import math
from typing import Iterable, Iterator, List, Optional

from sample_phy_file import Image
from sample_phy_parts import SPEEDS, Module, Subject

MODULE_PAGE, IN_MICROWATTS = 3, 0x100
KINDS = {"active": 1, "transceiver": 2, "copper": 3}
UNPLUGGED = 4
FORMS = {"QSFP28": 0, "OSFP": 8}
SFF_SPEEDS = "SDR", "DDR", "QDR", "FDR", "EDR", "HDR"
CMIS_HOST_CODES = {"SDR": 0x2C, "DDR": 0x2D, "QDR": 0x2E, "FDR": 0x2F, "EDR": 0x30, "HDR": 0x31,
                   "NDR": 0x32, "XDR": 0xA0}
CMIS_ETHERNET_HOST_CODE = 0x4F
SEE_EXTENDED_CODE = 0x80
PER_DEGREE, PER_VOLT, PER_MILLIAMP, PER_MICROWATT = 256, 10_000, 500, 10


def speed_mask(speeds: Iterable[str], order: Iterable[str] = SPEEDS) -> int:
    return sum(1 << bit for bit, speed in enumerate(order) if speed in speeds)


def length_code(module: Module) -> int:
    if not module.is_cmis:
        return round(module.meters)
    return next(power << 6 | round(module.meters / unit)
                for power, unit in enumerate((0.1, 1, 10, 100)) if module.meters / unit < 63.5)


def host_codes(module: Module) -> List[int]:
    """The fastest comes first."""
    return sorted((CMIS_HOST_CODES[speed] for speed in module.speeds),
                  reverse=True) or [CMIS_ETHERNET_HOST_CODE]


def per_milliamp(module: Module) -> float:
    return PER_MILLIAMP / module.bias_multiplier


def whole_dbm(microwatts: float) -> float:
    return round(10 * math.log10(max(microwatts, 0.1) / 1000))


def put_light(image: Image, module: Module, in_microwatts: bool) -> Image:
    if module.has_monitors:
        for offset, values in ((0x58, module.receive_microwatts), (0x90, module.receive_limits[:2]),
                               (0x68, module.transmit_microwatts),
                               (0x94, module.transmit_limits[:2])):
            image.halves(offset, values if in_microwatts else map(whole_dbm, values))
    return image


def module_page(number: int, module: Module) -> Image:
    """All but the optical power, which has two units."""
    image = Image(Subject.PDDR, number, MODULE_PAGE)
    image.put(0x0C, "3B", KINDS[module.kind] << 4, length_code(module), FORMS[module.form])
    image.text(0x1C, 16, module.vendor, b" ").text(0x2C, 16, module.part, b" ")
    image.text(0x3C, 4, module.revision, b" ").text(0x44, 16, module.serial, b" ")
    image.put(0x9E, "H", module.nanometers)
    if module.is_cmis:
        host_code = host_codes(module)[0]
        image.put(0x08, "Bx2B", module.technology, host_code, module.ethernet_code)
        image.put(0xA0, "2BH", host_code, module.ethernet_code,
                  module.bias_multiplier.bit_length() - 1 << 10 | speed_mask(module.speeds))
    else:
        image.put(0x08, "Bx2B", module.technology, module.ethernet_code, SEE_EXTENDED_CODE)
        image.put(0xA2, "H", speed_mask(module.speeds, SFF_SPEEDS))
    if module.has_monitors:
        image.halves(0x54, (module.celsius * PER_DEGREE, module.volts * PER_VOLT))
        image.halves(0x78, module.bias_milliamps, per_milliamp(module))
        image.halves(0x88, module.celsius_limits[:2], PER_DEGREE)
        image.halves(0x8C, module.volts_limits[:2], PER_VOLT)
        image.halves(0x98, module.bias_limits[:2], per_milliamp(module))
        image.put(0xA6, "B", 0x1F)
    return image


def module_images(number: int, module: Optional[Module], has_microwatts: bool) -> Iterator[Image]:
    if not module:
        image = Image(Subject.PDDR, number, MODULE_PAGE).put(0x0C, "B", UNPLUGGED << 4)
        yield from (image, image.copy(MODULE_PAGE | IN_MICROWATTS))
        return
    image = module_page(number, module)
    yield put_light(image.copy(MODULE_PAGE | IN_MICROWATTS), module, has_microwatts)
    yield put_light(image, module, False)


def put_limits(page: Image, module: Module, *offsets: int) -> Image:
    for offset, (limits, scale) in zip(offsets, (
            (module.celsius_limits, PER_DEGREE), (module.volts_limits, PER_VOLT),
            (module.receive_limits, PER_MICROWATT), (module.transmit_limits, PER_MICROWATT),
            (module.bias_limits, per_milliamp(module)))):
        page.halves(offset, limits, scale)
    return page


def put_lanes(page: Image, module: Module, receive: int, transmit: int, bias: int) -> Image:
    page.halves(receive, module.receive_microwatts, PER_MICROWATT)
    page.halves(transmit, module.transmit_microwatts, PER_MICROWATT)
    return page.halves(bias, module.bias_milliamps, per_milliamp(module))


def sff_pages(page: Image, module: Module) -> Iterator[Image]:
    page.put(0, "3B", 0x11, 0x08, 0 if module.has_monitors else 0x04)
    if module.has_monitors:
        page.halves(22, (module.celsius * PER_DEGREE, 0, module.volts * PER_VOLT))
        put_lanes(page, module, 34, 50, 42)
        yield put_limits(page.copy(3), module, 128, 144, 176, 192, 184)
        page.put(186, "H", module.nanometers * 20).put(220, "B", 0x3C)
    # The connector is MPO, or else none that can be separated.
    page.put(128, "Bx2B", 0x11, 0x0C if module.kind == "transceiver" else 0x23, SEE_EXTENDED_CODE)
    page.put(146, "2B", length_code(module), module.technology)
    page.put(164, "B", speed_mask(module.speeds, SFF_SPEEDS)).put(192, "B", module.ethernet_code)
    page.text(148, 16, module.vendor, b" ").text(168, 16, module.part, b" ")
    yield page.text(184, 2, module.revision, b" ").text(196, 16, module.serial, b" ")


def cmis_pages(page: Image, module: Module) -> Iterator[Image]:
    page.put(0, "3B", 0x19, 0x50, 0 if module.has_monitors else 0x80)
    page.put(85, "B", {"transceiver": 2, "copper": 3, "active": 4}[module.kind])
    codes = host_codes(module)
    for place, code in enumerate(codes):
        page.put(86 + 4 * place, "4B", code, module.ethernet_code, 0x44, 0x11)
    page.put(86 + 4 * len(codes), "B", 0xFF)
    if module.has_monitors:
        page.halves(14, (module.celsius * PER_DEGREE, module.volts * PER_VOLT))
        yield page.copy(1).put(138, "H", module.nanometers * 20).put(
            159, "2B", 0x03, module.bias_multiplier.bit_length() - 1 << 3 | 0x07)
        yield put_limits(page.copy(2), module, 128, 136, 192, 176, 184)
        yield put_lanes(page.copy(0x11), module, 186, 154, 170)
    page.put(128, "B", 0x19).put(202, "B", length_code(module))
    page.put(212, "B", module.technology >> 4)
    page.text(129, 16, module.vendor, b" ").text(148, 16, module.part, b" ")
    yield page.text(164, 2, module.revision, b" ").text(166, 16, module.serial, b" ")


def eeprom_pages(module_number: int, module: Module) -> Iterator[Image]:
    """Each image holds the lower 128 bytes too, as those appear whichever page is chosen."""
    pack = cmis_pages if module.is_cmis else sff_pages
    return pack(Image(Subject.MCIA, module_number), module)
