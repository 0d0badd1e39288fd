"""Links that are down, inactive, slow or recabled, on a host and in a fabric."""

from .register import on_port_and_cable, scenario

STAYS_INACTIVE = "is LinkUp but does not become Active: no subnet manager activates it"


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
def port_in_init(w):
    w.port.set({"link_layer": "Ethernet"}, state=2)
    w.quiet_for(4)
    w.port.set({"link_layer": "InfiniBand"})
    w.sm.set(up=0)
    w.quiet_for(2)
    w.after(1, f"critical PortNoSubnetManager: {w.port.name} {STAYS_INACTIVE}")
    w.port.up()
    w.sm.set(up=1)
    w.after(1)


@scenario
def port_down_with_a_link(w):
    w.port.down()
    w.port.set(physical_state=5)
    w.after(3, f"critical PortNoSubnetManager: {w.port.name} {STAYS_INACTIVE}")
    w.add("infiniband_device_", {"device": "mlx5_0"}, {"function": "virtual"})
    w.after(3, f"critical PortNoSubnetManager: {w.port.name} is a virtual function that is LinkUp "
               "but does not become Active")
    w.port.set(physical_state=2)
    w.after(2, f"critical PortDown: {w.port.name} is down")


@scenario
def a_host_without_a_link_or_its_nvswitch_fabric_manager(w):
    w.host.set(ports_without_link=8, nvswitch_ports_inactive=4)
    w.after(3, "warning PortDown: node001 is not on its network: every port for it is down",
            "critical PortNoSubnetManager: the NVSwitch bridge of node001 does not become Active: "
            "NVIDIA's NVSwitch fabric manager has not set it up")
    w.host.set(ports_without_link=None, nvswitch_ports_inactive=None)
    w.after(1)


@scenario
def wrong_link_layer(w):
    w.port.down()
    w.port.set({"link_layer": "Ethernet", "expected_link_layer": "InfiniBand"}, wrong_link_layer=1)
    w.after(2, "critical WrongLinkLayer: node001 mlx5_0 port 1 is in Ethernet mode, expected "
               "InfiniBand")
    w.port.up()
    w.port.set({"link_layer": "InfiniBand", "expected_link_layer": ""}, wrong_link_layer=None)
    w.after(1)


@scenario
def cable_in_init(w):
    w.cable.set(state=2)
    w.quiet_for(4)
    w.cable.set(unconfigured=1)
    w.after(3, f"critical PortNoSubnetManager: {w.cable.name} {STAYS_INACTIVE}")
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


@on_port_and_cable
def cabling_changed(w, link):
    w.uplink.down()
    w.uplink.set(cabling_changed=1)
    w.quiet_for(3)
    link.set(cabling_changed=1)
    link.end.info.update(expected_peer_guid="0x50", expected_peer_node="leaf05",
                         expected_peer_port=4)
    place, found = (("node002 mlx5_0 port 1", "leaf01 port 2") if link is w.cable
                    else ("node001 mlx5_0 port 1", "leaf09 port 7"))
    w.after(2, f"warning CablingChanged: the cabling has changed at {place}: expected leaf05 port "
               f"4, found {found}")
    link.set(cabling_changed=None)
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
            "warning CablingChanged: the cabling has changed at leaf01 port 2: expected node002 "
            "mlx5_0 port 1, found node003 mlx5_0 port 1")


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
def ignoring_hosts_and_switches_by_their_short_names(w):
    w.flags = ["--alerts.ignore=NODE[001-002,016-147],leaf07:[9-12],MT4129"]
    managed = w.add_node(0x05, "MF0;leaf07:MQM8700/U1", "switch")
    names = ("node147.example.org HCA-1", "node148 mlx5_0", "node1 mlx5_0",
             "MT4129 ConnectX7 Mellanox Technologies", "node200 mlx5_0")
    cables = [w.add_cable(managed, port, w.add_node(0x100 + port, name, "adapter"), 1)
              for port, name in zip((1, 2, 3, 4, 10), names)]
    for link in w.port, w.cable, *cables:
        link.down()
    w.after(2, *(f"warning LinkDown: {cable.name} is down" for cable in cables[1:3]),
            f"warning LinkDown: MF0;leaf07:MQM8700/U1 port 4 to {names[3]} (0x0000000000000104) "
            "port 1 is down")


@scenario
def a_wildcard_for_devices_does_not_mute_the_host(w):
    w.flags = ["--alerts.ignore=*1,node*5"]
    w.port.down()
    w.after(2, f"critical PortDown: {w.port.name} is down")
