"""A trace, the roots of congestion, and faults of routes and partitions on the status page."""

import json

import pytest
from selenium.webdriver import Keys

import routing
from browser import Browser
from journal_view import await_event
from rig import PROGRAM, run, wait_until
from sample_fabric import connect, fat_tree
from stalling import slowed, stalling

pytestmark = pytest.mark.release_only

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_trace_is_drawn_and_shared(folder, started, simulate, watch):
    tree = fat_tree(4, 2, 8)
    tree.nodes["leaf04"].name = MARKUP
    connect(tree.nodes["leaf02"], 3, tree.nodes["node007"], 1, "1xHDR")
    fabric = simulate(tree)
    watcher = watch(fabric, "--alerts.hold=0s")
    browser = started(Browser(folder))
    browser.get(f"http://{watcher.address}/")
    browser.wait_for("#map a.warning")
    browser.execute_script("document.querySelector('#trace input').focus()")
    browser.type("node007", Keys.TAB, "node014", Keys.ENTER)

    browser.wait_for("#details", "! LinkDegraded")
    trace = json.loads(watcher.request("/api/v1/trace?from=node007&to=node014").body)
    for direction, tone in ("forward", "first"), ("back", "second"):
        hops = trace[direction]
        assert [text.split("\n")[0] for text in browser.texts(f"#details .{direction} tbody a")] \
            == [f"{hop['node']} port {hop['port']}" for hop in hops]
        assert len(browser.texts(f"#map a:has(.glow.{tone})")) == len(hops) == 4
    assert {text.split(":")[0] for text in browser.texts("#map a.lit:has(.box)")} == {
        hop["node"] for hop in trace["forward"][1:] + trace["back"][1:]}
    assert MARKUP in browser.texts("#details")[0] and len(browser.texts("img")) == 1
    for width in 390, 1440:
        browser.resize(width, "trace")
        assert browser.overflows("html, #details .scroll") == []
    assert browser.get_log("browser") == []

    assert browser.current_url.endswith("/#from=node007&to=node014")
    browser.refresh()
    browser.wait_for("#details .back", "arrives after 4 links")
    assert browser.find_element("css selector", "#trace input").get_property("value") == "node007"

    browser.get(f"http://{watcher.address}/#from=node007&to=ndoe014")
    browser.wait_for("#details", "did you mean node014?")
    assert browser.texts("#map .glow.first") == [] and browser.texts("#notices") == [""]

    fabric.sm.stop()
    fabric.console(f'Unlink "leaf02"[{trace["forward"][1]["port"]}]')
    browser.get(f"http://{watcher.address}/#from=node007&to=node014")
    browser.wait_for("#details .forward", "✕ dead port")
    browser.wait_for("#map a.tone-fault", "leaf02")
    browser.resize(1440, "broken-trace")


def test_a_victim_leads_to_its_root_and_the_jam_is_an_event(folder, started, simulate, watch):
    tree = slowed(fat_tree(2, 2, 4))
    tree.nodes["node004"].name = MARKUP
    fabric = simulate(tree)
    watcher = watch(fabric, "--fabric.interval=500ms", "--alerts.disable=LinkDegraded")
    browser = started(Browser(folder))
    with stalling(fabric, [("leaf01", 3), ("spine01", 2), ("leaf02", 2)]):
        await_event(watcher, "congestion", "took packets slowly")
        browser.get(f"http://{watcher.address}/#link={fabric.guid('leaf01')}:3")
        browser.wait_for("#subnets .root", f"Root of congestion, 2 victims {MARKUP} port 1 takes")
        browser.wait_for("#map a:has(.glow.hot)", f"leaf02 port 2 to {MARKUP}")
        browser.wait_for("#details .congestion", "Victim of congestion This link is held up")
        browser.wait_for("#events li", "led to a host that took packets slowly")
        browser.resize(1440, "congestion", 1300)
        browser.click("#details a", "Go to the root, leaf02 port 2")
        browser.wait_for("#details .congestion", "Root of congestion")
    assert MARKUP in browser.texts("#details h2")[0] and len(browser.texts("img")) == 1


def test_faults_of_routes_and_partitions_mark_only_their_own_places(folder, started, simulate,
                                                                    watch):
    tree = fat_tree(4, 2, 8)
    twin = tree.add("twin mlx4_0", 2)
    for port, mode in (1, "4xHDR"), (2, "4xQDR"):
        tree.nodes[f"spine0{port}"].ports += 1
        connect(tree.nodes[f"spine0{port}"], 9, twin, port, mode)
    fabric = simulate(tree, sm=False)
    routing.route_once(fabric)
    loaded, declared = folder / "loaded.conf", folder / "declared.conf"
    loaded.write_text("Default=0x7fff, ipoib, rate=16 : ALL=full ;\n")
    declared.write_text(loaded.read_text() + f"storage=0x10 : {twin.guid + 2:#x} ;\n")
    watcher = watch(fabric, "--alerts.hold=0s", "--collector.routes", "--routes.interval=500ms",
                    "--collector.partitions", f"--partitions.file={declared}",
                    "--partitions.interval=500ms")
    wait_until(lambda: watcher.scrape("?collect[]=routes").find(
        "infiniband_fabric_unreachable_pairs"), "the tables")
    tables = routing.read_tables(fabric)
    routing.no_entry(tables, routing.lids(fabric))
    fabric.start_sm("node002", "-P", loaded, *routing.file_engine(fabric, tables))

    def places_of(name):
        health = json.loads(watcher.request("/api/v1/health").body)
        return {key for key, positions in health["concerns"].items() for position in positions
                if health["alerts"][position]["labels"]["alertname"] == f"InfiniBand{name}"}

    assert wait_until(lambda: places_of("RouteBroken"), "the break") == {
        f"node/{fabric.guid('leaf02')}"}
    for name in "PartitionMismatch", "IPoIBGroupMismatch":
        assert wait_until(lambda: places_of(name), name) == {
            f"node/{fabric.guid('twin')}", f"cable/{fabric.guid('spine02')}:9"}
    trace = json.loads(watcher.request("/api/v1/trace?from=node005&to=node006").body)
    assert trace["verdict"] == "ok"

    browser = started(Browser(folder))
    browser.get(f"http://{watcher.address}/")
    browser.click("#alerts a", "switch leaf02 has no entry")
    browser.wait_for("#details", "RouteBroken")
    browser.wait_for("#events li", "Rerouted")
    browser.resize(1440, "route-broken", 1400)
    watcher.stop()
    assert "switch leaf02 has no entry" in run(PROGRAM, "report",
                                               f"--path.state={folder}/state").stdout
