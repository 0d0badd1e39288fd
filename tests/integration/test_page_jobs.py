"""Slurm's jobs on the status page."""

import re

import pytest
from selenium.webdriver import Keys

from browser import Browser
from job_scene import FLAGS, JobScene, get
from rig import wait_until

pytestmark = pytest.mark.release_only

MARKUP = "<img src=x onerror=f(1)>"
TYPE_AT_ONCE = """const input = document.querySelector("#search input");
    input.value = "";
    performance.clearResourceTimings();
    for (const letter of arguments[0]) {
      input.value += letter;
      input.dispatchEvent(new Event("input"));
    }"""
SEARCHES = 'return performance.getEntries().filter(({name}) => name.includes("jobs?")).length'


def test_a_job_is_found_drawn_and_explained(folder, started, fabric, watch, slurmrestd):
    scene = JobScene(fabric)
    watcher = watch(fabric, *FLAGS, *slurmrestd.flags, "--fabric.interval=300ms")
    watcher.next_sweep()
    slurmrestd.run(4711, scene.hurt, user="ada", name=MARKUP)
    slurmrestd.run(4712, scene.spared, user="bo", name="solve", array=(4700, 3))
    browser = started(Browser(folder))
    wait_until(lambda: get(watcher, "/api/v1/explain?job=4711"), "the job")
    scene.plant_errors()
    wait_until(lambda: get(watcher, "/api/v1/explain?job=4711")["findings"], "the errors")
    browser.get(f"http://{watcher.address}/")

    assert browser.wait_for("#alerts .note", "Jobs") == "Jobs: 4711 (ada, <img src=x onerror=f[1]>)"
    browser.click("#alerts .note a", "4711")
    browser.wait_for("#details", "! warning A network fault hit job 4711")
    browser.wait_for("#details .events li", "Errors")
    browser.wait_for("#map a:has(.glow.fault)", "%s port %d" % scene.link)
    assert len(browser.texts("#map a:has(.glow.first)")) == len(
        get(watcher, "/api/v1/explain?job=4711")["links"])
    assert browser.texts("#map a.tone-fault:has(.box)") == []
    lit = re.findall(r"node\d+", " ".join(browser.texts("#map a.lit")))
    assert sorted(lit) == scene.hurt.split(",")
    assert MARKUP in browser.texts("#details .job")[0] and len(browser.texts("img")) == 1
    browser.resize(390, "job", 1500)
    assert browser.overflows("html, #details, #details .scroll") == []

    browser.type("/", "ADA")
    browser.wait_for("#results a", "Job 4711")
    assert len(browser.texts("#results a")) == len(browser.texts("img")) == 1
    browser.execute_script(TYPE_AT_ONCE, "solve")
    browser.wait_for("#results a", "Job 4700_3")
    assert browser.execute_script(SEARCHES) == 1
    browser.type(Keys.ENTER)
    browser.wait_for("#details", "Job 4712")
    browser.wait_for("#details .job", "solve")
    assert browser.texts("#map .glow.fault") == [] and browser.current_url.endswith("/#job=4712")
    assert browser.get_log("browser") == []

    browser.get(f"http://{watcher.address}/#job=9")
    browser.wait_for("#details", "the journal has no job 9")

    watcher.stop()
    watcher = watch(fabric, "--fabric.interval=1h")
    browser.get(f"http://{watcher.address}/")
    browser.wait_for("#map a")
    browser.type("/", "solve")
    browser.wait_for("#results", "Nothing matches.")
    assert "job" not in browser.find_element("css selector", "#search").get_property("innerHTML")
    assert "job" not in browser.texts("#host")[0].lower()
    assert browser.texts("#alerts a[href^='#job']") == []
