"""The status page's timeline and histories, in Chromium."""

import json
import re
from datetime import datetime, timedelta, timezone

import pytest
from selenium.webdriver import Keys

from browser import Browser
from journal_view import await_event
from rig import wait_until
from sample_fabric import fat_tree
from sample_host import ACTIVE, DOWN, write

pytestmark = pytest.mark.release_only

CABLE = "leaf02 port 3 to node009 mlx5_0 port 1"
MARKUP = "<img src=x onerror=alert(1)>"
LISTED = "#events .events > li"
HISTORY = "#history .events > li"
QUANTUM = 0xd2f0

# Makes the status that of a bundle.
AS_BUNDLE = """{
  const plain = fetch;
  window.fetch = async (url, options) => {
    const response = await plain(url, options);
    if (!String(url).endsWith("/status")) return response;
    return Response.json({ ...await response.json(), bundle: %s });
  };
}"""


@pytest.fixture
def browser(folder, started):
    return started(Browser(folder))


def await_kinds(browser, *kinds):
    wait_until(lambda: tuple(browser.texts(f"{LISTED} > b")) == kinds, kinds)


def focus(browser, selector):
    browser.execute_script("document.querySelector(arguments[0]).focus()", selector)


def test_a_fabric_s_past(browser, simulate, watch):
    tree = fat_tree(12, 6, 12)
    tree.nodes["leaf01"].name = MARKUP
    tree.nodes["leaf02"].device_id = QUANTUM
    fabric = simulate(tree)
    watcher = watch(fabric, "--fabric.interval=1h")

    def play(kind, words, *commands):
        fabric.console(*commands)
        assert watcher.reload()
        return await_event(watcher, kind, words)
    play("link_down", CABLE, 'Unlink "leaf02"[3]', 'Unlink "leaf01"[4]')
    play("link_up", CABLE, 'ReLink "leaf02"[3]')
    cut = play("link_down", "switches", *(f'Unlink "leaf{leaf:02}"' for leaf in range(3, 13)))

    browser.get(f"http://{watcher.address}/?kind=link_down,link_up")
    await_kinds(browser, "Link down", "Link up", "Link down", "Link down")
    browser.wait_for(LISTED, f"{MARKUP} port 4")
    assert len(browser.texts("img")) == 1 and browser.texts("#event-count") == ["4 events"]
    assert len(browser.texts("#events .places li")) == 3
    assert f"100 of {len(cut['places']) - 3} more" in browser.wait_for("#events .places button")
    focus(browser, "#events .places button")
    browser.type(Keys.ENTER)
    wait_until(lambda: len(browser.texts("#events .places li")) == 103, "more places")
    browser.resize(360)
    assert browser.overflows("html, #timeline, #filter") == []
    browser.resize(1280)

    # Only the search knows a part of a name.
    for text in "leaf02 port 3", "node[009-010]", "DE009":
        browser.execute_script("document.querySelector('#filter [name=target]').select()")
        focus(browser, "#filter [name=target]")
        browser.type(text, Keys.ENTER)
        await_kinds(browser, "Link up", "Link down")
    assert browser.current_url.endswith("?kind=link_down%2Clink_up&target=DE009")
    browser.type("/x", Keys.ENTER)
    browser.wait_for("#events", "No event names “DE009/x”")
    browser.back()
    browser.click(f"{LISTED} a", f"{CABLE} came up")
    browser.wait_for("#details h2", CABLE)
    browser.wait_for(HISTORY, f"{CABLE} went down")
    assert not [text for text in browser.texts(HISTORY) if MARKUP in text]
    fabric.console('PerformanceSet "leaf02"[3] PortCounters.PortXmitWait=900000000',
                   'PerformanceSet "node009"[1] PortCounters.PortXmitWait=7')
    assert watcher.reload()
    assert re.fullmatch(r"Stalled\t[\d.]+%\twaits; share unknown",
                        browser.wait_for("#details tr", "share unknown"))
    browser.type(Keys.ESCAPE)
    browser.wait_for("#events a:focus", CABLE)

    # In a crowd, the places that were asked for come first.
    browser.type("/", "leaf11")
    browser.wait_for("#results a", "leaf11")
    browser.type(Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ENTER)
    await_kinds(browser, "Link down")
    assert all("leaf11" in text for text in browser.texts("#events .places li"))
    browser.click("#events .places a", "leaf11")
    browser.wait_for(HISTORY, "10 switches were lost")
    assert browser.get_log("browser") == []


def test_a_host_s_past_with_a_stop_and_as_a_bundle(browser, folder, host, serve):
    port = host.add_adapter("mlx5_0").port()
    state_flag = f"--path.state={folder}/state"
    daemon = serve(host, state_flag, "--host.interval=100ms")
    await_event(daemon, "started")
    for count in range(1, 9):
        for state, kind in (DOWN, "link_down"), (ACTIVE, "link_up"):
            daemon.request("/metrics")
            write(port, state)
            await_event(daemon, kind, count=count)
    daemon.stop()
    daemon = serve(host, state_flag)
    stop = await_event(daemon, "stopped")

    browser.get(f"http://{daemon.address}/?range=all&kind=link_down,link_up#port=mlx5_0:1")
    browser.wait_for("#plot .legend", "ibwatch was not watching for")
    assert len(browser.boxes("#plot .plot .stopped")) == 1
    for area, listed, first in ("#events", LISTED, 15), ("#history", HISTORY, 10):
        wait_until(lambda: len(browser.texts(listed)) == first, "the newest events")
        browser.click(f"{area} .older", "Show older")
        wait_until(lambda: len(browser.texts(listed)) >= 16, "the older events")
    assert browser.texts(f"{LISTED} > b") == ["Link up", "Link down"] * 8

    browser.get(f"http://{daemon.address}/?from={stop['time']}&kind=started,stopped")
    await_kinds(browser, "Started", "Stopped")
    browser.get(f"http://{daemon.address}/?from=2021-01-02T00:00Z&until=2021-01-01T00:00Z")
    assert "before the start" in browser.wait_for("#events", "cannot be read")

    later = datetime.now(timezone.utc) + timedelta(hours=3)
    browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {
        "source": AS_BUNDLE % json.dumps({"host": MARKUP, "time": later.isoformat()})})
    browser.get(f"http://{daemon.address}/?range=1h&kind=stopped")
    assert MARKUP in browser.wait_for("#bundle", "This is a bundle, and not live.")
    browser.wait_for("#events", "No event in this range")
    focus(browser, "#filter [name=range]")
    browser.type(Keys.ARROW_DOWN)
    await_kinds(browser, "Stopped")
    assert browser.current_url.endswith("?range=6h&kind=stopped")
