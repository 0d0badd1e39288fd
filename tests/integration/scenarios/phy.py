"""Cables and chassis, as the phy collector has judged them. A summary may be followed by the
annotations `cable` and `cause`."""

from .register import on_port_and_cable, scenario

AOC = {"vendor": "Mellanox", "part": "MFS1S00-H030E", "serial": "MT0000FT00001"}
CABLE = " [cable: MFS1S00-H030E, serial MT0000FT00001, 30 m]"


def add_at(w, end, table, key=None, info=None, **values):
    return w.add(end.prefix + table, {**end.key, **(key or {})}, info, **values)


def plug(w, link):
    return [add_at(w, end, "module_", info=AOC, length_meters=30) for end in link.ends]


def find(w, end, finding, value=1, **words):
    return add_at(w, end, "phy_", {"finding": finding, **words}, finding=value)


def at(w, link):
    return "at node002 mlx5_0 port 1, " if link is w.cable else ""


@on_port_and_cable
def failing_optics(w, link):
    plug(w, link)
    w.quiet_for(2)
    for finding, words in (
            ("module", "has a failing module"),
            ("light", "has a light level that is out of bounds"),
            ("fibre", "loses light in its fibre, although the far end sends well"),
    )[:len(link.ends) + 1]:
        found = find(w, link.end, finding, -12.25, quantity="the light on lane 2", unit="dBm",
                     bound="below its limit of -10.41 dBm")
        w.after(1)
        w.after(1, f"warning OpticsFailing: {link.name} {words}: {at(w, link)}the light on lane 2 "
                   f"is -12.25 dBm, below its limit of -10.41 dBm{CABLE}")
        w.things.remove(found)
        w.after(1)


@on_port_and_cable
def a_margin_that_goes_until_errors_get_through(w, link):
    found = find(w, link.end, "margin", 3.1e-5, quantity="the raw bit error ratio",
                 bound="above the limit of 2.4e-05")
    w.after(3, f"warning LinkMarginal: {link.name} is losing its FEC margin: {at(w, link)}the raw "
               "bit error ratio is 3.1e-05, above the limit of 2.4e-05")
    link.end.add(symbol_errors=20)
    w.after(4, f"warning SymbolErrors: {link.name} had 20 symbol errors in the last 1h")
    w.things.remove(found)


@on_port_and_cable
def an_unsuitable_cable_is_one_alert(w, link):
    link.set({"speed": "EDR"}, rate_bytes_per_second=12.5e9)
    found = find(w, link.end, "slow", bound="EDR")
    w.after(1)
    w.after(3, f"warning CableUnsuitable: {link.name} runs at 4X EDR (100 Gb/s), expected 4X HDR "
               "(200 Gb/s), because its cable allows no more")
    w.things.remove(found)
    link.set({"speed": "SDR"}, rate_bytes_per_second=1e9)
    found = find(w, link.end, "ethernet")
    w.after(3, f"warning CableUnsuitable: {link.name} has a cable that is not made for InfiniBand")
    w.things.remove(found)
    link.up()
    w.after(1)


@scenario
def an_ethernet_cable_that_gives_no_link(w):
    cage = w.add("infiniband_fabric_port_", {**w.leaf.key, "port": 5})
    add_at(w, cage, "module_", info={"part": "MCP1600-C003", "serial": "S1"}, length_meters=2.5)
    found = find(w, cage, "ethernet_unlinked")
    w.after(1)
    w.after(1, "warning CableUnsuitable: leaf01 port 5 gets no link, because its cable is not made "
               "for InfiniBand [cable: MCP1600-C003, serial S1, 2.5 m]")
    w.things.remove(found)
    w.after(1)


@on_port_and_cable
def a_link_that_is_down_has_its_cable_and_cause(w, link):
    for end, serial in zip(link.ends, ("B2", "A1")):
        add_at(w, end, "last_module_", info={"part": "MMS4X00", "serial": serial})
        add_at(w, end, "phy_cause_", info={"cause": f"It is <{serial}>."})
    find(w, link.end, "ethernet")
    link.down()
    w.after(3, f"critical PortDown: {link.name} is down [cable: MMS4X00, serial B2] "
               "[cause: It is <B2>.]" if link is w.port else
               f"warning LinkDown: {link.name} is down "
               "[cable: MMS4X00, serial A1; MMS4X00, serial B2] "
               "[cause: At leaf01 port 2: It is <B2>. At node002 mlx5_0 port 1: It is <A1>.]")


def heat(w, end):
    return find(w, end, "heat", 83.5, quantity="the module's temperature", unit="C",
                bound="above its limit of 80 C")


HOT = "the module's temperature is 83.5 C, above its limit of 80 C"


@scenario
def a_hot_module_on_a_host(w):
    found = heat(w, w.port.end)
    w.quiet_for(2)
    w.after(1, f"warning ModuleHot: {w.port.name} has a hot module: {HOT}")
    sensor = w.add("infiniband_temperature_", {"device": "mlx5_0", "sensor": "Module0"},
                   celsius=83, critical_celsius=80)
    w.after(3, "warning AdapterHot: node001 mlx5_0 is at 83 C on sensor Module0, near its limit")
    w.things.remove(found)
    sensor.set(celsius=50)
    w.after(1)


@scenario
def a_hot_switch_speaks_for_its_modules(w):
    def add_sensor(node, name, **values):
        return w.add("infiniband_fabric_node_temperature_", {**node.key, "sensor": name}, **values)
    chip = add_sensor(w.leaf, "chip", celsius=94, max_celsius=105)
    add_sensor(w.leaf, "board1", celsius=55, max_celsius=60)
    add_sensor(w.node, "chip", celsius=104, max_celsius=105)
    w.quiet_for(4)
    chip.set(celsius=96)
    found = heat(w, w.cable.ends[0])
    w.after(4, "warning SwitchHot: switch leaf01 is at 96 C, near its limit")
    chip.set(celsius=60)
    w.after(3, f"warning ModuleHot: {w.cable.name} has a hot module: at leaf01 port 2, {HOT}")
    w.things.remove(found)
    w.after(1)


@scenario
def fans_and_supplies(w):
    fans = [w.add("infiniband_fabric_node_fan_", {**w.leaf.key, "fan": number}, up=1)
            for number in (1, 2, 3)]
    supply = w.add("infiniband_fabric_node_power_supply_", {**w.spine.key, "supply": 2}, up=1)
    w.quiet_for(2)
    for part in fans[0], fans[2], supply:
        part.set(up=0)
    w.after(1)
    w.after(1, "warning FanFailed: switch leaf01 has a fan that is stopped or too slow: fan 1, 3",
            "warning PowerSupplyFailed: switch spine01 gets no power from supply 2")
    for part in fans[0], fans[2], supply:
        part.set(up=1)
    w.after(1)
