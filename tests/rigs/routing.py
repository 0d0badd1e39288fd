"""Plants faults in the forwarding tables of a SimulatedFabric, and asks ibdmchk about them.

Tables are {switch: {LID: exit port}}, by the nodes' short names.
"""

import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from fabric_view import US, View
from rig import PROGRAM, run, tool
from sample_fabric import Fabric, connect
from toolbox import opensm_settings

MANAGER = "node002"


def ring(size):
    """Each switch has a host on port 1, and the next switch on port 2."""
    fabric = Fabric()
    switches = fabric.add_switches("ring", size, 4)
    for number, switch in enumerate(switches):
        connect(switch, 1, fabric.add(f"node{number + 1:03} mlx5_0"), 1)
        connect(switch, 2, switches[(number + 1) % size], 3)
    return fabric


def lids(simulator):
    """The base LID of each node."""
    ports = simulator.run(US, "ibnetdiscover", "-p").stdout
    return {name: int(lid)
            for lid, name in re.findall(r"^(?:CA|SW) +(\d+) .*?'([^' ]+)", ports, re.M)}


def read_tables(simulator):
    """As dump_fts reads them from the switches."""
    names = {node.guid: name for name, node in simulator.nodes.items()}
    tables = {}
    for line in simulator.run(US, "dump_fts", "-n").stdout.splitlines():
        if found := re.match(r"Unicast lids.* guid (0x\w+)", line):
            table = tables[names[int(found[1], 16)]] = {}
        elif found := re.match(r"(0x\w{4}) (\d{3})", line):
            table[int(found[1], 16)] = int(found[2])
    return tables


def route_once(simulator, *flags):
    """Runs OpenSM for one sweep, which leaves the subnet without a master. Its list of the cables
    is kept for ibdmchk()."""
    home = Path(tempfile.mkdtemp(dir=simulator.folder))
    (home / "conf").write_text(opensm_settings(home))
    run(tool("opensm"), "-F", home / "conf", "-f", home / "log", "-o", "-D", "0x43", *flags,
        cwd=simulator.folder, timeout=600,
        env={**simulator.env(MANAGER), "OSM_CACHE_DIR": str(home), "OSM_TMP_DIR": str(home)})
    simulator.cable_list = home / "opensm-subnet.lst"


def file_engine(simulator, tables):
    """The flags with which OpenSM loads these tables. A LID that is left out gets no entry."""
    path = simulator.folder / "planted-tables"
    path.write_text("".join(
        f"Unicast lids of switch guid {simulator.guid(switch)} :\n" +
        "".join(f"0x{lid:04x} {port:03} \n" for lid, port in table.items())
        for switch, table in tables.items()))
    return "-R", "file", "-U", path


def updn_engine(simulator, root):
    (simulator.folder / "roots").write_text(simulator.guid(root) + "\n")
    return "-R", "updn", "-a", simulator.folder / "roots"


def plant(simulator, fault):
    """Has one of the functions below change the tables, while no subnet manager runs."""
    tables = read_tables(simulator)
    fault(tables, lids(simulator))
    route_once(simulator, *file_engine(simulator, tables))
    assert read_tables(simulator) == tables


# For fat_tree(4, 2, 8): a leaf has hosts on ports 1 to 4, and spine01 on ports 5 and 7.

def no_entry(tables, lid):
    del tables["leaf02"][lid["node016"]]


def wrong_host(tables, lid):
    tables["leaf04"][lid["node016"]] = 3


def loop(tables, lid):
    tables["leaf02"][lid["node016"]], tables["spine01"][lid["node016"]] = 5, 3


def imbalance(tables, lid):
    tables["leaf02"].update({each: 5 for each, port in tables["leaf02"].items() if port > 4})


class Verdict(NamedTuple):
    unreachable: int
    cycle: set | None  # of (switch, port); None if ibdmchk did not look, as paths are missing
    ports_by_routes: Counter  # how many ports between switches have so many routes


def ibdmchk_command(simulator):
    """Writes the tables that the switches hold now. The command runs in the simulator's folder."""
    (simulator.folder / "tables.fdbs").write_text("".join(
        f"dump_ucast_routes: Switch {simulator.guid(switch)}\nLID    : Port : Hops : Optimal\n" +
        "".join(f"0x{lid:04X} : {port:03}  : 00   : yes\n" for lid, port in table.items())
        for switch, table in read_tables(simulator).items()))
    (simulator.folder / "empty.mcfdbs").touch()
    return tool("ibdmchk"), "-s", simulator.cable_list, "-f", "tables.fdbs", "-m", "empty.mcfdbs"


def ibdmchk(simulator):
    """It crashes after it has printed its verdict, so its exit status says nothing."""
    text = run(*ibdmchk_command(simulator), cwd=simulator.folder, check=False,
               errors="replace").stdout
    names = {node.guid: name for name, node in simulator.nodes.items()}
    missing = re.search(r"Found (\d+) missing paths", text)
    assert missing or re.search(r"Scanned:\d+ CA to CA paths", text), text
    cycle = {(names[int(guid, 16)], int(port)) for guid, port in re.findall(
        r"S(\w{16})/U1/P(\d+)", text.partition("Found credit loop")[2])}
    cycle = {end for end in cycle if simulator.nodes[end[0]].is_switch}  # it starts from a host
    assert missing or cycle or "no credit loops found" in text, text
    histogram = text.partition("NUM-DLIDS")[2].partition("---")[0]
    return Verdict(int(missing[1]) if missing else 0, None if missing else cycle, Counter({
        int(routes): int(ports) for routes, ports in re.findall(r"([1-9]\d*) +(\d+)", histogram)}))


def dump_routes(simulator, *flags):
    return View(simulator.run(US, PROGRAM, "dump", "--collector.fabric", "--collector.routes",
                              *flags).stdout)


def cycle_in(view):
    words = view.labels("infiniband_fabric_credit_loop_info").get("cycle", "")
    return {(switch, int(port)) for switch, port in re.findall(r"(\w+) port (\d+)", words)}
