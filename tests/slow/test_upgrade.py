"""From the package of release 0.1.0, built from git, to today's, with all that the old one kept."""

import json
import shutil

import pytest

from debian_root import INSIDE, SLOW, DebianRoot, needs_root, pack
from fabric_view import US
from rig import ROOT, TOOLBOX, Metrics, Process, run, wait_until
from sample_host import DOWN, build_sample, with_colons, write
from servers import DIRECT, Webhook

RELEASE = "48e550067167b3e2900e97098e2d2554a9f5e95f"
SETTINGS = {
    "listen-address": '["127.0.0.1:0"]', "sysfs": '"/sample/sys"', "procfs": '"/sample/proc"',
    "fabric": "true", "pma": "false", "sm": "false", "interval": '"1s"', "hold": '["0s"]',
    "labels": '["instance=here"]', "disable": '["NoStandbySM"]',
}
OLD_FAULT = "leaf02 port 3 to node007 mlx5_0 port 1 is down"
NEW_FAULTS = "leaf03 port 2 to node010 mlx5_0 port 1 is down", "here has no adapter mlx5_2"


class Agent(Process):
    """The installed program as the package's user, with nothing but its settings file."""

    def __init__(self, folder, root, fabric):
        attachment = {**fabric.env(US), "LD_PRELOAD": "/simulator.so"}
        super().__init__(folder, "chroot", "--userspec=ibwatch:ibwatch", root.path, "env", "-i",
                         "--chdir=/tmp", *map("=".join, attachment.items()), "/usr/bin/ibwatch",
                         env=INSIDE)

    def get(self, path):
        with DIRECT.open(self.wait_for_log(r"serving (\S+)/metrics") + path) as reply:
            return reply.read().decode()

    def firing(self):
        """Since when, by summary."""
        return {alert["annotations"]["summary"]: alert["activeAt"]
                for alert in json.loads(self.get("/api/v1/alerts"))["alerts"]
                if alert["state"] == "firing"}

    def delivered(self):
        return Metrics(self.get("/metrics")).get("ibwatch_sink_delivered_alerts_total")


def old_package(folder):
    if run("git", "-C", ROOT, "cat-file", "-e", RELEASE, check=False).returncode:
        pytest.skip("needs the git history")
    source = folder / "source"
    run("git", "clone", "-q", "--no-checkout", ROOT.as_uri(), source)
    run("git", "checkout", "-q", RELEASE, cwd=source)
    run("cmake", "-B", "build", cwd=source)
    run("cmake", "--build", "build", "-j2", cwd=source, timeout=SLOW)
    return pack(folder / "old", "DEB", build=source / "build")


def edit(path, settings):
    """As a user would: in the installed file, where each setting is commented out."""
    lines = path.read_text().splitlines()
    names = [line.strip().removeprefix("#").split(" = ")[0] if "    #" in line else None
             for line in lines]
    assert set(settings) <= set(names)
    path.write_text("".join(f"    {name} = {settings[name]};\n" if name in settings else f"{line}\n"
                            for name, line in zip(names, lines)))


@needs_root
def test_settings_baselines_and_alerts_survive(folder, started, fabric):
    root = DebianRoot(folder / "root")
    root.install(old_package(folder))
    assert "0.1.0" in root.run("ibwatch", "--version").stdout
    shutil.copy(TOOLBOX.simulator_library(), root / "simulator.so")
    adapters = build_sample(root / "sample").sysfs / "class/infiniband"
    # The GUID ties the made-up host to the simulated fabric.
    gid = with_colons(0xFE80 << 112 | fabric.nodes[US].guid + 1, 32, 4)
    write(adapters / "mlx5_0", {"ports/1/gids/0": gid})
    webhook = started(Webhook())
    settings, state = root / "etc/ibwatch/ibwatch.conf", root / "var/lib/ibwatch"
    edit(settings, {**SETTINGS, "webhook": f'["{webhook.url}"]'})
    edited = settings.read_text()

    with Agent(folder, root, fabric) as agent:
        wait_until(lambda: (state / "host.json").exists() and (state / "fabric.json").exists(),
                   "both baselines")
        fabric.console('Unlink "leaf02"[3]')
        write(adapters / "mlx5_1/ports/1", DOWN)
        wait_until(lambda: agent.delivered() == 2, "both alerts")
        before = agent.firing()
    assert ("firing", OLD_FAULT) in webhook.news()
    webhook.bodies.clear()

    # Only the old baselines know of this cable and this adapter.
    fabric.console('Unlink "leaf03"[2]')
    (adapters / "mlx5_2").unlink()
    # The sample file has changed too, so dpkg would ask which one to keep.
    root.install("-oDpkg::Options::=--force-confold", pack(folder / "new", "DEB"))
    assert "0.1.0" not in root.run("ibwatch", "--version").stdout
    assert settings.read_text() == edited

    with Agent(folder, root, fabric) as agent:
        wait_until(lambda: agent.delivered() == len(NEW_FAULTS), "the new alerts")
        assert before.items() <= agent.firing().items()
        fabric.console('ReLink "leaf02"[3]')
        wait_until(lambda: ("resolved", OLD_FAULT) in webhook.news(), "the old alert's end")
    assert sorted(webhook.news()) == sorted(
        [("resolved", OLD_FAULT), *(("firing", fault) for fault in NEW_FAULTS)])
    assert NEW_FAULTS[0] in root.run("env", "-i", "ibwatch", "events").stdout
