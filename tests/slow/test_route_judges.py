"""Unreachable pairs, routes on each port and credit loops, against ibdmchk."""

import re
import signal
from collections import Counter

import pytest

import routing
from fabric_view import US, View
from rig import PROGRAM, Process
from sample_fabric import fat_tree


@pytest.fixture
def routed(simulate):
    def start(fabric=None, *flags):
        simulator = simulate(fabric, sm=False)
        routing.route_once(simulator, *flags)
        return simulator
    return start


def faults(view):
    return {sample.labels["node"]: sample.labels["fault"]
            for sample in view.find("infiniband_fabric_routing_info") if sample.labels.get("fault")}


def ports_by_routes(view):
    trunks = {(end.labels["guid"], end.labels["port"])
              for end in view.find("infiniband_fabric_port_info", peer_kind="switch")}
    return Counter(int(end.value) for end in view.find("infiniband_fabric_port_routes")
                   if end.value and (end.labels["guid"], end.labels["port"]) in trunks)


def judge(simulator):
    view, expected = routing.dump_routes(simulator), routing.ibdmchk(simulator)
    assert view.value("unreachable_pairs") == expected.unreachable
    if expected.cycle is not None:
        assert view.value("credit_loop_ports") == len(expected.cycle)
        assert ports_by_routes(view) == expected.ports_by_routes
    return view, expected


@pytest.mark.parametrize("engine", ["minhop", "ftree", "updn"])
@pytest.mark.parametrize("shape", [(4, 2, 8), (4, 4, 8, 4, 8)], ids=["two tiers", "three tiers"])
def test_a_healthy_tree(routed, shape, engine):
    view, expected = judge(routed(fat_tree(*shape), "-R", engine))
    assert expected.unreachable == 0 and expected.cycle == set() and faults(view) == {}
    assert {sample.value for sample in view.find("infiniband_fabric_routing_excess_routes")} == {0}


@pytest.mark.parametrize("fault, switch", [
    (routing.no_entry, "leaf02"), (routing.wrong_host, "leaf04"), (routing.loop, "spine01")])
def test_a_planted_fault(routed, fault, switch):
    simulator = routed()
    routing.plant(simulator, fault)
    view, expected = judge(simulator)
    assert faults(view) == {switch: fault.__name__}
    assert view.value("routing_pairs_cut", node=switch) == expected.unreachable > 0


def test_an_imbalance(routed):
    simulator = routed()
    routing.plant(simulator, routing.imbalance)
    view, expected = judge(simulator)
    assert expected.ports_by_routes[12] == 1 and view.where("port_routes", 12) == {("leaf02", 5)}


def test_a_cable_that_is_pulled_without_a_master(routed):
    simulator = routed()
    stale = routing.read_tables(simulator)
    simulator.console('Unlink "leaf02"[5]')
    view = routing.dump_routes(simulator)
    assert faults(view)["leaf02"] == "dead_port" and routing.read_tables(simulator) == stale
    cables = simulator.cable_list.read_text().splitlines(keepends=True)
    simulator.cable_list.write_text("".join(
        line for line in cables if not re.search(r"\{leaf02\} LID:\w+ PN:05", line)))
    assert view.value("unreachable_pairs") == routing.ibdmchk(simulator).unreachable > 0
    routing.route_once(simulator)
    view, expected = judge(simulator)
    assert expected.unreachable == 0 and faults(view) == {}


def test_a_command_waits_for_a_reroute_in_progress(routed):
    simulator = routed()
    simulator.console('Unlink "leaf02"[5]')
    output = simulator.folder / "dump"
    with output.open("wb") as file, Process(
            simulator.folder, PROGRAM, "dump", "--collector.fabric", "--collector.routes",
            "--log.level=debug", env=simulator.env(US), stdout=file) as dump:
        dump.wait_for_log("routes: judged")
        dump.process.send_signal(signal.SIGSTOP)  # however long OpenSM takes
        routing.route_once(simulator)
        dump.process.send_signal(signal.SIGCONT)
        assert dump.process.wait(60) == 0
    assert View(output.read_text()).value("unreachable_pairs") == 0


def test_a_ring(routed):
    simulator = routed(routing.ring(5), "-R", "minhop")
    view, expected = judge(simulator)
    # There is a cycle each way round, and either is a right answer.
    assert len(expected.cycle) == 5 and routing.cycle_in(view) in (
        expected.cycle, {(switch, 5 - port) for switch, port in expected.cycle})
    routing.route_once(simulator, *routing.updn_engine(simulator, "ring01"))
    view, expected = judge(simulator)
    assert expected.cycle == set() and faults(view) == {}


def test_four_lids_for_each_port(routed):
    """ibdmchk cannot judge an LMC above 0."""
    simulator = routed(None, "-l", "2", "-r")
    view = routing.dump_routes(simulator)
    assert view.value("unreachable_pairs") == 0 and view.port("routes", "leaf04", 4) == 4
    tables = routing.read_tables(simulator)
    del tables["leaf02"][routing.lids(simulator)["node016"] + 2]
    routing.route_once(simulator, "-l", "2", *routing.file_engine(simulator, tables))
    assert routing.dump_routes(simulator).value("unreachable_pairs") == 4
