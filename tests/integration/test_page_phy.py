"""What the status page shows of the phy collector, in Chromium."""

import re

import pytest

from browser import Browser
from phy_scene import build_scene
from phy_view import FAST, wait_for_rounds
from rig import Daemon, wait_until
from sample_fabric import fat_tree
from sample_phy import Hardware
from sample_phy_parts import DROPPED, NO_REGISTER

pytestmark = pytest.mark.release_only

MARKUP = "<img src=x>"


@pytest.fixture
def browser(folder, started):
    return started(Browser(folder))


def visit(browser, daemon, choice, *words):
    """Returns the details once they have all these words. Loading anew saves a refresh's wait."""
    browser.get("about:blank")
    browser.get(f"http://{daemon.address}/#{choice}")
    for wanted in words:
        browser.wait_for("#details", wanted)
    return browser.texts("#details")[0]


def assert_fits(browser, picture):
    for scheme, width in ("light", 1280), ("dark", 360):
        browser.prefer(scheme)
        browser.resize(width)
        browser.execute_script("document.querySelector('.readings').scrollIntoView()")
        browser.resize(width, picture, 1500)
        assert browser.overflows("html, #details, #details .scroll, .gauge") == []


def test_cables_and_switches_in_detail(folder, browser, equip, watch):
    hardware = build_scene(folder / "hardware")
    hardware.is_running = True
    hardware.port("node002").module.receive_microwatts[3] = 50
    hardware.port("leaf01", 2).worst_bin = 7
    for end in ("leaf01", 7), ("spine01", 3):
        module = hardware.port(*end).module
        module.vendor = module.part = module.serial = hardware.port(*end).message = MARKUP
    hardware.node("leaf01").product = hardware.node("leaf01").supplies[0].part = MARKUP
    hardware.port("leaf01", 4).plug(hardware.port("leaf01", 7).module)
    hardware.write()
    fabric = equip(hardware)
    daemon = watch(fabric, *FAST, "--alerts.hold=0s")
    leaf = fabric.guid("leaf01")
    wait_for_rounds(daemon, 2)

    text = visit(browser, daemon, f"link={leaf}:2", "OpticsFailing", "lately had 7 errors")
    for row in ("Vendor\tMellanox\tMellanox", "Part\tMFS1S00-H030E\tMFS1S00-H030E",
                "Serial\tMT0000FT00102\tMT0000FT00102", "Type\tactive cable\tactive cable",
                "Length\t30\xa0m\t30\xa0m", "limits −10.4 to 6", "limits 2 to 15",
                "Cable: MFS1S00-H030E, serial MT0000FT00102"):
        assert row in text
    ratios = re.search(r"Raw bit error ratio\t(.+)\t(.+)", text).groups()
    assert [float(ratio) for ratio in ratios] == pytest.approx([1e-9] * 2, rel=0.5)
    assert browser.texts(".gauge:has(.beyond)") == ["3\n▼−13.0"]
    # Each end has three readings on each of four lanes, a temperature and a voltage.
    assert len(browser.texts(".gauge circle")) == 2 * (3 * 4 + 2)
    (dot,), (band,) = browser.boxes(".beyond"), browser.boxes(".gauge:has(.beyond) .band")
    assert dot["right"] < band["left"]
    heights = [box["height"] for box in browser.boxes("figure:first-child .bar")]
    assert len(heights) == 16 and heights[0] > heights[1] > heights[7] > heights[15] == 0
    assert_fits(browser, "cable")

    text = visit(browser, daemon, f"node={leaf}", "FanFailed", "PowerSupplyFailed", "PSID")
    for row in (f"Product\t{MARKUP}", "Part\tMQM8790-HS2F", "Serial\tMT0000X00001", "−3.3",
                "Firmware\t27.2012.1010", "PSID\tMT_0000000063", "Uptime\t196 days", "on, 164",
                "5 (panel 5/1)\tspine01 port 1 (panel 1/1)", "7\tspine01 port 3\t"):
        assert row in text
    assert [badge[2:] for badge in browser.texts(".chassis .badge")] == ["stopped", "no power"]
    assert browser.texts(".unlinked tbody tr")[0].startswith(f"4\t{MARKUP}, {MARKUP}, active")
    assert browser.texts("#details img") == []
    assert_fits(browser, "switch")

    text = visit(browser, daemon, "port=ibsim0:1", "Part\tMCX653105A-HDAT")
    assert "This host\tFar end" in text and "Type\tpassive copper\tpassive copper" in text
    assert "Light" not in text and "Fans" not in text

    fabric.console('Unlink "leaf01"[7]')
    wait_until(lambda: [alert for alert in daemon.alerts()
                        if MARKUP in alert["annotations"].get("cause", "")], "the cause")
    text = visit(browser, daemon, f"link={leaf}:7", f"verdict\t{MARKUP} (code\xa015)")
    assert f"Serial\t{MARKUP}\t{MARKUP}" in text
    for area in "#alerts", "#details":
        browser.wait_for(f"{area} .note", f"Cable: {MARKUP}, serial {MARKUP}, 30 m.")
        browser.wait_for(f"{area} .note", f'verdict is 15: "{MARKUP}"')
    assert browser.texts("main img") == [] and browser.get_log("browser") == []


def test_what_was_not_read_is_unknown(folder, browser, equip, watch):
    tree = fat_tree(2, 2, 4)
    tree.nodes["node003"].vendor_id = 0x1175
    hardware = Hardware(folder / "hardware", tree)
    hardware.node("spine01").faults = [DROPPED]
    hardware.node("leaf02").faults = [NO_REGISTER.at(name) for name in ("MFCR", "MSPS", "MTMP")]
    hardware.write()
    fabric = equip(hardware)
    daemon = watch(fabric, *FAST)
    wait_for_rounds(daemon)

    text = visit(browser, daemon, f"link={fabric.guid('spine01')}:1", "plugged in\tunknown")
    for row in "Serial", "Firmware's verdict", "Raw bit error ratio":
        assert re.search(rf"{row}\t.+\tunknown\n", text)
    assert "verdict\tno issue\t" in text
    assert browser.texts("figure:last-child") == ["spine01\nunknown"]
    assert browser.texts("td:nth-child(2) .gauge") and not browser.texts("td:last-child .gauge")
    assert_fits(browser, "unknown")
    assert "Fans" not in visit(browser, daemon, f"node={fabric.guid('spine01')}", "are unknown")
    visit(browser, daemon, f"node={fabric.guid('leaf02')}", "Part\tMQM8790-HS2F",
          "Temperature\tunknown\nFans (rpm)\tunknown\nPower supplies\tunknown")
    visit(browser, daemon, f"link={fabric.guid('node003')}:1", "plugged in\tunsupported")
    assert browser.get_log("browser") == []


def test_a_host_alone_and_then_with_the_collector_off(folder, started, browser, scene):
    settings = folder / "ibwatch.conf"
    settings.write_text("collector = { phy = true; };")
    daemon = started(Daemon(folder, f"--config.file={settings}", "--phy.interval=200ms",
                            env=scene.env("node002")))
    wait_for_rounds(daemon)
    text = visit(browser, daemon, "port=ibsim0:1", "Serial\tMT0000FT00102\n", "MCX653105A-HDAT")
    assert "Far end" not in text and len(browser.texts("figure svg")) == 1
    assert browser.texts(".gauge")[:4] == ["0\n1.9", "1\n0.0", "2\n−3.0", "3\n−10.0"]

    settings.write_text("")
    assert daemon.reload()
    browser.get("about:blank")
    browser.get_log("browser")
    visit(browser, daemon, "port=ibsim0:1", "Symbol errors")
    assert browser.texts("#details h3") == ["History"] and "phy" not in browser.texts("#host")[0]
    assert browser.get_log("browser") == []
