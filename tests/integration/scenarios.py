"""What each alert must say and when, whether the agent or Prometheus evaluates it.

Each has a near miss, then fires, then resolves. Prometheus sees a counter move a minute later.
"""

from world import SUBNET, World

SCENARIOS = {}
MASTER = "node002 mlx5_0 port 1"


def scenario(story, name=None):
    world = SCENARIOS[name or story.__name__] = World()
    world.quiet_for(4)
    story(world)
    return story


def on_port_and_cable(story):
    for link in "port", "cable":
        scenario(lambda world: story(world, getattr(world, link)), f"{story.__name__}_on_{link}")


@scenario
def port_down(w):
    w.port.down()
    w.port.set(expected_up=None)
    w.quiet_for(3)
    w.port.set(expected_up=1)
    w.after(1)
    w.after(1, f"critical PortDown: {w.port.name} is down")
    w.port.up()
    w.after(1)


@scenario
def too_few_ports(w):
    w.host.set(expected_ports=8, expected_ports_down=0, expected_ports_missing=0)
    w.quiet_for(2)
    w.host.set(expected_ports_down=1)
    w.after(2, "critical PortDown: node001 lacks a link on 1 of its 8 expected ports")
    w.host.set(expected_ports_down=0, expected_ports_missing=2)
    w.after(2, "critical AdapterMissing: node001 lacks the adapter for 2 of its 8 expected ports")
    w.host.set(expected_ports_missing=0)
    w.after(1)


@scenario
def adapter_missing(w):
    device = w.add("infiniband_device_", {"device": "mlx5_1", "pci_address": "0000:3b:00.0"},
                   missing=1)
    w.after(1)
    device.set(missing=None)
    w.after(1)
    device.set(missing=1)
    w.after(2, "critical AdapterMissing: node001 has no adapter mlx5_1")
    device.set(missing=None)
    w.after(1)


STAYS_IN_INIT = "is LinkUp but stays in Init or Armed: no subnet manager activates it"


@scenario
def port_in_init(w):
    w.port.set({"link_layer": "Ethernet"}, state=2)
    w.quiet_for(4)
    w.port.set({"link_layer": "InfiniBand"})
    w.sm.set(up=0)
    w.quiet_for(2)
    w.after(1, f"critical PortNoSubnetManager: {w.port.name} {STAYS_IN_INIT}")
    w.port.up()
    w.sm.set(up=1)
    w.after(1)


@scenario
def cable_in_init(w):
    w.cable.set(state=2)
    w.quiet_for(4)
    w.cable.set(unconfigured=1)
    w.after(3, f"critical PortNoSubnetManager: {w.cable.name} {STAYS_IN_INIT}")
    w.cable.set(state=4, unconfigured=None)
    w.after(1)


@scenario
def link_down(w):
    w.cable.unseen()
    w.quiet_for(3)
    w.cable.down()
    w.uplink.down()
    w.after(1)
    w.after(1, f"warning LinkDown: {w.cable.name} is down",
            "critical LinkDown: leaf01 port 8 to spine01 port 1 is down")
    w.cable.up()
    w.uplink.up()
    w.after(1)


@scenario
def our_own_cable_has_one_alert(w):
    w.cable.end.info["port_guid"] = w.port.end.info["port_guid"]
    for link in w.port, w.cable:
        link.set(lanes=1, rate_bytes_per_second=6.25e9)
    w.after(2, f"warning LinkDegraded: {w.cable.name} runs at 1X HDR (50 Gb/s), "
               "expected 4X HDR (200 Gb/s)")
    w.port.down()
    w.cable.down()
    w.after(3, f"critical PortDown: {w.port.name} is down")


@scenario
def a_rate_that_only_the_host_expects(w):
    w.cable.end.info["port_guid"] = w.port.end.info["port_guid"]
    w.port.set({"expected_link": ""}, expected_rate_bytes_per_second=50e9)
    w.after(2, f"warning LinkDegraded: {w.port.name} runs at 4X HDR (200 Gb/s), expected 400 Gb/s")


@scenario
def a_switch_that_restarts_does_not_blame_its_cables(w):
    for _ in range(3):
        w.uplink.down()
        w.uplink.set(switch_lost=1)
        w.uplink.end.add(link_downed=1)
        w.cable.unseen()
        w.quiet_for(2)
        w.uplink.up()
        w.uplink.set(switch_lost=None)
        w.cable.up()
        w.cable.set(symbol_errors_total=0)
        w.quiet_for(1)
        w.cable.end.add(symbol_errors=3000)
        w.quiet_for(4)


@scenario
def switch_lost(w):
    w.leaf.set(responsive=None)
    w.quiet_for(3)
    w.leaf.set(lost=1)
    w.node.set(responsive=None)
    w.uplink.down()
    w.uplink.set(switch_lost=1)
    w.cable.unseen()
    w.port.down()
    w.port.set({"peer_guid": w.leaf.key["guid"]})
    w.after(5, "critical SwitchLost: switch leaf01 is lost, with its links and what lay behind it")
    w.leaf.set(lost=None, responsive=1)
    w.uplink.set(switch_lost=None)
    for link in w.uplink, w.cable, w.port:
        link.up()
    w.after(1)


@scenario
def node_unresponsive(w):
    w.node.set(responsive=0)
    w.cable.ends[0].set(peer_unresponsive=1)
    w.quiet_for(2)
    w.after(1, "warning NodeUnresponsive: node002 mlx5_0 has a link but does not answer")
    w.node.set(responsive=1)
    w.cable.ends[0].set(peer_unresponsive=None)
    w.after(1)

    stranger = w.add_end("infiniband_fabric_port_", {**w.leaf.key, "port": 3}, side="a",
                         cable=w.leaf.key["guid"] + ":3")
    stranger.set(peer_unresponsive=1)
    w.after(3, "warning NodeUnresponsive: the node on leaf01 port 3 has a link but has never "
               "answered")
    w.things.remove(stranger)
    w.after(1)


@on_port_and_cable
def link_degraded(w, link):
    link.set({"speed": "NDR"}, rate_bytes_per_second=50e9)
    w.quiet_for(3)
    link.set({"speed": "HDR"}, lanes=1, rate_bytes_per_second=6.25e9)
    w.after(2, f"warning LinkDegraded: {link.name} runs at 1X HDR (50 Gb/s), "
               "expected 4X HDR (200 Gb/s)")
    link.set({"speed": "FDR", "expected_link": ""}, lanes=4, rate_bytes_per_second=6818181818)
    w.after(1, f"warning LinkDegraded: {link.name} runs at 4X FDR (54.55 Gb/s), expected 200 Gb/s")
    link.up()
    w.after(1)


@on_port_and_cable
def symbol_errors(w, link):
    """At 4X HDR, 1e-12 is 765 an hour, and 1e-14 is less than the minimum of 10."""
    def saying(severity, count):
        return f"{severity} SymbolErrors: {link.name} had {count} symbol errors in the last 1h"
    link.end.add(symbol_errors=9)
    w.quiet_for(3)
    link.end.add(symbol_errors=1)
    w.after(2, saying("warning", 10))
    link.end.add(symbol_errors=754)
    w.after(2, saying("warning", 764))
    link.end.add(symbol_errors=2)
    w.after(2, saying("critical", 766))
    w.after(50, saying("critical", 766))
    w.after(14)


@scenario
def the_budget_scales_with_the_rate(w):
    """144 an hour are 1e-12 at 4X QDR; 30.6 are 1e-14 at 4X XDR."""
    for link, speed, rate in (w.cable, "QDR", 4e9), (w.uplink, "XDR", 100e9):
        link.set({"speed": speed}, rate_bytes_per_second=rate, expected_rate_bytes_per_second=rate)
    w.cable.end.add(symbol_errors=143)
    w.uplink.end.add(symbol_errors=30)
    w.after(2, f"warning SymbolErrors: {w.cable.name} had 143 symbol errors in the last 1h")
    w.cable.end.add(symbol_errors=2)
    w.cable.ends[0].add(symbol_errors=20)
    w.uplink.end.add(symbol_errors=1)
    w.after(2, f"critical SymbolErrors: {w.cable.name} had 145 symbol errors in the last 1h",
            f"warning SymbolErrors: {w.uplink.name} had 31 symbol errors in the last 1h")


@on_port_and_cable
def old_counts_clears_and_reboots_raise_nothing(w, link):
    w.start_over()
    link.end.add(symbol_errors=5000, receive_errors=900, link_downed=40, transmit_discards=7000)
    w.quiet_for(4)
    link.end.set(symbol_errors_total=20, receive_errors_total=0, link_downed_total=0)
    w.quiet_for(4)
    link.down()
    link.end.add(link_downed=1, transmit_discards=500)
    w.quiet_for(1)
    link.up()
    link.end.add(symbol_errors=3000, link_error_recoveries=2)
    w.quiet_for(1)
    link.end.add(symbol_errors=100)
    w.quiet_for(5)
    link.end.add(link_downed=1, symbol_errors=3000)
    w.quiet_for(5)


@on_port_and_cable
def errors_count_across_a_missed_reading_but_not_into_a_wider_counter(w, link):
    w.start_over()
    w.flags = ["--alerts.disable=CounterSaturated"]
    link.end.set(receive_errors_total=65535)
    flag = w.add(link.end.prefix, {**link.end.key, "counter": "receive_errors"},
                 counter_saturated=1)
    w.quiet_for(5)
    flag.set(counter_saturated=None)
    link.end.set(symbol_errors_total=None, receive_errors_total=900_000)
    w.quiet_for(1)
    link.end.set(symbol_errors_total=500)
    errors = f"warning SymbolErrors: {link.name} had 500 symbol errors in the last 1h"
    w.after(5, errors)
    link.down()
    w.after(1, errors)


@on_port_and_cable
def link_errors(w, link):
    link.end.add(receive_errors=9)
    w.quiet_for(3)
    link.end.add(local_link_integrity_errors=1)
    w.after(2, f"warning LinkErrors: {link.name} had recoveries, integrity errors or overruns: "
               "1 in the last 15m")
    link.end.add(receive_errors=1)
    w.after(2, f"warning LinkErrors: {link.name} had 10 receive or uncorrectable FEC errors in "
               "the last 15m")
    w.after(15)


@scenario
def a_secondary_port_is_not_judged(w):
    w.port.set(secondary=1, state=2, lanes=1, rate_bytes_per_second=6.25e9)
    w.quiet_for(6)
    w.port.set(secondary=None, state=4)
    w.after(3, f"warning LinkDegraded: {w.port.name} runs at 1X HDR (50 Gb/s), "
            "expected 4X HDR (200 Gb/s)")


@scenario
def errors_of_the_second_member_of_a_lag(w):
    first, second = (w.add("infiniband_ethernet_", {**w.port.end.key, "netdev": name},
                           crc_errors_total=count) for name, count in (("ens1", 5), ("ens2", 900)))
    w.quiet_for(3)
    second.add(crc_errors=12)
    alert = (f"warning LinkErrors: {w.port.name} had 12 receive or uncorrectable FEC errors in "
             "the last 15m")
    w.after(2, alert)
    w.things.remove(first)
    w.after(2, alert)


@scenario
def errors_of_an_ethernet_port(w):
    port = w.add("infiniband_ethernet_", {**w.port.end.key, "netdev": "ens3"}, crc_errors_total=5,
                 receive_discards_total=0, fec_corrections_total=0)
    w.port.set({"link_layer": "Ethernet", "speed": "100GbE", "expected_link": "200GbE",
                "peer_guid": "", "peer_node": "", "peer_port": ""})
    w.wait(2)
    port.add(fec_corrections=10 ** 6)
    w.quiet_for(2)
    port.add(crc_errors=12, receive_discards=100)
    w.port.end.add(receive_errors=12)
    w.port.set(rate_bytes_per_second=12.5e9)
    name = "node001 mlx5_0 port 1"
    w.after(2, f"warning Congestion: {name} dropped 100 packets in the last 15m",
            f"warning LinkDegraded: {name} runs at 100 Gb/s, expected 200 Gb/s",
            f"warning LinkErrors: {name} had 12 receive or uncorrectable FEC errors in "
            "the last 15m")


@on_port_and_cable
def link_flapping(w, link):
    flapping = (f"warning LinkFlapping: {link.name} is flapping: it went down 3 or more times "
                "within 30m")
    link.end.add(link_downed=2)
    w.quiet_for(20)
    link.end.add(link_downed=1)
    w.after(2, flapping)
    w.after(11, flapping)
    link.end.add(link_downed=1)
    w.after(14, flapping)
    w.after(5)


@scenario
def flapping_without_a_counter(w):
    for _ in range(3):
        w.after(2)
        w.cable.down()
        w.wait(1)
        w.cable.up()
    w.after(2, f"warning LinkFlapping: {w.cable.name} is flapping: it went down 3 or more times "
               "within 30m")


@on_port_and_cable
def congestion(w, link):
    link.end.add(transmit_discards=99, transmit_wait_ticks=10 ** 9)
    w.quiet_for(3)
    link.end.add(transmit_discards=1)
    w.after(2, f"warning Congestion: {link.name} dropped 100 packets in the last 15m")
    w.after(15)


@on_port_and_cable
def counter_saturated(w, link):
    def saturate(name, ceiling):
        link.end.set(**{f"{name}_total": ceiling})
        return w.add(link.end.prefix, {**link.end.key, "counter": name}, counter_saturated=1)
    w.start_over()
    link.end.set(symbol_errors_total=None, link_downed_total=None, receive_errors_total=65534)
    saturate("transmit_wait_ticks", 2 ** 32 - 1)
    w.quiet_for(3)
    flags = saturate("symbol_errors", 65535), saturate("link_downed", 255)
    where = " at node002 mlx5_0 port 1" if link is w.cable else ""
    w.after(2, f"warning CounterSaturated: {link.name} is blind, with counters stuck at their "
               f"ceiling: link_downed{where}, symbol_errors{where}")
    link.end.set(symbol_errors_total=0, link_downed_total=0)
    for flag in flags:
        flag.set(counter_saturated=None)
    w.after(1)


@on_port_and_cable
def cabling_changed(w, link):
    w.uplink.down()
    w.uplink.set(cabling_changed=1)
    w.quiet_for(3)
    link.set(cabling_changed=1)
    link.end.info.update(expected_peer_guid="0x50", expected_peer_node="leaf05",
                         expected_peer_port=4)
    mover = "node002 mlx5_0 port 1" if link is w.cable else "it"
    w.after(2, f"warning CablingChanged: {link.name} is not the usual cabling: {mover} belongs on "
               "leaf05 port 4")
    link.set(cabling_changed=None)
    w.after(1)


@scenario
def duplicate_address(w):
    for node in w.node, w.other_node:
        node.set(duplicate_lid=1)
    w.after(1)
    w.after(1, f"critical DuplicateAddress: subnet {SUBNET} has given out a LID twice, among "
               "node002 mlx5_0, node003 mlx5_0")
    for node in w.node, w.other_node:
        node.set(duplicate_lid=None)
    w.node.set(duplicate_guid=1)
    w.cable.ends[0].set(peer_duplicate=1)
    w.after(1)
    w.after(1, "critical DuplicateAddress: GUID 0x0000000000000030 of node002 mlx5_0 is on the "
               "fabric twice; see leaf01 port 2")
    w.node.set(duplicate_guid=None)
    w.after(1)


@scenario
def no_master(w):
    w.subnet.set(master_sms=None)
    w.sm.set(up=None)
    w.quiet_for(4)
    w.subnet.set(master_sms=0, standby_sms=0)
    w.sm.set(up=0)
    w.quiet_for(2)
    w.after(5, f"critical NoMasterSM: subnet {SUBNET} has no master subnet manager",
            "critical NoMasterSM: the subnet manager of node001 mlx5_0 port 1 does not answer "
            "as the master")
    w.subnet.set(master_sms=1)
    w.sm.set(up=1)
    w.after(1)


@scenario
def two_masters(w):
    w.subnet.set(master_sms=2, standby_sms=0)
    w.standby.set(state=3)
    w.after(1)
    w.after(6, f"critical MultipleMasterSMs: subnet {SUBNET} has 2 master subnet managers, on "
               f"{MASTER}, node003 mlx5_0 port 1")
    w.subnet.set(master_sms=1, standby_sms=1)
    w.after(1)


@scenario
def failover_and_then_no_standby(w):
    w.start_over()
    w.subnet.set(master_changes_total=5)
    w.quiet_for(3)
    w.subnet.set(master_changes_total=6, standby_sms=0)
    w.master.set(up=0, state=None)
    w.standby.set(state=3)
    new = "node003 mlx5_0 port 1"
    failover = f"warning SMFailover: subnet {SUBNET} has a new master subnet manager, on {new}"
    w.after(1, failover)
    w.after(8, failover,
            f"info NoStandbySM: subnet {SUBNET} has no standby for the subnet manager on {new}")
    w.after(14, f"warning NoStandbySM: subnet {SUBNET} has lost its standby subnet manager; only "
                f"{new} is left")
    w.subnet.set(standby_sms=1)
    w.after(1)


@scenario
def never_a_standby(w):
    w.subnet.set(standby_sms=0, standby_sm_known=0)
    w.quiet_for(5)
    w.after(1, f"info NoStandbySM: subnet {SUBNET} has no standby for the subnet manager on "
               + MASTER)
    w.subnet.set(standby_sms=1)
    w.after(1)


def add_card(w, device, address):
    return w.add("infiniband_pcie_", {"device": device}, bandwidth_bytes_per_second=31.5e9), w.add(
        "infiniband_pcie_hop_", {"device": device, "hop": "0", "pci_address": address},
        lanes=16, expected_lanes=16, speed_transfers_per_second=16e9,
        expected_speed_transfers_per_second=16e9, max_speed_transfers_per_second=32e9)


@scenario
def pcie(w):
    """A Gen5 card with two functions, in a Gen4 slot."""
    (card, hop), (_, twin) = add_card(w, "mlx5_0", "3b:00.0"), add_card(w, "mlx5_1", "3b:00.1")
    w.quiet_for(3)
    card.set(bandwidth_bytes_per_second=15.75e9)
    for function in hop, twin:
        function.set(lanes=8)
    w.after(2, "warning PCIeDegraded: node001 mlx5_0 has PCIe x8 at 16 GT/s on 3b:00.0, expected "
               "x16 at 16 GT/s")
    for function in hop, twin:
        function.set(expected_lanes=8)
    w.after(2, "warning PCIeBottleneck: node001 mlx5_0 has a 200 Gb/s port behind PCIe that "
               "carries 126 Gb/s")
    card.set(bandwidth_bytes_per_second=25e9)
    w.after(1)


@scenario
def adapter_hot(w):
    def sensor(name, **limits):
        return w.add("infiniband_temperature_", {"device": "mlx5_0", "sensor": name}, **limits)
    chip = sensor("asic", celsius=94.875, critical_celsius=105)
    module = sensor("module", celsius=69, max_celsius=70)
    sensor("unlimited", celsius=120)
    w.quiet_for(4)
    chip.set(celsius=95)
    module.set(celsius=70)
    w.after(3, "warning AdapterHot: node001 mlx5_0 is at 95 C on sensor asic, near its limit",
            "warning AdapterHot: node001 mlx5_0 is at 70 C on sensor module, near its limit")
    chip.set(celsius=80)
    module.set(celsius=-5)
    w.after(1)


@scenario
def bonds(w):
    w.add("infiniband_bond_", {"bond": "empty"}, {}, up=0, members=0, members_up=0)
    bond = w.add("infiniband_bond_", {"bond": "bond0"}, {}, up=1, members=2, members_up=2)
    first, second = (w.add("infiniband_bond_member_", {"bond": "bond0", "member": name}, {}, up=1)
                     for name in ("ib0", "ib1"))
    w.quiet_for(3)
    bond.set(members_up=1)
    second.set(up=0)
    w.after(2, "warning BondDegraded: node001 bond0 runs on 1 of 2 members, without ib1")
    bond.set(members_up=0, up=0)
    first.set(up=0)
    w.after(2, "critical BondDown: node001 bond0 is down")
    bond.set(members_up=2, up=1)
    w.after(1)


def add_ipoib(w, mode, mtu, **options):
    return w.add("infiniband_ipoib_", {"netdev": "ib0", **w.port.end.key},
                 {"mode": mode, "pkey": "0xffff"}, connected_mode=int(mode == "connected"),
                 mtu_bytes=mtu, enabled=1, **options)


@scenario
def ipoib_misconfigured(w):
    saying = "warning IPoIBMisconfigured: node001 ib0 "
    interface = add_ipoib(w, "connected", 2044)
    interface.set(enabled=0)
    w.quiet_for(7)
    interface.set(enabled=1, expected_mtu_bytes=2044)
    w.quiet_for(7)
    interface.set(expected_mtu_bytes=None)
    w.after(6, saying + "is in connected mode but left at MTU 2044")
    interface.set(expected_mtu_bytes=65520)
    w.after(6, saying + "has MTU 2044, expected 65520")
    interface.set(expected_connected_mode=0)
    w.after(6, saying + "is in connected mode, which is not the expected one")
    interface.set(expected_connected_mode=1, mtu_bytes=65520)
    w.after(1)


@scenario
def collector_failing(w):
    w.add("ibwatch_collector_", {"collector": "pma"}, success=1, available=0)
    w.collectors["pcie"].set(success=0)
    w.quiet_for(5)
    w.after(1, "warning CollectorFailing: ibwatch on node001 is partly blind: its pcie collector "
               "fails")
    w.collectors["pcie"].set(success=1)
    w.after(1)


@scenario
def names_that_tell_nothing_get_their_guid(w):
    factory = w.add_node(0x50, "Quantum Mellanox Technologies", "switch")
    nameless, twin = w.add_node(0x60, "", "switch"), w.add_node(0x70, "spine01", "switch")
    w.add_cable(factory, 1, nameless, 2).down()
    w.add_cable(nameless, 3, twin, 4).down()
    w.after(2, "critical LinkDown: Quantum Mellanox Technologies (0x0000000000000050) port 1 to "
               "0x0000000000000060 port 2 is down",
            "critical LinkDown: 0x0000000000000060 port 3 to spine01 (0x0000000000000070) port 4 "
            "is down")


@scenario
def a_site_s_own_settings(w):
    w.flags = ["--alerts.hold=linkdown=4m,0s", "--alerts.severity=InfiniBandCongestion=critical",
               "--alerts.discards=5", "--alerts.error-window=5m", "--alerts.disable=LinkErrors",
               "--alerts.ignore=LinkDegraded=Node00[!3-9]*,mlx5_?:1,spine01:2,leaf01 (old)",
               '--alerts.labels=cluster=a"{{b}}']
    w.cable.set(lanes=1, rate_bytes_per_second=6.25e9)
    w.cable.end.add(transmit_discards=5, receive_errors=500)
    w.port.down()
    w.uplink.down()
    w.after(4, f"critical Congestion: {w.cable.name} dropped 5 packets in the last 5m")
    w.after(5, f"critical LinkDown: {w.uplink.name} is down")


@scenario
def exporter_down(w):
    """The job's name does not give it away, and the host stays down for over an hour."""
    def target(instance):
        return w.add("", {"job": "hosts"}, instance=instance, up=1)
    ours, other = target("node009:10315"), target("node009:9100")
    build = w.add("ibwatch_build_", {"job": "hosts"}, {}, instance=ours.instance)
    other.set(up=0)
    w.quiet_for(7)
    ours.set(up=0)
    build.info = None
    w.after(70, ("warning ExporterDown: ibwatch on node009 cannot be scraped",
                 {"job": "hosts", "instance": ours.instance}))
    ours.set(up=1)
    w.after(1)


@scenario
def ipoib_mismatch(w):
    odd, *_ = (add_ipoib(w, "connected", 65520, instance=f"node01{number}") for number in range(3))
    add_ipoib(w, "datagram", 2044, instance="node020").info["pkey"] = "0x8001"
    w.after(17)
    odd.set(connected_mode=0, mtu_bytes=2044)
    odd.info["mode"] = "datagram"
    w.after(16, ("warning IPoIBMismatch: node010 ib0 is in datagram mode at MTU 2044, unlike "
                 "others in partition 0xffff",
                 {"instance": "node010", "netdev": "ib0", "device": "mlx5_0", "port": "1",
                  **odd.info}))
    odd.set(enabled=0)
    w.after(1)


@scenario
def firmware_drift(w):
    _, card = (w.add("infiniband_device_", {"device": "mlx5_0"},
                     {"board_id": f"MT_{number}", "firmware_version": f"28.{number}"},
                     instance=f"node01{number}") for number in range(2))
    w.after(62)
    card.info["board_id"] = "MT_0"
    w.after(61, ("info FirmwareDrift: cards with board ID MT_0 run 2 firmware versions",
                 {"board_id": "MT_0"}))
    card.info["firmware_version"] = "28.0"
    w.after(1)


@scenario
def subnet_split(w):
    def seen_by(device):
        return w.add("infiniband_sm_", {"device": device, "port": 1}, {"guid": "0xb"},
                     instance="node010", up=1, state=3)
    seen_by("mlx5_1")
    w.flags = ["--alerts.ignore=SubnetSplit=mlx5_2"]
    w.add("infiniband_sm_", {"device": "mlx5_2", "port": 1}, {"guid": "0xc"}, up=1, state=3)
    seen_by("mlx5_2")
    w.after(17)
    stray = seen_by("mlx5_0")
    w.after(16, ("critical SubnetSplit: hosts see 2 different master subnet managers on mlx5_0 "
                 "port 1", {"device": "mlx5_0", "port": "1"}))
    stray.info["guid"] = "0xa"
    w.after(1)


@scenario
def link_underused(w):
    w.cable.set({"speed": "EDR", "expected_link": "4X EDR"}, rate_bytes_per_second=12.5e9,
                expected_rate_bytes_per_second=12.5e9)
    w.quiet_for(6)
    w.cable.set({"possible_link": "4X HDR"}, underused=1)
    w.quiet_for(5)
    w.after(1, f"info LinkUnderused: {w.cable.name} runs at 4X EDR (100 Gb/s), though both ports "
               "could run at 4X HDR")
    w.cable.set({"possible_link": ""}, underused=None)
    w.after(1)


@scenario
def a_host_whose_port_another_has_taken(w):
    switch_port, left_out = w.cable.ends
    newcomer = w.add_cable(w.leaf, 2, w.other_node, 1)
    w.things.remove(switch_port)
    newcomer.set(cabling_changed=1)
    newcomer.ends[0].info.update(expected_peer_guid=w.node.key["guid"], expected_peer_port=1,
                                 expected_peer_node=w.node.key["node"])
    left_out.info.update(cable=w.node.key["guid"] + ":1", side="a", speed="")
    left_out.set(state=1, lanes=None, rate_bytes_per_second=None, cabling_changed=1, displaced=1)
    w.after(2, "warning LinkDown: node002 mlx5_0 port 1 to leaf01 port 2 is down",
            f"warning CablingChanged: {newcomer.name} is not the usual cabling: leaf01 port 2 "
            "belongs on node002 mlx5_0 port 1")


@scenario
def no_master_stands_for_what_waits_for_it(w):
    w.subnet.set(master_sms=0, links_inactive=100, nodes_unreachable=136)
    w.cable.set(state=2)
    w.other_node.set(unreachable=1)
    words = f"critical NoMasterSM: subnet {SUBNET} has no master subnet manager"
    w.after(3, f"{words}; links that wait to be activated: 100; nodes that have no route: 136")
    w.subnet.set(links_inactive=0)
    w.after(1, f"{words}; nodes that have no route: 136")


@scenario
def errors_between_two_resets(w):
    """The counter itself is the same in each reading."""
    w.start_over()
    w.cable.end.set(symbol_errors_total=55000)
    total = w.add("infiniband_fabric_port_counter_", {**w.cable.end.key, "counter": "symbol_errors"},
                  accumulated_total=55000)
    w.quiet_for(5)
    for _ in range(2):
        total.add(accumulated=55000)
        w.wait(1)
    w.after(2, f"critical SymbolErrors: {w.cable.name} had 110000 symbol errors in the last 1h")


@scenario
def a_failing_collector_names_its_cards_unless_our_cable_is_down(w):
    w.collectors["fabric"].set(success=0)
    sweep = w.add("ibwatch_fabric_", {}, own_cable_down=1)
    for card in "mlx5_0", "mlx5_1":
        w.add("ibwatch_collector_part_", {"collector": "fabric", "part": card}, failing=1)
    w.quiet_for(7)
    sweep.set(own_cable_down=None)
    w.after(6, "warning CollectorFailing: ibwatch on node001 is partly blind: its fabric collector "
               "fails on mlx5_0, mlx5_1")


@scenario
def limited_member(w):
    port = w.add("ibwatch_fabric_limited_member_", w.port.end.key, ignoring_nodes=0)
    w.quiet_for(3)
    port.set(ignoring_nodes=126)
    w.after(2, "warning LimitedMember: node001 mlx5_0 port 1 is a limited member of the default "
               "partition, so 126 of the fabric's nodes give it no counters")
    w.things.remove(port)
    w.after(1)


@scenario
def state_file_unusable(w):
    file = w.add("ibwatch_state_", {"file": "fabric.json"}, stored=0)
    w.quiet_for(3)
    file.set(lost=1, unwritable=1)
    words = "warning StateFileUnusable: ibwatch on node001 cannot {} its state file fabric.json"
    w.after(2, words.format("read"))
    file.set(lost=None)
    w.after(2, words.format("write"))
    file.set(stored=1, unwritable=None)
    w.after(1)


@scenario
def topology_file_mismatch(w):
    file = w.add("ibwatch_fabric_topology_file_", {"file": "/etc/other.topo"}, foreign=1)
    w.quiet_for(1)
    w.after(1, "warning TopologyFileMismatch: the topology file /etc/other.topo on node001 lists "
               "no node of this fabric")
    w.things.remove(file)
    w.after(1)
