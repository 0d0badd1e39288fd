"""Runs NVIDIA's own tools on a simulated fabric, and turns what they print into natural units."""

import json
import re

from rig import TOOLS, preload, run
from toolbox import MULTIARCH

MSTFLINT = TOOLS / "mstflint"
LIBRARIES = MSTFLINT / "usr/lib" / MULTIARCH
LIMITS = "high_alarm", "high_warning", "low_warning", "low_alarm"  # in mstlink's order
# What mstreg calls each counter, by PPCNT's group.
COUNTERS = {
    0x12: {"corrected_blocks": "rs_fec_corrected_blocks", "link_drops": "link_down_events",
           "uncorrectable_blocks": "rs_fec_uncorrectable_blocks",
           "clean_blocks": "rs_fec_no_errors_blocks", "recoveries": "successful_recovery_events"},
    0x16: {"milliseconds": "time_since_last_clear", "bits": "phy_received_bits",
           "corrected_bits": "phy_corrected_bits"},
    0x22: {"received_codewords": "plr_rcv_codes", "rejected_codewords": "plr_rcv_code_err",
           "uncorrectable_codewords": "plr_rcv_uncorrectable_code",
           "sent_codewords": "plr_xmit_codes", "resent_codewords": "plr_xmit_retry_codes",
           "retry_events": "plr_xmit_retry_events", "sync_events": "plr_sync_events"},
}


class Register(dict):
    """mstreg's fields, which are raw numbers."""

    def wide(self, name):
        return self[name] if name in self else self[f"{name}_high"] << 32 | self[f"{name}_low"]

    def words(self, name):
        count = sum(field.startswith(f"{name}[") for field in self)
        words = [self[f"{name}[{place}]"] for place in range(count)] or [self[name]]
        return b"".join(word.to_bytes(4, "big") for word in words)

    def text(self, name):
        return text_of(self.words(name))

    def celsius(self, name):
        return ((self[name] ^ 0x8000) - 0x8000) / 8

    def tachometers(self, name):
        return bits_of(self[f"{name}_msb"] << 10 | self[name])


def text_of(raw):
    return raw.strip(b"\0 ").decode()


def bits_of(mask):
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]


def microwatts(dbm):
    """mstlink's three decimals are enough for whole microwatts."""
    return round(1000 * 10 ** (dbm / 10))


class Tools:
    """As seen from `node`, with one other node as the target."""

    def __init__(self, simulator, node, target):
        self.simulator, self.node = simulator, node
        self.is_switch = simulator.nodes[target].is_switch
        self.mover = preload(simulator.folder, "moved_mstflint")
        self.lid = simulator.lid(target)

    def mstflint(self, program, *arguments):
        """It needs a newer C library than the machine's, so that library's loader starts it."""
        env = self.simulator.env(self.node)
        (loader,) = LIBRARIES.glob("ld-linux*")
        done = run(loader, "--library-path", LIBRARIES, "--preload",
                   f"{self.mover} {env.pop('LD_PRELOAD')}", MSTFLINT / "usr/bin" / program,
                   "-d", f"lid-{self.lid}", *arguments, cwd=self.simulator.folder,
                   env={**env, "MSTFLINT_ROOT": str(MSTFLINT)})
        return done.stdout

    def mstlink(self, port, *arguments):
        return self.mstflint("mstlink", *(["-p", port] if self.is_switch else []), *arguments)

    def link(self, port, *arguments):
        """All of mstlink's sections as one."""
        sections = json.loads(self.mstlink(port, *arguments, "--json"))
        return {name: value["values"] if isinstance(value, dict) and "values" in value else value
                for section in sections["result"]["output"].values()
                for name, value in section.items()}

    def register(self, name, **indexes):
        choice = ",".join(f"{index}={value}" for index, value in indexes.items())
        output = self.mstflint("mstreg", "--get", "--reg_name", name,
                               *(["-i", choice] if indexes else []))
        return Register((field, int(value, 16))
                        for field, value in re.findall(r"^(\S+) +\| (0x\w+)", output, re.M))

    def port_register(self, name, port, **indexes):
        return self.register(name, local_port=port, pnat=1, lp_msb=0, port_type=0, plane_ind=0,
                             **indexes)

    def general_info(self):
        output = self.simulator.run(self.node, "vendstat", "-N", self.lid).stdout
        return dict(re.findall(r"^(\w+): +'?([^'\n]*)", output, re.M))


def read_limits(tools, port, multiplier):
    """From the EEPROM. mstlink 4.31 leaves out the bias multiplier, here and in the readings."""
    output = tools.mstlink(port, "--cable", "--ddm")
    rows = [numbers(row) for row in re.findall(r"(?:alarm|warning) threshold *:(.*)", output)]
    units = {"celsius": float, "volts": float, "receive_microwatts": microwatts,
             "transmit_microwatts": microwatts, "bias_milliamps": lambda bias: bias * multiplier}
    return {name: dict(zip(LIMITS, map(convert, column), strict=True))
            for (name, convert), column in zip(units.items(), zip(*rows), strict=True)}


def read_monitors(tools, port, shown):
    page = tools.port_register("PDDR", port, page_select=3)
    multiplier = 1 << page["tx_bias_scaling_factor"]
    units = {"celsius": ("Temperature [C]", float),
             "volts": ("Voltage [mV]", lambda millivolts: round(millivolts / 1000, 4)),
             "receive_microwatts": ("Rx Power Current [dBm]", microwatts),
             "transmit_microwatts": ("Tx Power Current [dBm]", microwatts),
             "bias_milliamps": ("Bias Current [mA]", lambda bias: bias * multiplier)}
    monitors = {"nanometers": int(shown["Wavelength [nm]"]), "bias_multiplier": multiplier,
                "alarm_limits": {}, "eeprom_limits": read_limits(tools, port, multiplier)}
    for name, (label, convert) in units.items():
        *lanes, low, high = map(convert, numbers(shown[label]))
        monitors[name] = lanes if len(lanes) > 1 else lanes[0]
        monitors["alarm_limits"][name] = {"low": low, "high": high}
    return monitors


def read_module(tools, port, shown):
    if shown["Vendor Name"] == "N/A":
        return None
    texts = {"vendor": "Vendor Name", "part": "Vendor Part Number", "revision": "Rev",
             "serial": "Vendor Serial Number", "form": "Identifier", "kind": "Cable Type"}
    module = {name: shown[label] for name, label in texts.items()}
    module["meters"] = float(shown["Transfer Distance [m]"])
    module["speeds"] = [speed for speed in reversed(shown["Supported Cable Speed"])
                        if speed not in ("", "N/A")]
    if shown["Digital Diagnostic Monitoring"] == "Yes":
        module.update(read_monitors(tools, port, shown))
    return module


def read_counters(tools, port):
    shown = tools.link(port, "-c", "--rx_fec_histogram", "--show_histogram")
    bins = sum(name.startswith("Bin ") for name in shown)
    counters = {"symbol_errors": int(shown["Symbol Errors"]),
                "effective_errors": int(shown["Effective Physical Errors"]),
                "lane_errors": list(map(int, shown["Raw Physical Errors Per Lane"])),
                "histogram": [int(shown[f"Bin {number}"][1]) for number in range(bins)]}
    for group, fields in COUNTERS.items():
        register = tools.port_register("PPCNT", port, grp=group, swid=0, prio_tc=0, grp_profile=0,
                                       lp_gl=0)
        counters.update({name: register.wide(field) for name, field in fields.items()})
    return counters


def read_label(tools, port):
    """PLLP takes only local port numbers. One more than the port's is a guess that PLIB checks."""
    assert tools.register("PLIB", local_port=port + 1, lp_msb=0)["ib_port"] == port
    label = tools.register("PLLP", local_port=port + 1, lp_msb=0)
    return {"cage": label["label_port"], "port_in_cage": label["ipil_num"],
            "split": label["split_num"]}


def read_port(tools, port):
    shown = tools.link(port, "-m")
    down = tools.port_register("PDDR", port, page_select=6)
    values = {"state": shown["State"], "status": int(shown["Status Opcode"]),
              "message": shown["Recommendation"], "module": read_module(tools, port, shown),
              "link_down": {"blame": down["down_blame"],
                            "local_reason": down["local_reason_opcode"],
                            "remote_reason": down["remote_reason_opcode"]}}
    if tools.is_switch:
        values["label"] = read_label(tools, port)
    if shown["State"] == "Active":
        values.update(speed=shown["Speed"].removeprefix("IB-"), fec=shown["FEC"],
                      width=int(shown["Width"].rstrip("x")), counters=read_counters(tools, port))
    return values


def read_identity(tools):
    general, system = tools.register("MGIR"), tools.register("MSGI")
    firmware = [general[f"extended_{part}"] for part in ("major", "minor", "sub_minor")]
    psid = text_of(general.words("psid").replace(b"\0", b""))
    info = tools.general_info()
    assert firmware == list(map(int, info["fw_version"].split("."))), info
    assert (psid, general["uptime"]) == (info["fw_psid"], int(info["hw_uptime"], 16)), info
    return {"device_id": general["device_id"], "firmware": firmware, "psid": psid,
            "uptime_seconds": general["uptime"], "serial": system.text("serial_number"),
            "part": system.text("part_number"), "revision": system.text("revision"),
            "product": system.text("product_name")}


def read_sensors(tools):
    sensors = {}
    for number in bits_of(tools.register("MTCAP", slot_index=0)["sensor_map_lo"]):
        sensor = tools.register("MTMP", sensor_index=number, slot_index=0)
        sensors[str(number)] = {
            "name": text_of(sensor.words("sensor_name_hi") + sensor.words("sensor_name_lo")),
            "celsius": sensor.celsius("temperature"), "peak": sensor.celsius("max_temperature"),
            "limit": sensor.celsius("temperature_threshold_hi")}
    return sensors


def read_fans(tools):
    faults = tools.register("FORE")
    return {str(fan): {"rpm": tools.register("MFSM", tacho=fan)["rpm"],
                       "too_slow": fan in faults.tachometers("fan_under_limit"),
                       "too_fast": fan in faults.tachometers("fan_over_limit")}
            for fan in tools.register("MFCR").tachometers("tacho_active")}


def read_supplies(tools):
    """mstreg knows only the two blocks of words, so it vouches for no field within them."""
    supplies = tools.register("MSPS")
    return [{"is_present": raw[0] >> 4 == 5, "has_power": raw[3] >> 4 == 1,
             "watts": int.from_bytes(raw[8:12], "big") & 0x7FFF_FFFF,
             "serial": text_of(raw[0x10:0x1C]), "part": text_of(raw[0x30:0x40])}
            for raw in (supplies.words("psu0"), supplies.words("psu1"))]


def read_node(tools, ports, with_chassis):
    values = {**read_identity(tools), "sensors": read_sensors(tools),
              "ports": {str(port): read_port(tools, port) for port in ports}}
    if with_chassis:
        values.update(fans=read_fans(tools), supplies=read_supplies(tools))
    return values
