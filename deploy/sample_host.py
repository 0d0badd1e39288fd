#!/usr/bin/env python3
"""Writes the sysfs of a made-up RDMA host: sample_host.py FOLDER

deploy/quickstart runs ibwatch on it where there is no hardware. The tests and the benchmark build
their own hosts from the same pieces.
"""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Optional, Sequence

Files = Mapping[str, object]

ACTIVE = {"state": "4: ACTIVE", "phys_state": "5: LinkUp"}
DOWN = {"state": "1: DOWN", "phys_state": "2: Polling"}
ERROR_COUNTERS = """
    symbol_error link_error_recovery link_downed port_rcv_errors port_rcv_remote_physical_errors
    port_rcv_switch_relay_errors port_xmit_discards port_xmit_constraint_errors
    port_rcv_constraint_errors local_link_integrity_errors excessive_buffer_overrun_errors
    VL15_dropped""".split()
TRAFFIC_COUNTERS = """
    port_rcv_data port_xmit_data port_rcv_packets port_xmit_packets unicast_rcv_packets
    unicast_xmit_packets multicast_rcv_packets multicast_xmit_packets port_xmit_wait""".split()
MLX5_COUNTERS = """
    rx_write_requests rx_read_requests rx_atomic_requests rx_dct_connect out_of_buffer
    out_of_sequence duplicate_request rnr_nak_retry_err packet_seq_err implied_nak_seq_err
    local_ack_timeout_err resp_local_length_error req_cqe_error resp_cqe_error req_cqe_flush_error
    resp_cqe_flush_error req_remote_access_errors resp_remote_access_errors
    req_remote_invalid_request roce_adp_retrans roce_adp_retrans_to roce_slow_restart
    roce_slow_restart_cnps roce_slow_restart_trans rx_icrc_encapsulated rp_cnp_ignored
    rp_cnp_handled np_ecn_marked_roce_packets np_cnp_sent""".split()
NETDEV_COUNTERS = """
    rx_bytes tx_bytes rx_packets tx_packets rx_errors tx_errors rx_dropped tx_dropped""".split()


def write(folder: Path, files: Files) -> None:
    """Writes each value with a newline, as the kernel does; bytes go in as they are."""
    for name, value in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    target.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def with_colons(number: int, digits: int, group: int) -> str:
    text = f"{number:0{digits}x}"
    return ":".join(text[at:at + group] for at in range(0, digits, group))


def pcie_function(speed: str = "32.0", lanes: int = 16) -> Files:
    """The files of a PCIe function that has trained to all it can do."""
    return {
        "current_link_speed": f"{speed} GT/s PCIe",
        "max_link_speed": f"{speed} GT/s PCIe",
        "current_link_width": lanes,
        "max_link_width": lanes,
        "aer_dev_correctable": "RxErr 0\nBadTLP 0\nTOTAL_ERR_COR 0",
        "aer_dev_nonfatal": "CmpltTO 0\nTOTAL_ERR_NONFATAL 0",
        "aer_dev_fatal": "DLP 0\nTOTAL_ERR_FATAL 0",
    }


@dataclass
class Adapter:
    name: str
    guid: int
    function: Path  # on the PCI bus
    folder: Path

    def port(self, number: int = 1) -> Path:
        return self.folder / "ports" / str(number)

    def add_port(self, number: int, rate: str, link_layer: str = "InfiniBand") -> Path:
        infiniband = link_layer == "InfiniBand"
        seed = self.guid % 251 + number
        packets = 41_000_000_000 + seed * 7_654_321
        traffic = [packets * 1021, packets * 1013, packets + 900, packets + 300, packets, packets,
                   900, 300, seed * 1234]
        write(self.port(number), {
            **ACTIVE,
            "link_layer": link_layer,
            "rate": rate,
            "lid": hex(seed + 1 if infiniband else 0),
            "sm_lid": hex(1 if infiniband else 0),
            "gids/0": with_colons(0xFE80 << 112 | self.guid + number, 32, 4),
            "hw_counters/lifespan": 10,
        })
        write(self.port(number) / "counters", dict.fromkeys(ERROR_COUNTERS, 0))
        write(self.port(number) / "counters", dict(zip(TRAFFIC_COUNTERS, traffic)))
        write(self.port(number) / "hw_counters", dict.fromkeys(MLX5_COUNTERS, 0))
        write(self.port(number) / "hw_counters",
              {"rx_write_requests": seed * 3_456_789, "rx_read_requests": seed * 98_765})
        return self.port(number)


class Host:
    def __init__(self, root: Path) -> None:
        self.sysfs = root / "sys"
        self.procfs = root / "proc"
        self.adapters = 0
        self.netdevs = 0
        for folder in self.sysfs / "class/infiniband", self.sysfs / "class/net", self.procfs:
            folder.mkdir(parents=True)
        write(self.procfs, {
            "net/route": "Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT",
            "sys/net/core/rmem_max": 212_992,
            "sys/net/core/wmem_max": 212_992,
        })

    def add_adapter(self, name: str, rate: str = "400 Gb/sec (4X NDR)",
                    link_layer: str = "InfiniBand", bridges: int = 1,
                    function: Optional[Path] = None) -> Adapter:
        """A one-port card below `bridges` PCIe functions: 1 for a slot, 3 behind a switch. Or the
        given `function` of a card that is already there."""
        self.adapters += 1
        if not function:
            function = self.sysfs / f"devices/pci{self.adapters:04x}:00"
            for bus in range(bridges + 1):
                function /= f"{self.adapters:04x}:{bus:02x}:00.0"
                write(function, pcie_function())
        write(function, {"vendor": "0x15b3",
                         "class": "0x020700" if link_layer == "InfiniBand" else "0x020000"})
        link(self.sysfs / "bus/pci/devices" / function.name, function)
        link(function / "driver", self.sysfs / "bus/pci/drivers/mlx5_core")
        write(function / f"hwmon/hwmon{self.adapters}", {
            "name": "mlx5",
            "temp1_label": "asic",
            "temp1_input": 51_000 + self.adapters % 16 * 500,
            "temp1_highest": 64_000,
            "temp1_crit": 105_000,
        })

        # Locally administered, so that it is no real card's.
        guid = 0x0200_5E10_0000_0000 + self.adapters * 0x100
        adapter = Adapter(name, guid, function, function / "infiniband" / name)
        write(adapter.folder, {
            "node_type": "1: CA",
            "node_guid": with_colons(guid, 16, 4),
            "sys_image_guid": with_colons(guid, 16, 4),
            "node_desc": f"sample {name}",
            "fw_ver": "28.39.1002",
            "hca_type": "MT4129",
            "board_id": "MT_0000000838",
        })
        link(adapter.folder / "device", function)
        adapter.add_port(1, rate, link_layer)
        link(self.sysfs / "class/infiniband" / name, adapter.folder)
        return adapter

    def remove_rdma_device(self, adapter: Adapter) -> None:
        for device in (adapter.function / "infiniband").iterdir():
            (self.sysfs / "class/infiniband" / device.name).unlink()
        shutil.rmtree(adapter.function / "infiniband")

    def remove_card(self, adapter: Adapter) -> None:
        self.remove_rdma_device(adapter)
        for netdev in adapter.function.glob("net/*"):
            (self.sysfs / "class/net" / netdev.name).unlink()
        (self.sysfs / "bus/pci/devices" / adapter.function.name).unlink()
        shutil.rmtree(adapter.function)

    def add_netdev(self, name: str, adapter: Optional[Adapter] = None) -> Path:
        self.netdevs += 1
        folder = (adapter.function if adapter else self.sysfs / "devices/virtual") / "net" / name
        packets = 5_000_000 + self.netdevs * 12_345
        write(folder, {
            "type": 1,
            "ifindex": 100 + self.netdevs,
            "iflink": 100 + self.netdevs,
            "address": with_colons(0x0200_5E10_0000 + self.netdevs, 12, 2),
            "dev_port": 0,
            "flags": "0x1003",
            "operstate": "up",
            "carrier": 1,
            "carrier_changes": 1,
            "mtu": 1500,
            "speed": 400_000,
        })
        counts = [packets * 1400, packets * 1300, packets, packets + 70, 0, 0, 0, 0]
        write(folder / "statistics", dict(zip(NETDEV_COUNTERS, counts)))
        if adapter:
            link(folder / "device", adapter.function)
        link(self.sysfs / "class/net" / name, folder)
        return folder

    def add_ipoib(self, name: str, adapter: Adapter, port: int = 1) -> Path:
        folder = self.add_netdev(name, adapter)
        write(folder, {
            "type": 32,
            "address": with_colons(0x1087 << 128 | 0xFE80 << 112 | adapter.guid + port, 40, 2),
            "dev_port": port - 1,
            "mode": "datagram",
            "mtu": 4092,
            "pkey": "0xffff",
        })
        return folder

    def add_ipoib_child(self, parent: Path, pkey: int) -> Path:
        folder = self.add_netdev(f"{parent.name}.{pkey:04x}")
        write(folder, {name: (parent / name).read_bytes() for name in ("type", "address", "mtu")})
        write(folder, {
            "iflink": (parent / "ifindex").read_bytes(),
            "broadcast": with_colons(0xFFFFFFFF12401B << 96 | pkey << 80 | 0xFFFFFFFF, 40, 2),
            "parent": parent.name,
            "mode": "datagram",
            "pkey": f"0x{pkey:04x}",
        })
        return folder

    def add_bond(self, name: str, members: Sequence[Path], lacp: bool = False) -> Path:
        folder = self.add_netdev(name)
        if members:
            write(folder, {"type": (members[0] / "type").read_bytes()})
        write(folder / "bonding", {
            "mode": "802.3ad 4" if lacp else "active-backup 1",
            "slaves": " ".join(member.name for member in members),
            "active_slave": members[0].name if members and not lacp else b"",
            "primary": b"",
            "miimon": 100,
            "arp_interval": 0,
            "mii_status": "up" if members else "down",
            "ad_aggregator": 1 if lacp else b"",
        })
        for member in members:
            write(member / "bonding_slave", {
                "state": "active" if lacp or member == members[0] else "backup",
                "mii_status": "up",
                "link_failure_count": 0,
                "ad_aggregator_id": 1 if lacp else "N/A",
            })
        with open(self.sysfs / "class/net/bonding_masters", "a") as masters:
            masters.write(name + " ")
        return folder


def build_sample(root: Path, rate: str = "400 Gb/sec (4X NDR)") -> Host:
    """Two adapters under an IPoIB bond, one of them with a few errors, and a RoCE adapter."""
    host = Host(root)
    first, second = host.add_adapter("mlx5_0", rate), host.add_adapter("mlx5_1", rate, bridges=3)
    write(second.port() / "counters", {"symbol_error": 12, "link_downed": 1})
    members = [host.add_ipoib("ib0", first), host.add_ipoib("ib1", second)]
    host.add_ipoib_child(members[0], 0x8001)
    host.add_bond("bond0", members)

    roce = host.add_adapter("mlx5_2", "200 Gb/sec (4X HDR)", "Ethernet")
    write(roce.port(), {"gid_attrs/ndevs/0": "ens3"})
    write(host.add_netdev("ens3", roce), {"speed": 200_000})
    return host


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build_sample(Path(sys.argv[1]))
