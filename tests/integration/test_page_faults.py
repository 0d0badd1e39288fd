"""The status page during faults: its health, its layout at three widths, and the keyboard."""

import json
import re
from itertools import combinations

import pytest
from selenium.webdriver import Keys

from browser import Browser
from fabric_view import US, lid_of
from rig import PROGRAM, wait_until
from sample_fabric import fat_tree
from sample_host import write

pytestmark = pytest.mark.release_only

WIDTHS = 390, 1024, 1440
CABLE = "leaf02 port 3 to node007 mlx5_0 port 1"


@pytest.fixture
def browser(folder, started):
    return started(Browser(folder))


@pytest.fixture
def page(browser, fabric, watch):
    """The page of a healthy fabric, whose alerts fire at once."""
    def visit(*flags):
        watcher = watch(fabric, "--alerts.hold=0s", "--alerts.disable=LinkErrors", *flags)
        browser.get(f"http://{watcher.address}/")
        browser.wait_for("#map a.ok", CABLE)
        return watcher
    return visit


def test_the_host_has_its_ipoib_interfaces_pcie_and_temperatures(browser, sample, serve):
    write(sample.sysfs / "class/net/ib0.8001", {"carrier": 0})
    browser.get(f"http://{serve(sample).address}/")
    for row in ("ib0\t✓ carrier\tmlx5_0 port 1\tdatagram\t4092\t0xffff",
                "ib1\t✓ carrier\tmlx5_1 port 1\tdatagram\t4092\t0xffff",
                "ib0.8001\t! no carrier\tmlx5_0 port 1\tdatagram\t4092\t0x8001",
                "mlx5_0\t✓ present\tMT4129\t0001:01:00.0\tx16 at 32 GT/s\tasic 52\xa0°C"):
        browser.wait_for("#host tr", row)
    for width in WIDTHS:
        browser.resize(width, "host")
        assert browser.overflows("html") == []


def test_a_port_and_an_adapter_of_the_host_agree_with_their_alerts(browser, host, serve):
    noisy, doomed = host.add_adapter("mlx5_0"), host.add_adapter("mlx5_1")
    daemon = serve(host, "--alerts.hold=0s")
    browser.get(f"http://{daemon.address}/")
    browser.wait_for("#host tr", "mlx5_1 port 1\t✓ 4X NDR")
    write(noisy.port(), {"counters/symbol_error": 9000})
    host.remove_card(doomed)
    browser.wait_for("#host tr", "mlx5_0 port 1\t✕ 4X NDR")
    browser.wait_for("#host tr", "mlx5_1\t✕ missing")
    browser.click("#alerts a", "symbol errors")
    assert "Symbol errors\t9,000" in browser.wait_for("#details", "✕ SymbolErrors")
    (link,) = json.loads(daemon.request("/api/v1/links").body)["links"]
    assert (link["state"], link["faulty"], link["health"]) == ("active", True, "critical")


def test_a_host_that_does_not_answer_is_not_green(browser, fabric, page):
    watcher = page()
    fabric.console('Error "node007"[1] 100 18', 'Error "node007"[1] 100 29')
    browser.wait_for("#map a.warning", f"{CABLE}: 4X HDR, no answer")
    browser.click("#map a", "leaf02:")
    browser.wait_for("#details tr", "node007 mlx5_0 port 1\t! 4X HDR, no answer")
    links = json.loads(watcher.request("/api/v1/links").body)["links"]
    assert [link["ends"][1]["node"] for link in links if link["faulty"]] == ["node007 mlx5_0"]


def test_a_switch_that_gives_no_counters_is_not_green(browser, fabric, page):
    page()
    fabric.console('Error "leaf03" 100 18', 'Error "leaf03" 100 29')
    browser.click("#alerts a", "leaf03 has a link but does not answer")
    wait_until(lambda: sum("\t! 4X HDR, no answer" in row for row in browser.texts("#details tr"))
               == 8, "a warning in each row")


def test_the_alert_of_a_displaced_cable_opens_that_cable(browser, fabric, page):
    page()
    fabric.console('Unlink "leaf02"[3]')
    browser.wait_for("#alerts li", "since")
    wait_until(lambda: "1 warning" in browser.title, "the alert to fire")
    fabric.console('Unlink "leaf03"[1]', 'Link "leaf02"[3] "node009"[1]')
    browser.wait_for("#alerts li", "found node009")
    browser.click("#alerts a", "node007 mlx5_0 port 1")
    browser.wait_for("#details h2", "node007")
    browser.wait_for("#details", "! LinkDown")


def test_what_is_ignored_is_no_fault_anywhere(browser, fabric, page):
    watcher = page("--alerts.ignore=node007")
    fabric.console('Unlink "leaf02"[3]')
    browser.wait_for("#map a.unknown", f"{CABLE}: down")
    (link,) = json.loads(watcher.request("/api/v1/links?filter=node007").body)["links"]
    assert (link["faulty"], link["health"]) == (False, "unknown") and "no fault" in browser.title


def test_alerts_details_and_the_notice_can_be_read_at_each_width(browser, fabric, page):
    watcher = page("--alerts.hold=LinkDown=1h")
    fabric.console('Unlink "leaf02"[3]')
    browser.wait_for("#alerts li", "pending since")
    # A day later, the time of an alert has its date too.
    browser.execute_script("""const Real = Date; window.Date = class extends Real {
        constructor(...given) { super(...(given.length ? given : [Real.now() + 864e5])); } };""")
    wait_until(lambda: re.search(r"\b20\d\d\b", browser.texts("#alerts time")[0]), "the date")
    browser.click("#alerts a", CABLE)
    browser.wait_for("#details th", "node007")
    for width in WIDTHS:
        browser.resize(width, "cable")
        assert min(box["width"] for box in browser.boxes("#alerts li p")) > 300
        assert browser.overflows("html, #details, #details .scroll") == []

    watcher.stop()
    notice = browser.wait_for("#notices", "cannot be reached")
    assert "may have stopped" in notice and "fetch" not in notice
    for width in WIDTHS:
        browser.resize(width, "stale", height=500)
        browser.execute_script("scrollTo(0, document.body.scrollHeight)")
        assert browser.execute_script("return scrollY") > 0 and browser.is_in_view("#notices p")


def test_a_shared_address_shows_its_subject(browser, fabric, page):
    watcher = page()
    fabric.console(*(f'Unlink "leaf0{leaf}"[{port}]' for leaf in (3, 4) for port in (1, 2, 3, 4)))
    wait_until(lambda: len(watcher.alerts()) > 8, "enough alerts to push the details down")
    leaf, node = fabric.guid("leaf02"), fabric.guid("node007")

    def visit(address):
        browser.get("about:blank")
        browser.get(f"http://{watcher.address}/#{address}")
    for width in WIDTHS:
        browser.resize(width)
        visit(f"link={leaf}:3")
        browser.wait_for("#details h2", CABLE)
        wait_until(lambda: browser.is_in_view("#details h2"), "the details to come into view")
        browser.resize(width, "shared")
    browser.resize(390)
    for _ in "opened", "opened again":
        browser.execute_script("scrollTo(0, 0)")
        browser.click("#alerts a", "leaf03")
        wait_until(lambda: browser.is_in_view("#details h2"), "the details to come into view")
    for address, title in ((f"link={leaf}%3A3", CABLE), (f"link={node}:1", CABLE),
                           (f"node={node[3:].upper()}", "node007"), ("node=0xdead", "Not found"),
                           (f"link={leaf}:77", "Not found"), ("port=%zz", "Not found")):
        visit(address)
        browser.wait_for("#details h2", title)
    assert len(browser.texts("#alerts > ul > li")) == 9 and not browser.texts("#alerts summary")


def test_details_lead_with_what_is_wrong(browser, simulate, watch):
    fabric = simulate(fat_tree(2, 1, 64), sm=False)
    watcher = watch(fabric, "--alerts.hold=0s", "--alerts.disable=NoMasterSM")
    fabric.console('Unlink "leaf02"[60]')
    browser.resize(1440)
    browser.get(f"http://{watcher.address}/#node={fabric.guid('leaf01')}")
    browser.wait_for("#alerts li", "leaf02 port 60")
    browser.execute_script("document.getElementById('details').scrollTop = 900")
    browser.click("#map a", "leaf02:")
    browser.wait_for("#details h2", "leaf02")
    assert browser.texts("#details p")[0].startswith("✕ 1 faulty link")
    assert browser.texts("#details tbody tr")[0].startswith("60\t")
    assert browser.is_in_view("#details h2") and browser.is_in_view("#details tbody tr")
    browser.resize(1440, "switch")


def test_hosts_behind_a_dead_switch_are_cut_off(browser, fabric, page):
    lid = lid_of(page().view(), "node007", 1)
    fabric.console('Unlink "leaf02"')
    browser.wait_for("#alerts li", "leaf02 is lost, with all its links, and has cut off 4 hosts")
    browser.wait_for("#map a", f"{CABLE}: cut off by leaf02")
    browser.type("/", f"lid {lid}", Keys.ENTER)
    browser.wait_for("#details h2", "node007 mlx5_0")
    assert f"cut off by leaf02 · adapter · LID {lid} (last seen)" in browser.texts("#details p")[0]
    browser.resize(1440, "cut-off")


def test_the_search_takes_what_an_operator_has_at_hand_and_marks_it(browser, fabric, page):
    page()
    guid = fabric.nodes["node007"].guid
    gid = f"fe80:0000:0000:0000:0200:5e20:0000:{guid + 1 & 0xffff:04x}"
    for text, title in (("node007.cluster.local", "node007"), (f"H-{guid:016x}", "node007"),
                        (gid, "node007"), (gid.replace("0000:0000:0000:0", ":"), "node007"),
                        ("Leaf02 port 3", CABLE), ("leaf02:3", CABLE)):
        browser.type("/", text, Keys.ENTER)
        browser.wait_for("#details h2", title)
        assert browser.texts("#map a.found.chosen") == [f"{CABLE}: 4X HDR"]
        browser.type(Keys.ESCAPE)
        wait_until(lambda: browser.execute_script("return details.hidden"), "the details to close")
        browser.type(Keys.ESCAPE)
        wait_until(lambda: not browser.texts("#map a.found"), "the mark to go")
        browser.execute_script("document.activeElement.blur()")
    browser.type("/", "node[003-010]")
    wait_until(lambda: len(browser.texts("#map a.found")) == 8, "the marks of the hostlist")
    browser.resize(1440, "search")
    browser.type(Keys.ARROW_DOWN, Keys.ESCAPE)
    wait_until(lambda: not browser.texts("#results li"), "the list to close")


def test_the_focus_stays_with_its_link_and_comes_back_to_it(browser, fabric, page):
    page()
    fabric.console('Unlink "leaf02"[3]')
    browser.wait_for("#alerts a", CABLE)
    browser.execute_script("document.querySelector('#alerts a').focus()")
    fabric.console('Unlink "leaf03"[5]')
    wait_until(lambda: "leaf03" in browser.texts("#alerts a")[0], "a graver alert above it")
    browser.type(Keys.ENTER)
    browser.wait_for("#details h2", CABLE)
    browser.type(Keys.ESCAPE)
    browser.wait_for("#alerts a:focus", CABLE)

    browser.type("/", "node001")
    browser.wait_for("#results li", "node001")
    browser.type(Keys.ESCAPE)
    browser.wait_for("#alerts a:focus", CABLE)
    browser.type("/", "node002")
    browser.wait_for("#results li", "node002")
    browser.type(Keys.TAB, Keys.TAB)
    wait_until(lambda: not browser.texts("#results li"), "the list to close behind the focus")


def test_the_arrows_reach_every_link_of_the_map(browser, page):
    page()
    links = browser.texts("#map svg a")
    browser.execute_script("""window.reached = new Set();
        map.addEventListener("keydown", () => reached.add(document.activeElement.ariaLabel));
        map.querySelector("[tabindex='0']").focus();""")
    browser.type(*[Keys.ARROW_RIGHT] * len(links))
    assert sorted(browser.execute_script("return [...reached]")) == sorted(links)


def overlap(one, other):
    return (one["left"] < other["right"] and other["left"] < one["right"] and
            one["top"] < other["bottom"] and other["top"] < one["bottom"])


def test_names_do_not_overprint_on_a_large_map(browser, simulate, watch):
    fabric = simulate(fat_tree(24, 12, 24), sm=False)
    watcher = watch(fabric, "--alerts.hold=0s", "--alerts.disable=NoMasterSM",
                    "--fabric.interval=1s")
    fabric.console('Unlink "leaf09"', *(f'Unlink "leaf12"[{port}]' for port in range(13, 23)))
    browser.get(f"http://{watcher.address}/#node={fabric.guid('leaf09')}")
    browser.wait_for("#details", "SwitchLost")
    for width in WIDTHS:
        browser.resize(width, "large")
        browser.wait_for("#map .tag", "leaf09")
        texts = browser.boxes("#map :is(.tag, .tier)")
        assert not [pair for pair in combinations(texts, 2) if overlap(*pair)]


def test_a_silenced_fault_is_shown_and_asks_for_nobody(folder, browser, fabric, page):
    page()
    fabric.run(US, PROGRAM, "silence", "node007", "--for=1h", "--reason=<b>firmware</b>",
               f"--path.state={folder}/state")
    fabric.console('Unlink "leaf02"[3]')
    browser.wait_for("#verdict", "1 silenced")
    browser.wait_for("#map a.info", CABLE)
    for text in f"{CABLE} is down", "All alerts on node007", "Silence 1: <b>firmware</b>":
        browser.wait_for("#alerts li", text)
    for width in WIDTHS:
        browser.resize(width, "alerts")
        assert browser.overflows("html") == []
