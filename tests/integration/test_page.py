"""The status page, in Chromium."""

import gzip
import re

import pytest
from selenium.webdriver import Keys

from browser import Browser
from fabric_view import lid_of
from machines import MACHINES
from rig import wait_until
from sample_fabric import fat_tree
from sample_host import DOWN, write

CABLE = "leaf02 port 3 to node007 mlx5_0 port 1"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def browser(folder, started):
    return started(Browser(folder))


def test_it_is_all_in_the_program_and_runs_nothing_inline(host, serve):
    daemon = serve(host)
    page = daemon.request("/")
    policy = page.getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "unsafe" not in policy
    for path in re.findall(r'(?:src|href)="(.*?)"', page.body.decode()):
        assert daemon.request("/" + path).status == 200
    assert daemon.request("/page/../metrics").status == 404


def test_the_topology_may_come_compressed(simulate, watch):
    watcher = watch(simulate(fat_tree(32, 16, 32), sm=False), "--fabric.interval=1h")
    packed = watcher.request("/api/v1/topology", headers={"Accept-Encoding": "gzip"}).body
    assert gzip.decompress(packed) == watcher.request("/api/v1/topology").body


@pytest.mark.release_only
def test_a_pulled_cable_is_found_by_keyboard(browser, simulate, watch):
    tree = fat_tree(4, 2, 8)
    tree.nodes["leaf04"].name = MARKUP
    fabric = simulate(tree)
    watcher = watch(fabric, "--alerts.hold=LinkDown=0s")
    browser.get(f"http://{watcher.address}/")
    browser.wait_for("#map a.ok", f"{CABLE}: 4X HDR")
    assert browser.texts("#map a:is(.warning, .critical)") == []
    assert "no fault" in browser.title

    fabric.console('Unlink "leaf02"[3]', 'Unlink "leaf04"[5]')
    assert "reseat or replace" in browser.wait_for("#alerts li", f"{CABLE} is down")
    browser.wait_for("#map a.warning:has(.mark)", f"{CABLE}: down")
    browser.wait_for("#map a.critical:has(.mark)", f"{MARKUP} port 5 to spine01")
    browser.wait_for("#alerts li", f"{MARKUP} port 5")
    assert "leaf02: 4 hosts, 1 faulty" in browser.texts("#map a")

    browser.type("/", "NODE007", Keys.ENTER)
    browser.wait_for("#details h2", "node007 mlx5_0")
    browser.type(Keys.TAB, Keys.TAB, Keys.ENTER)
    browser.wait_for("#details h2", CABLE)
    assert "down, expected 4X HDR" in browser.texts("#details")[0]
    fabric.console('ReLink "leaf02"[3]')
    wait_until(lambda: re.search(r"Sends\t[\d.]+\s\w?b/s\t[\d.]+\s\w?b/s",
                                 browser.texts("#details")[0]), "the rates of both ends")

    for wanted in lid_of(watcher.view(), "leaf03", 1), fabric.guid("leaf03")[4:].upper(), "<img":
        browser.type(Keys.ESCAPE)
        wait_until(lambda: not browser.texts("#details:not([hidden])"), "the details to close")
        browser.type("/", wanted, Keys.ENTER)
        browser.wait_for("#details h2", MARKUP if wanted == "<img" else "leaf03")
    assert len(browser.texts("#details tbody tr")) == 8 and len(browser.texts("img")) == 1

    browser.execute_script("document.querySelector('#map [tabindex=\"0\"]').focus()")
    browser.type(Keys.ARROW_DOWN, Keys.ENTER)
    browser.wait_for("#details h2", f"{MARKUP} port")
    assert browser.texts("#map a.chosen:focus")
    assert browser.get_log("browser") == []


@pytest.mark.release_only
def test_a_host_alone_in_the_dark_and_without_its_agent(browser, sample, serve):
    daemon = serve(sample, "--no-collector.hwmon", "--alerts.hold=0s")
    browser.get(f"http://{daemon.address}/")
    browser.wait_for("#subnets", "The fabric collector is off")
    assert "off: hwmon" in browser.wait_for("#host", "200GbE")
    write(sample.sysfs / "class/infiniband/mlx5_1/ports/1", DOWN)
    write(sample.sysfs / "class/net/ib1", {"bonding_slave/mii_status": "down"})
    browser.wait_for("#host tr", "mlx5_1 port 1\t✕ down")
    browser.wait_for("#host tr", "! 1 of 2 up\tactive-backup\tib0 (active), ib1 (down)")
    browser.wait_for("#verdict", "1 critical")

    backgrounds = set()
    for scheme in "light", "dark":
        browser.prefer(scheme)
        backgrounds.add(browser.execute_script("return getComputedStyle(document.body).background"))
    assert len(backgrounds) == 2
    daemon.stop()
    assert "What is shown is from" in browser.wait_for("#notices", "cannot be reached")


@pytest.mark.release_only
def test_the_roles_of_a_host_s_ports(browser, folder, serve):
    machine = MACHINES["b200"](folder / "b200")
    write(machine.bridge[1].port(), {"state": "2: INIT"})
    write(machine.rails[0].port(), {"state": "1: DOWN"})
    browser.get(f"http://{serve(machine).address}/")
    browser.wait_for("#host tr", "mlx5_5 port 1\tinit\tNVSwitch bridge")
    browser.wait_for("#host tr", "mlx5_0 port 1\t✕ not activated\tcable")
