"""Switches, nodes and subnet managers."""

from world import SUBNET

from .register import scenario

MASTER = "node002 mlx5_0 port 1"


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
    lost = "critical SwitchLost: switch leaf01 is lost, with all its links"
    w.after(5, lost)
    for count, words in (1, "1 host"), (32, "32 hosts"):
        w.leaf.set(hosts_cut_off=count)
        w.after(1, f"{lost}, and has cut off {words}")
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
def no_master_stands_for_what_waits_for_it(w):
    w.subnet.set(master_sms=0, links_inactive=100, nodes_unreachable=136)
    w.cable.set(state=2)
    w.other_node.set(unreachable=1)
    words = f"critical NoMasterSM: subnet {SUBNET} has no master subnet manager"
    w.after(3, f"{words}; links that wait to be activated: 100; nodes that have no route: 136")
    w.subnet.set(links_inactive=0)
    w.after(1, f"{words}; nodes that have no route: 136")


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


def add_host_that_sees(w, master, instance, device="mlx5_0"):
    return w.add("infiniband_sm_", {"device": device, "port": 1}, {"guid": master},
                 instance=instance, up=1, state=3)


SPLIT = ("critical SubnetSplit: hosts see 2 different master subnet managers on mlx5_0 port 1",
         {"device": "mlx5_0", "port": "1"})


@scenario
def subnet_split(w):
    w.flags = ["--alerts.ignore=SubnetSplit=mlx5_2"]
    strays = [add_host_that_sees(w, "0xa", "node010", device) for device in ("mlx5_0", "mlx5_2")]
    w.after(2)
    for stray in strays:
        stray.info["guid"] = "0xb"
    w.after(16, SPLIT)
    w.after(70, SPLIT)
    for stray in strays:
        stray.info["guid"] = "0xa"
    w.after(1)


@scenario
def a_split_outlasts_a_time_without_a_master_and_a_failover(w):
    stray = add_host_that_sees(w, "0xa", "node010")
    w.after(2)
    stray.set(up=0, state=None)
    w.after(70)
    stray.set(up=1, state=3)
    stray.info["guid"] = "0xb"
    w.after(16, SPLIT)
    w.sm.info["guid"] = "0xc"
    w.after(20, SPLIT)
    stray.info["guid"] = "0xc"
    w.after(1)


@scenario
def other_subnets_a_failover_and_a_moved_cable_are_no_split(w):
    add_host_that_sees(w, "0xc", "node010")
    late, moved = (add_host_that_sees(w, "0xa", name) for name in ("node011", "node012"))
    cable = w.add("infiniband_port_", moved.key, {"peer_guid": "0x90"}, instance="node012")
    for number in 3, 4:
        add_host_that_sees(w, f"0xd{number}", f"node01{number}", "mlx5_4")
    w.after(17)
    w.sm.info["guid"] = moved.info["guid"] = "0xb"
    w.after(7)
    late.info["guid"] = "0xb"
    w.after(17)
    moved.info["guid"], cable.info["peer_guid"] = "0xc", "0x91"
    w.after(17)


@scenario
def a_subnet_with_a_name(w):
    w.subnet.info["alias"] = "compute"
    w.subnet.set(master_sms=0)
    w.after(3, "critical NoMasterSM: subnet compute has no master subnet manager")
