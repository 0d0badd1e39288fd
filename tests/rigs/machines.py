"""A gallery of made-up servers, each as its maker builds it, and healthy."""

from sample_host import DOWN, Adapter, Host, link, pcie_function, with_colons, write

MACHINES = {}
NDR, HDR, EDR = "400 Gb/sec (4X NDR)", "200 Gb/sec (4X HDR)", "100 Gb/sec (4X EDR)"


class Machine(Host):
    """`rails` are the adapters that carry its work, and `bonds` the members of each bond."""

    def __init__(self, root):
        super().__init__(root)
        self.rails, self.bridge, self.interfaces, self.bonds = [], [], {}, {}
        self.gbps = None

    def add_next(self, *arguments, **options):
        return self.add_adapter(f"mlx5_{self.adapters}", *arguments, **options)

    def add_rail(self, rate, **options):
        rail = self.add_next(rate, **options)
        self.rails.append(rail)
        self.interfaces[rail.name] = self.add_ipoib(f"ib{len(self.rails) - 1}", rail)
        self.gbps = int(rate.split()[0])
        return rail

    def add_function(self, card, number, *arguments):
        """Another PCI function of a card."""
        other = self.add_next(*arguments, function=card.function.with_suffix(f".{number}"))
        for name in "sys_image_guid", "board_id", "hca_type":
            write(other.folder, {name: (card.folder / name).read_bytes()})
        write(other.function, {name: (card.function / name).read_bytes()
                               for name in pcie_function()})
        return other

    def add_ethernet(self, name, adapter, gbps, port=1, **files):
        netdev = self.add_netdev(name, adapter)
        write(netdev, {"speed": gbps * 1000, **files})
        write(adapter.port(port), {"gid_attrs/ndevs/0": name})
        return netdev

    def add_storage_card(self):
        """Two Ethernet ports, of which the second was never cabled."""
        card = self.add_next(HDR, "Ethernet")
        self.add_ethernet("ens1f0", card, 200)
        spare = self.add_function(card, 1, HDR, "Ethernet")
        write(spare.port(), {**DOWN, "phys_state": "3: Disabled"})
        self.add_ethernet("ens1f1", spare, 200, speed=-1, carrier=0, operstate="down")

    def add_bridge(self, board):
        card = self.add_next("100 Gb/sec (2X HDR)")
        write(card.folder, {"board_id": board})
        set_link(card.function, "16.0", 2, own=("32.0", 16))
        self.bridge = [card, *(self.add_function(card, number, "100 Gb/sec (2X HDR)")
                               for number in (1, 2, 3))]
        for function in self.bridge:
            write(self.add_ipoib(f"ibs{function.name}", function), {"carrier": 0, "mtu": 2044})

    def add_virtual_function(self, card, *arguments):
        function = self.add_function(card, 2 + self.adapters % 6, *arguments)
        link(function.function / "physfn", card.function)
        write(function.folder, {"hca_type": "MT4126"})
        for sensor in function.function.glob("hwmon/*/temp*"):
            sensor.unlink()
        return function


def set_link(function, speed, lanes, own=None):
    """The slot has this speed and width, and so has the card, unless it has its `own`."""
    write(function.parent, pcie_function(speed, lanes))
    write(function, pcie_function(speed, lanes))
    if own:
        write(function, {"max_link_speed": f"{own[0]} GT/s PCIe", "max_link_width": own[1]})


def add_gpu_beside(adapter):
    """Below another port of the card's PCIe switch."""
    port = adapter.function.parent.with_name(adapter.function.parent.name.replace(":00.", ":01."))
    write(port / adapter.function.name.replace(":03:", ":04:"),
          {"vendor": "0x10de", "class": "0x030200"})


def remove_files(folder, *patterns):
    for pattern in patterns:
        for path in sorted(folder.glob(pattern), reverse=True):
            path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()


def rebrand(machine, adapter, counters, driver, vendor):
    """Turns an mlx5 card into another maker's, which has no PMA, board ID or sensors."""
    remove_files(adapter.folder, "board_id", "hca_type", "ports/1/*counters/*", "ports/1/counters")
    remove_files(adapter.function, "hwmon/*/*", "driver")
    link(adapter.function / "driver", machine.sysfs / "bus/pci/drivers" / driver)
    write(adapter.function, {"vendor": vendor})
    write(adapter.port(), {f"hw_counters/{name}": count for name, count in counters.items()})


def machine(build):
    def make(root):
        built = Machine(root)
        build(built)
        return built
    MACHINES[build.__name__] = make
    return make


@machine
def h100(m):
    for _ in range(8):
        rail = m.add_rail(NDR, bridges=3)
        add_gpu_beside(rail)
        write(next(rail.function.glob("hwmon/*")),
              {"temp2_label": "Module0", "temp2_input": 61_000, "temp2_crit": 70_000})
    write(rail.port(), {"counters/port_rcv_constraint_errors": 255})
    m.add_storage_card()


@machine
def b200(m):
    for number in range(8):
        add_gpu_beside(m.add_rail(NDR, bridges=3))
        if number == 3:
            m.add_bridge("MT_0000001121")
    m.add_storage_card()


@machine
def b300(m):
    """Each ConnectX-8 is a Gen6 switch for its GPU, under a Gen5 uplink, and has four planes."""
    m.add_bridge("NVD0000000079")
    for number in range(8):
        rail = m.add_rail("800 Gb/sec (4X XDR)", bridges=3)
        add_gpu_beside(rail)
        set_link(rail.function, "64.0", 16)
        write(rail.function.parents[1], {"max_link_speed": "64.0 GT/s PCIe"})
        write(rail.folder, {"hca_type": "MT4131", "ports/1/cap_mask": "0x00000400"})
        smi = Adapter(f"smi{number}", rail.guid, rail.function,
                      rail.folder.with_name(f"smi{number}"))
        for plane in range(1, 5):
            write(smi.add_port(plane, "200 Gb/sec (1X XDR)"), {"cap_mask": "0x00000000"})
        link(smi.folder / "device", rail.function)
        link(m.sysfs / "class/infiniband" / smi.name, smi.folder)


@machine
def cloud_guest(m):
    """Both functions are virtual, and neither has a link to its physical function."""
    m.front_end = m.add_next(EDR, "Ethernet", bridges=0)
    for function in m.front_end, m.add_rail(NDR, bridges=0):
        write(function.folder, {"hca_type": "MT4126"})
        write(function.function,
              {"device": "0x101e", "current_link_speed": "Unknown", "current_link_width": 0})
        remove_files(function.function, "hwmon/*/*")
    synthetic = m.add_netdev("eth0")
    link(synthetic / "device", m.sysfs / "devices/vmbus/network")
    link(synthetic / "device/driver", m.sysfs / "bus/vmbus/drivers/hv_netvsc")
    link(m.add_ethernet("enP1s1", m.front_end, 100) / "master", synthetic)


@machine
def bluefield(m):
    """In switchdev mode: an uplink, representors with and without a function, and one VF."""
    card = m.add_next(HDR, "Ethernet", bridges=3)
    m.rails, m.gbps = [card], 200
    m.add_ethernet("p0", card, 200, phys_port_name="p0")
    for port, name in (2, "pf0vf0"), (3, "pf0vf1"):
        card.add_port(port, HDR, "Ethernet")
        m.add_ethernet(name, card, 200, port, phys_port_name=name)
    write(card.add_port(4, HDR, "Ethernet"), DOWN)
    m.add_virtual_function(card, HDR, "Ethernet")


@machine
def roce_lag(m):
    """Two ports of one card, under one RDMA device."""
    card = m.add_adapter("mlx5_bond_0", HDR, "Ethernet")
    second = m.add_function(card, 1, HDR, "Ethernet")
    members = [m.add_ethernet("ens2f0", card, 200), m.add_ethernet("ens2f1", second, 200)]
    m.remove_rdma_device(second)
    write(m.add_bond("bond0", members, lacp=True), {"speed": 400_000})
    write(card.port(), {"gid_attrs/ndevs/0": "bond0"})
    m.rails, m.gbps, m.bonds = [card], 200, {"bond0": members}


@machine
def socket_direct(m):
    main, m.auxiliary = m.add_rail(HDR), m.add_next(HDR)
    write(m.auxiliary.folder, {"sys_image_guid": with_colons(main.guid, 16, 4)})
    for half in main, m.auxiliary:
        set_link(half.function, "8.0", 16, own=("16.0", 16))


@machine
def broadcom(m):
    """Linux 6.1 calls its 50GbE port 4X EDR."""
    card = m.add_adapter("bnxt_re0", EDR, "Ethernet")
    rebrand(m, card, {"rx_pkts": 1}, "bnxt_en", "0x14e4")
    set_link(card.function, "8.0", 8, own=("16.0", 16))
    m.add_ethernet("ens1np0", card, 50)
    m.rails, m.gbps = [card], 50


@machine
def efa(m):
    for number in range(4):
        card = m.add_adapter(f"rdmap{number}s0", EDR, "Unknown", bridges=0)
        rebrand(m, card, {"tx_bytes": 7001, "rx_bytes": 2 ** 40, "tx_pkts": 9, "rx_pkts": 11},
                "efa", "0x1d0f")
        m.rails.append(card)
    m.gbps = 100


@machine
def omni_path(m):
    """The driver gives all cards the first one's system GUID."""
    for number in range(2):
        card = m.add_adapter(f"hfi1_{number}", EDR)
        rebrand(m, card, {"TxWords": 5}, "hfi1", "0x8086")
        set_link(card.function, "8.0", 16)
        m.rails.append(card)
        m.interfaces[card.name] = m.add_ipoib(f"ib{number}", card)
        write(card.folder, {"sys_image_guid": with_colons(m.rails[0].guid, 16, 4)})
    m.gbps = 100


@machine
def back_to_back(m):
    """One of two hosts without a switch: a card of two ports, in an older slot, under a bond."""
    card = m.add_rail(EDR)
    set_link(card.function, "8.0", 16, own=("16.0", 16))
    second = m.add_function(card, 1, EDR)
    m.rails.append(second)
    m.interfaces[second.name] = m.add_ipoib("ib1", second)
    m.bonds = {"bond0": list(m.interfaces.values())}
    m.add_bond("bond0", m.bonds["bond0"])
