"""A host's cards and interfaces, and how hosts compare."""

from .register import scenario


@scenario
def adapter_missing(w):
    device = w.add("infiniband_device_", {"device": "mlx5_1", "pci_address": "0000:3b:00.0"},
                   missing=1)
    w.after(1)
    device.set(missing=None)
    w.after(1)
    device.set(missing=1)
    w.after(2, "critical AdapterMissing: node001 has no adapter mlx5_1")
    second = w.add("infiniband_device_", {"device": "mlx5_2", "pci_address": "0000:3b:00.1"},
                   missing=1, driverless=1)
    device.set(driverless=1)
    w.after(2, "critical AdapterMissing: node001 has no adapter mlx5_1: the card is there, but its "
               "RDMA driver is not")
    for function in device, second:
        function.set(missing=None, driverless=None)
    w.after(1)


def add_card(w, device, address):
    card = w.add("infiniband_pcie_", {"device": device}, bandwidth_bytes_per_second=31.5e9,
                 slot_bandwidth_bytes_per_second=31.5e9, max_bandwidth_bytes_per_second=63e9)
    return card, w.add(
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
    card.set(slot_bandwidth_bytes_per_second=15.75e9)
    w.after(2, "warning PCIeBottleneck: node001 mlx5_0 has a 200 Gb/s port behind PCIe that "
               "carries 126 Gb/s")
    card.set(slot_bandwidth_bytes_per_second=23e9)
    w.after(1)
    card.set(slot_bandwidth_bytes_per_second=15.75e9, max_bandwidth_bytes_per_second=17e9)
    w.quiet_for(3)


@scenario
def adapter_hot(w):
    def sensor(name, **limits):
        return w.add("infiniband_temperature_", {"device": "mlx5_0", "sensor": name}, **limits)
    chip = sensor("asic", celsius=94.875, critical_celsius=105)
    module = sensor("module", celsius=69, max_celsius=70)
    sensor("Module1", celsius=69, critical_celsius=70)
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
    bond.set(members_up=1, up=1, stuck=1)
    second.set(up=1)
    w.after(2, "critical BondDown: node001 bond0 cannot fail over from its dead member ib0, as "
               "miimon is 0")
    bond.set(members_up=2, stuck=None)
    first.set(up=1, has_address=1)
    second.set(speed_bytes_per_second=6.25e9, expected_speed_bytes_per_second=25e9)
    w.after(2, "warning BondDegraded: node001 bond0 has an IP address left on its member ib0",
            "warning BondDegraded: node001 bond0 member ib1 runs at 50 Gb/s, expected 200 Gb/s")
    first.set(has_address=0)
    second.set(speed_bytes_per_second=25e9)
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
def ipoib_down(w):
    interface = add_ipoib(w, "datagram", 4092, carrier=0)
    interface.set(enabled=0)
    w.quiet_for(4)
    interface.set(enabled=1)
    w.sm.set(up=0)
    w.after(3, "critical NoMasterSM: the subnet manager of node001 mlx5_0 port 1 does not answer "
               "as the master")
    w.sm.set(up=1)
    w.after(3, "warning IPoIBDown: node001 ib0 has no carrier on an Active port: it cannot join "
               "the broadcast group of partition 0xffff")
    interface.set(carrier=1)
    w.after(1)


@scenario
def tcp_buffers(w):
    tcp = w.add("infiniband_tcp_", {}, receive_buffer_max_bytes=212992,
                transmit_buffer_max_bytes=4194304)
    w.quiet_for(7)
    tcp.set(expected_buffer_max_bytes=4194304)
    w.after(6, "warning IPoIBMisconfigured: node001 limits TCP's buffers to 212992 bytes, expected "
               "at least 4194304")
    tcp.set(receive_buffer_max_bytes=4194304)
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
