"""The ipoib and bond collectors."""

import shutil

import pytest

from rig import PROGRAM, dump, host_flags, run
from sample_host import link, write


def two_port_adapter(host):
    adapter = host.add_adapter("mlx4_0")
    adapter.add_port(2, "56 Gb/sec (4X FDR)")
    return adapter


def test_ipoib_is_tied_by_guid_where_dev_port_is_always_zero(host):
    adapter = two_port_adapter(host)
    host.add_ipoib("ib0", adapter, 1)
    write(host.add_ipoib("ib1", adapter, 2),
          {"dev_port": 0, "mode": "connected", "mtu": 65520, "statistics/rx_bytes": 77})
    metrics = dump(host)
    second = {"netdev": "ib1", "device": "mlx4_0", "port": 2}
    assert metrics.get("infiniband_ipoib_connected_mode", **second) == 1
    assert metrics.get("infiniband_ipoib_mtu_bytes", **second) == 65520
    assert metrics.get("infiniband_ipoib_carrier", **second) == 1
    assert metrics.get("infiniband_ipoib_receive_bytes_total", **second) == 77
    assert metrics.get("infiniband_ipoib_connected_mode", netdev="ib0", port=1) == 0
    assert metrics.labels("infiniband_port_info", port=2)["netdev"] == "ib1"


def test_ipoib_is_tied_by_dev_id_where_there_is_no_gid(host):
    adapter = two_port_adapter(host)
    netdev = host.add_ipoib("ib1", adapter, 2)
    shutil.rmtree(adapter.port(2) / "gids")
    (netdev / "dev_port").unlink()
    write(netdev, {"dev_id": "0x1"})
    assert dump(host).labels("infiniband_ipoib_info")["port"] == "2"


def test_children_belong_to_their_parent_s_port(host):
    parent = host.add_ipoib("ib1", two_port_adapter(host), 2)
    host.add_ipoib_child(parent, 0x8001)
    by_netlink = host.add_ipoib_child(parent, 0x80fe)
    for name in "parent", "pkey", "mode":
        (by_netlink / name).unlink()
    write(by_netlink, {"address": ":".join(["11"] * 20)})
    metrics = dump(host)
    assert metrics.labels("infiniband_ipoib_info", netdev="ib1.8001") == {
        "netdev": "ib1.8001", "device": "mlx4_0", "port": "2", "mode": "datagram",
        "pkey": "0x8001", "parent": "ib1"}
    assert metrics.labels("infiniband_ipoib_info", netdev="ib1.80fe") == {
        "netdev": "ib1.80fe", "device": "mlx4_0", "port": "2", "pkey": "0x80fe", "parent": "ib1"}
    assert metrics.get("infiniband_ipoib_connected_mode", netdev="ib1.80fe") is None


def test_a_missing_pkey_is_named_only_where_it_is_the_cause(host):
    adapter = host.add_adapter("mlx5_0")
    parent = host.add_ipoib("ib0", adapter)
    write(adapter.port(1) / "pkeys", {"0": "0xffff", "1": "0x0000", "2": "0x0010"})
    for pkey in 0x8010, 0x8020:
        write(host.add_ipoib_child(parent, pkey), {"carrier": 0})
    host.add_ipoib_child(parent, 0x8030)
    assert dump(host).values_of("netdev", "infiniband_ipoib_pkey_missing") == {"ib0.8020"}
    said = run(PROGRAM, "check", *host_flags(host), check=False).stdout
    assert said.count("missing") == 1
    assert "partition 0x8020, whose P_Key is missing from the port" in said

    write(adapter.port(1), {"state": "2: INIT"})
    assert dump(host).find("infiniband_ipoib_pkey_missing") == []


def test_an_interface_that_is_set_down_has_no_carrier_and_is_no_error(host):
    netdev = host.add_ipoib("ib0", host.add_adapter("mlx5_0"))
    write(netdev, {"flags": "0x1002"})
    (netdev / "carrier").unlink()
    (netdev / "carrier").symlink_to("/sys/class/net/lo/speed")
    metrics = dump(host)
    assert metrics.get("infiniband_ipoib_enabled") == metrics.get("infiniband_ipoib_carrier") == 0
    assert metrics.log == ""


def test_an_ipoib_bond_fails_over(sample, serve):
    daemon = serve(sample)
    metrics = daemon.scrape()
    assert metrics.get("infiniband_bond_members_up", bond="bond0") == 2
    assert "bond0" not in metrics.values_of("netdev", "infiniband_ipoib_info")

    # operstate stays up.
    write(sample.sysfs / "class/net", {
        "ib0/bonding_slave/mii_status": "down", "ib0/bonding_slave/state": "backup",
        "ib0/bonding_slave/link_failure_count": 1, "ib1/bonding_slave/state": "active",
        "bond0/bonding/active_slave": "ib1"})
    metrics = daemon.scrape()
    assert metrics.labels("infiniband_bond_info") == {
        "bond": "bond0", "mode": "active-backup", "active_member": "ib1"}
    assert metrics.get("infiniband_bond_members") == 2
    assert metrics.get("infiniband_bond_members_up") == 1
    assert metrics.get("infiniband_bond_member_up", member="ib0") == 0
    assert metrics.get("infiniband_bond_member_link_failures_total", member="ib0") == 1
    assert metrics.get("infiniband_bond_member_active", member="ib1") == 1
    assert metrics.get("infiniband_bond_member_speed_bytes_per_second", member="ib1") == 50e9


def test_a_member_in_another_aggregator_is_not_up(host):
    members = [host.add_netdev(f"eth{number}") for number in range(3)]
    host.add_bond("lag", members, lacp=True)
    write(members[1], {"bonding_slave/ad_aggregator_id": 2})
    write(members[2], {"bonding_slave/mii_status": "going back"})
    metrics = dump(host)
    assert metrics.get("infiniband_bond_members_up") == 1
    assert metrics.get("infiniband_bond_member_mii_up", member="eth1") == 1
    assert metrics.get("infiniband_bond_member_up", member="eth1") == 0
    assert metrics.get("infiniband_bond_member_aggregator_id", member="eth1") == 2
    assert metrics.labels("infiniband_bond_member_info", member="eth2")["mii_status"] == (
        "going back")


def test_an_empty_bond_and_an_unknown_speed_are_no_error(host):
    host.add_bond("empty", [])
    member = host.add_netdev("eth0")
    write(member, {"speed": -1})
    host.add_bond("bond0", [member])
    assert (host.sysfs / "class/net/bonding_masters").is_file()
    metrics = dump(host)
    assert metrics.values_of("bond", "infiniband_bond_info") == {"empty", "bond0"}
    assert metrics.get("infiniband_bond_members", bond="empty") == 0
    assert metrics.get("infiniband_bond_up", bond="empty") == 0
    assert not metrics.find("infiniband_bond_member_speed_bytes_per_second")
    assert metrics.get("ibwatch_collector_read_errors_total", collector="bond") == 0
    assert metrics.log == ""


@pytest.mark.parametrize("where", ["net/bonding", "1/net/bonding"])
def test_procfs_stands_in_where_sysfs_lacks_the_bond(host, where):
    write(host.procfs / where, {"lag": """Ethernet Channel Bonding Driver: v6.1

Bonding Mode: IEEE 802.3ad Dynamic link aggregation
MII Status: up
Active Aggregator Info:
\tAggregator ID: 7

Slave Interface: ens1
MII Status: up
Speed: 25000 Mbps
Link Failure Count: 3
Aggregator ID: 7

Slave Interface: ens2
MII Status: up
Speed: Unknown
Link Failure Count: 0
Aggregator ID: 8""", "pair": """Bonding Mode: fault-tolerance (active-backup) (fail_over_mac active)
Primary Slave: ib0 (primary_reselect always)
Currently Active Slave: None
MII Status: down

Slave Interface: ib0
MII Status: down"""})
    metrics = dump(host)
    assert metrics.get("infiniband_bond_members", bond="lag") == 2
    assert metrics.get("infiniband_bond_members_up", bond="lag") == 1
    assert metrics.get("infiniband_bond_member_link_failures_total", member="ens1") == 3
    assert metrics.get("infiniband_bond_member_speed_bytes_per_second") == 25e9 / 8
    assert metrics.labels("infiniband_bond_info", bond="pair") == {
        "bond": "pair", "mode": "active-backup", "primary": "ib0"}
    assert metrics.get("infiniband_bond_up", bond="pair") == 0


def test_ipoib_belongs_to_the_data_half_of_a_connectx_8(host):
    adapter = host.add_adapter("mlx5_0")
    host.add_ipoib("ib0", adapter)
    planes = adapter.folder.with_name("smi1")
    shutil.copytree(adapter.folder, planes, symlinks=True)
    link(host.sysfs / "class/infiniband/smi1", planes)
    write(adapter.port(), {"cap_mask": "0xa751ec48"})
    assert dump(host).labels("infiniband_ipoib_info")["device"] == "mlx5_0"
