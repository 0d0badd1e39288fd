"""A trace and the roots of congestion on the status page."""

import json

import pytest
from selenium.webdriver import Keys

from browser import Browser
from sample_fabric import connect, fat_tree

pytestmark = pytest.mark.release_only

MARKUP = "<img src=x onerror=alert(1)>"

# Adds a root of congestion and a victim to the agent's links.
CONGEST = """
const realFetch = fetch;
window.fetch = async (url, options) => {
  const response = await realFetch(url, options);
  if (!String(url).includes("links?scope=fabric")) return response;
  const body = await response.json();
  const [root, congestion] = PLANTED;
  for (const link of body.links) link.congestion = congestion[link.cable];
  body.roots = [{...root, congestion: congestion[`${root.guid}:${root.port}`]}];
  return Response.json(body);
};"""


def test_a_trace_is_drawn_and_shared_and_a_victim_leads_to_its_root(folder, started, simulate,
                                                                    watch):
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

    root = {"guid": fabric.guid("leaf01"), "node": "leaf01", "port": 3}
    congestion = {
        f"{root['guid']}:3": {"role": "root", "kind": "slow_receiver", "victims": 1,
                              "summary": f"{MARKUP} takes packets slowly."},
        f"{fabric.guid('leaf03')}:5": {"role": "victim", "kind": "slow_receiver", "root": root,
                                       "summary": "This link waits for node003."}}
    browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {
        "source": CONGEST.replace("PLANTED", json.dumps([root, congestion]))})
    assert browser.current_url.endswith("/#from=node007&to=node014")
    browser.refresh()
    browser.wait_for("#details .back", "arrives after 4 links")
    assert browser.find_element("css selector", "#trace input").get_property("value") == "node007"
    browser.wait_for("#subnets .root", f"Root of congestion, 1 victim {MARKUP} takes")
    browser.wait_for("#map a:has(.glow.hot)", "leaf01 port 3 to node003")

    browser.get(f"http://{watcher.address}/#from=node007&to=ndoe014")
    browser.wait_for("#details", "did you mean node014?")
    assert browser.texts("#map .glow.first") == [] and browser.texts("#notices") == [""]

    browser.get(f"http://{watcher.address}/#link={fabric.guid('leaf03')}:5")
    browser.wait_for("#details .congestion", "Victim of congestion This link waits")
    browser.resize(1440, "congestion")
    browser.click("#details a", "Go to the root, leaf01 port 3")
    browser.wait_for("#details .congestion", "Root of congestion")
    assert "node003" in browser.texts("#details h2")[0] and len(browser.texts("img")) == 1

    fabric.sm.stop()
    fabric.console(f'Unlink "leaf02"[{trace["forward"][1]["port"]}]')
    browser.get(f"http://{watcher.address}/#from=node007&to=node014")
    browser.wait_for("#details .forward", "✕ dead port")
    browser.wait_for("#map a.tone-fault", "leaf02")
    browser.resize(1440, "broken-trace")
