"""The status page with a job that has more links than the map draws."""

from browser import Browser
from job_scene import get
from rig import wait_until
from sample_fabric import fat_tree
from sample_slurm import Slurm


def test_the_job_s_links_hide_no_fault(folder, started, simulate, watch):
    fabric = simulate(fat_tree(leaves=32, spines=16, ports=32))
    hosts = [name for name, node in fabric.nodes.items() if not node.is_switch]
    slurm = started(Slurm(hosts))
    slurm.run(4711, ",".join(hosts))
    watcher = watch(fabric, f"--jobs.slurmrestd={slurm.address}", "--fabric.interval=2s")
    watcher.next_sweep()
    fabric.console('PerformanceSet "leaf32"[32] PortCounters.PortRcvErrors=500')
    wait_until(lambda: (get(watcher, "/api/v1/explain?job=4711") or {}).get("findings"), "errors")

    browser = started(Browser(folder))
    browser.get(f"http://{watcher.address}/#job=4711")
    browser.wait_for("#map a:has(.glow.fault)", "leaf32 port 32")
    browser.wait_for("#map span", "links that the job may use")
    browser.resize(1440, "large-job")
    assert browser.texts("#map a:has(.glow.second)") == []
