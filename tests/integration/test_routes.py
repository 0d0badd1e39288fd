"""The routes collector on ibsim. tests/slow/test_route_judges.py compares it with ibdmchk."""

import pytest

import routing
from fabric_view import US, View
from journal_view import await_event, events
from rig import PROGRAM, wait_until
from sample_fabric import fat_tree
from sample_phy import Hardware

FAST = "--collector.routes", "--routes.interval=500ms"


def check(simulator, *flags):
    return simulator.run(US, PROGRAM, "check", "--scope=fabric", "--collector.fabric",
                         "--collector.routes", *flags, check=False)


def routes(daemon):
    return View(daemon.request("/metrics?collect[]=routes").body.decode())


def test_check_names_a_broken_route_once_and_a_silence_holds_it_back(folder, simulate):
    fabric = simulate(sm=False)
    routing.route_once(fabric)
    tables, lid = routing.read_tables(fabric), routing.lids(fabric)
    routing.wrong_host(tables, lid)
    fabric.start_sm("node002", *routing.file_engine(fabric, tables))
    state = f"--path.state={folder}/state"
    done = check(fabric, state)
    assert done.returncode == 2, done.stdout
    assert (f"switch leaf04 sends packets for node016 mlx5_0 (LID {lid['node016']}) to the wrong "
            "host, on port 3; pairs of hosts cut: 15") in done.stdout
    assert "NodeUnresponsive" not in done.stdout
    fabric.run(US, PROGRAM, "silence", "leaf04", "--for=1h", "--collector.fabric", state)
    assert check(fabric, state).returncode == 0


def test_a_reroute_is_one_event_and_no_fault(fabric, watch):
    # The hold is OpenSM's time to reroute on a busy machine.
    daemon = watch(fabric, *FAST, "--alerts.hold=3s")
    before = wait_until(lambda: (view := routes(daemon)).value("unreachable_pairs") == 0 and view,
                        "the tables")
    used = before.port("routes", "leaf02", 5) + before.port("routes", "spine01", 3)
    old = routing.read_tables(fabric)
    fabric.console('Unlink "leaf02"[5]')
    event = await_event(daemon, "routes_changed")
    daemon.expect_alerts("critical LinkDown: leaf02 port 5 to spine01 port 3 is down; routes that "
                         f"used the link: {used:.0f}")
    hosts = [lid for name, lid in routing.lids(fabric).items() if name.startswith("node")]
    changed = {switch: sum(table[lid] != old[switch][lid] for lid in hosts)
               for switch, table in routing.read_tables(fabric).items()}
    assert {each["node"]: each["entries"] for each in event["changed"]} == {
        switch: count for switch, count in changed.items() if count}
    assert event["entries"] == sum(changed.values())
    assert routes(daemon).value("unreachable_pairs") == 0
    assert events(daemon, "kind=routes_changed&target=leaf02") == [event]
    assert "RouteBroken" not in str(events(daemon))


@pytest.mark.release_only
def test_adaptive_routing_is_read_where_a_switch_answers(folder, simulate):
    hardware = Hardware(folder / "hardware", fat_tree(4, 2, 8))
    fabric = simulate(hardware.fabric, sm=False)
    routing.route_once(fabric)
    routing.plant(fabric, routing.imbalance)
    view = routing.dump_routes(fabric)  # ibsim lets the question time out
    assert view.value("unreachable_pairs") == 0
    assert view.where("routing_excess_routes", 9) == {("leaf02",)}
    hardware.node("leaf02").routes_adaptively = True
    hardware.write("leaf02")
    fabric.attach(hardware)
    view = routing.dump_routes(fabric)
    assert view.where("routing_adaptive") == {("leaf02",)}
    assert view.value("routing_excess_routes", node="leaf02") == 0
    assert not any(request.is_write for request in fabric.vendor_requests())
