"""Partitions and IPoIB broadcast groups, as the partitions collector has judged them."""

from world import SUBNET

from .hosts import add_ipoib
from .register import scenario

GROUP = f"the IPoIB broadcast group of partition 0x0010 in subnet {SUBNET}"


def add_port(w, table, **info):
    return w.add(f"infiniband_fabric_port_{table}_", {**w.node.key, "port": 1}, info)


def doubt_then_repair(w, thing, *alerts):
    thing.set(mismatch=None, unknown=1)
    w.after(5, *alerts)
    thing.set(unknown=None)
    w.after(1)


@scenario
def a_port_with_wrong_pkeys(w):
    port = add_port(w, "pkeys", reference="declared", problem="0x0010 (storage) is missing")
    port.set(unknown=1)
    w.quiet_for(4)
    port.set(unknown=None, mismatch=1)
    w.after(2)
    alert = ("warning PartitionMismatch: node002 mlx5_0 port 1 has P_Keys that are not as "
             "declared: 0x0010 (storage) is missing")
    w.after(1, alert)
    doubt_then_repair(w, port, alert)


@scenario
def a_partition_that_is_dropped_is_one_alert(w):
    problem = "0x0010 is missing at 1000 ports, such as node002 mlx5_0 port 1"
    add_port(w, "pkeys", reference="remembered", problem="0x0010 is missing").set(
        mismatch=1, covered=1)
    subnet = w.add("infiniband_fabric_pkeys_", {"subnet": SUBNET},
                   {"reference": "remembered", "problem": problem}, mismatch=1,
                   mismatched_ports=1000)
    alert = (f"warning PartitionMismatch: 1000 ports in subnet {SUBNET} have P_Keys that are not "
             f"as remembered: {problem}")
    w.after(3, alert)
    doubt_then_repair(w, subnet, alert)


@scenario
def a_port_that_cannot_join(w):
    port = add_port(w, "ipoib_group", problem="0x0010: the group needs 100 Gb/s")
    port.set(mismatch=1, covered=1)
    w.quiet_for(4)
    port.set(covered=None)
    alert = ("warning IPoIBGroupMismatch: node002 mlx5_0 port 1 cannot join the IPoIB broadcast "
             "group of partition 0x0010: the group needs 100 Gb/s")
    w.after(3, alert)
    doubt_then_repair(w, port, alert)


@scenario
def a_group_that_is_too_slow_and_then_too_fast(w):
    group = w.add("infiniband_fabric_ipoib_group_", {"subnet": SUBNET, "pkey": "0x0010"},
                  {"problem": "its slowest port has 200 Gb/s"}, suboptimal=1,
                  rate_bytes_per_second=1.25e9)
    note = f"info IPoIBGroupMismatch: {GROUP} runs at 10 Gb/s, though its slowest port has 200 Gb/s"
    w.after(3, note)
    group.set(suboptimal=None, unknown=1)
    w.after(5, note)
    group.set(unknown=None, mismatch=1, rate_bytes_per_second=50e9)
    group.info["problem"] = "1000 ports"
    alert = f"warning IPoIBGroupMismatch: {GROUP} shuts out 1000 ports"
    w.after(3, alert)
    doubt_then_repair(w, group, alert)


@scenario
def ipoib_down_for_want_of_a_pkey(w):
    interface = add_ipoib(w, "datagram", 4092, carrier=0)
    interface.set(pkey_missing=1)
    w.after(3, "warning IPoIBDown: node001 ib0 has no carrier on an Active port: it cannot join "
               "the broadcast group of partition 0xffff, whose P_Key is missing from the port")
    interface.set(carrier=1, pkey_missing=None)
    w.after(1)
