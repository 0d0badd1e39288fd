"""Makes a port's counters rise with time, and packs them as PPCNT's groups."""

import math
from typing import Dict, Iterator

from sample_phy_file import Image
from sample_phy_parts import Port, Subject

LANE_BITS_PER_SECOND = {"SDR": 2.5e9, "DDR": 5e9, "QDR": 10e9, "FDR10": 10.3125e9,
                        "FDR": 14.0625e9, "EDR": 25.78125e9, "HDR": 53.125e9, "NDR": 106.25e9,
                        "XDR": 212.5e9}
CODEWORD_BITS = 5440
WORST_BIN_PER_SECOND = 20  # so that even a short test sees it rise
# The old file is still served while the new one is packed. A counter whose rate falls starts this
# many seconds ahead, so that it never goes back.
HEAD_START = 0.5

# Each counter's offset, by group.
GROUPS: Dict[int, Dict[str, int]] = {
    0x12: {"milliseconds": 0x08, "symbol_errors": 0x10, "corrected_blocks": 0x80,
           "uncorrectable_blocks": 0x88, "clean_blocks": 0x90, "link_drops": 0xC8,
           "recoveries": 0xCC},
    0x16: {"milliseconds": 0x08, "bits": 0x10, "symbol_errors": 0x18, "corrected_bits": 0x20,
           **{f"lane_{lane}": 0x28 + 8 * lane for lane in range(8)}, "effective_errors": 0x84},
    0x20: {},  # the standard's counters, without which mstlink shows none
    0x22: {"received_codewords": 0x08, "rejected_codewords": 0x10, "uncorrectable_codewords": 0x18,
           "sent_codewords": 0x20, "resent_codewords": 0x28, "retry_events": 0x30,
           "sync_events": 0x38},
    0x23: {f"bin_{number}": 0x08 + 8 * number for number in range(21)},
}
NARROW_COUNTERS = "link_drops", "recoveries"
RATIO_WORDS = {"corrected_bits": 0x68, "effective_errors": 0x6C, "symbol_errors": 0x70}


def rates_of(port: Port) -> Dict[str, float]:
    if not port.is_up:
        return {"milliseconds": 1000}
    bits = LANE_BITS_PER_SECOND[port.speed] * port.width
    raw, codewords = bits * port.raw_ratio, bits / CODEWORD_BITS
    corrected = codewords * -math.expm1(-CODEWORD_BITS * port.raw_ratio)
    resent = codewords * port.resend_ratio
    rates = {"milliseconds": 1000, "bits": bits, "corrected_bits": raw,
             "effective_errors": bits * port.effective_ratio,
             "symbol_errors": bits * port.symbol_ratio, "corrected_blocks": corrected,
             "uncorrectable_blocks": bits * port.effective_ratio,
             "clean_blocks": codewords - corrected, "received_codewords": codewords,
             "sent_codewords": codewords, "rejected_codewords": resent, "resent_codewords": resent,
             "retry_events": resent, "bin_0": codewords - corrected}
    for lane in range(port.width):
        rates[f"lane_{lane}"] = raw / port.width
    # The bins fall off evenly on a logarithmic scale.
    if corrected:
        fall = min(WORST_BIN_PER_SECOND / corrected, 1) ** (1 / max(port.worst_bin - 1, 1))
        for number in range(port.worst_bin):
            rates[f"bin_{number + 1}"] = corrected * fall ** number
    return rates


def advance(port: Port, seconds: float) -> None:
    """Counts the time since the last write at the old rates, and takes up the new ones."""
    rates = rates_of(port)
    for name, old in port.rates.items():
        head_start = max(old - rates.get(name, 0), 0) * HEAD_START
        port.counters[name] = port.counters.get(name, 0) + int(old * seconds + head_start)
    port.rates = rates


def ratio_word(errors: int, bits: int) -> int:
    """The average since the last clearing, as one digit and a negative exponent."""
    if not errors or not bits:
        return 255 << 8 | 15
    digit, exponent = f"{min(errors / bits, 1):.0e}".split("e")
    return -int(exponent) << 8 | int(digit)


def counter_images(number: int, port: Port) -> Iterator[Image]:
    counters, rates = port.counters, port.rates
    for group, offsets in GROUPS.items():
        image = Image(Subject.PPCNT, number, group)
        for name, offset in offsets.items():
            if name in counters or name in rates:
                image.counter(offset, 4 if name in NARROW_COUNTERS else 8, counters.get(name, 0),
                              rates.get(name, 0))
        if group == 0x16:
            for name, offset in RATIO_WORDS.items():
                image.put(offset, "I", ratio_word(counters.get(name, 0), counters.get("bits", 0)))
        yield image
