"""What the journal tells of a fabric on ibsim, and of a made-up host."""

import re
import sqlite3
import time
from datetime import date

import pytest

import sample_phy_parts as parts
from fabric_view import US
from journal_view import await_event, events, lines, stored_events
from phy_view import FAST, wait_for_rounds
from rig import Daemon, preload, wait_until
from sample_fabric import fat_tree
from sample_host import ACTIVE, DOWN, write
from sample_phy import Hardware

QUICK = "sminfo_polling_timeout 500\npolling_retry_number 2\n"
UPLINK, NOISY = "leaf01 port 5 to spine01 port 1", "leaf02 port 6 to spine02 port 3"


def count(fabric, node, port, counter, value):
    fabric.console(f'PerformanceSet "{node}"[{port}] PortCounters.{counter}={value}')


def story(listed):
    """Without the alerts, whose holds depend on the machine's speed, and without durations."""
    return [re.sub(r" (after|over) \d.*", "", line) for line in lines(listed)
            if not line.startswith("alert_")]


def settle(watcher):
    """Until every link is Active, and what is counted no longer belongs to a link's training."""
    watcher.until(lambda view: not view.where("port_state", 2) | view.where("port_state", 3))
    watcher.next_sweep()


def test_a_weekend(folder, simulate, watch):
    fabric = simulate(sm=False)
    master = fabric.start_sm("node002", "--priority", "9", "--sweep", "1", settings=QUICK)
    watcher = watch(fabric)
    watcher.next_sweep()
    for number in 1, 2, 3:
        fabric.console('Unlink "leaf01"[5]')
        await_event(watcher, "link_down", count=number)
        fabric.console('ReLink "leaf01"[5]')
        count(fabric, "leaf01", 5, "LinkDownedCounter", number)
        await_event(watcher, "link_up", count=number)
        settle(watcher)
    count(fabric, "leaf02", 6, "LinkDownedCounter", 1)
    await_event(watcher, "link_flap")
    settle(watcher)
    for total in 5, 12:
        count(fabric, "leaf02", 6, "SymbolErrorCounter", total)
        await_event(watcher, "errors", f"{total} symbol errors")

    for number, leaf in enumerate(("leaf02", "leaf03"), 4):
        fabric.console(f'Unlink "{leaf}"[1]')
        await_event(watcher, "link_down", count=number)
    for number, (leaf, host) in enumerate((("leaf02", "node009"), ("leaf03", "node005")), 4):
        fabric.console(f'Link "{leaf}"[1] "{host}"[1]')
        await_event(watcher, "link_up", count=number)
        settle(watcher)

    fabric.start_sm("node013", "--priority", "3", settings=QUICK, wait_for="STANDBY")
    watcher.until(lambda view: view.value("standby_sms") == 1)
    master.stop()
    await_event(watcher, "sm_changed", "moved")
    watcher.kill()
    count(fabric, "leaf02", 6, "LinkDownedCounter", 26)
    watcher = watch(fabric)
    flaps = await_event(watcher, "link_flap", "25 times")
    watcher.next_sweep()
    watcher.stop()

    told = stored_events(folder / "state")
    started = f"started: {told[0]['summary']}"
    # A sweep may or may not fall into the second in which the subnet has no master.
    assert [line for line in story(told) if "stopped answering" not in line] == [
        started,
        *[f"link_down: {UPLINK} went down", f"link_up: {UPLINK} came up"] * 3,
        f"link_flap: {NOISY} went down and came back once between two readings",
        f"errors: {NOISY} had 12 symbol errors",
        "link_down: leaf02 port 1 to node005 mlx5_0 port 1 went down",
        "link_down: leaf03 port 1 to node009 mlx5_0 port 1 went down",
        "cabling_changed: the cabling changed: leaf02 port 1 is cabled to node009 mlx5_0 port 1, "
        "and was cabled to node005 mlx5_0 port 1",
        "link_up: leaf02 port 1 to node009 mlx5_0 port 1 came up",
        "cabling_changed: the cabling changed: leaf03 port 1 is cabled to node005 mlx5_0 port 1, "
        "and was cabled to node009 mlx5_0 port 1",
        "link_up: leaf03 port 1 to node005 mlx5_0 port 1 came up",
        "sm_changed: the master subnet manager moved from node002 mlx5_0 to node013 mlx5_0",
        "stopped: ibwatch was killed, or lost its host or its disk, at this time or soon after",
        started,
        f"link_flap: {NOISY} went down and came back 25 times while ibwatch was stopped",
        "stopped: ibwatch stopped"]
    assert flaps["while_stopped"] and flaps["places"] == [
        {"guid": fabric.guid("leaf02"), "node": "leaf02", "port": 6, "count": 25,
         "peer_guid": fabric.guid("spine02"), "peer_node": "spine02", "peer_port": 3}]
    (errors,) = stored_events(folder / "state", "--kind=errors")
    assert errors["totals"] == {"symbol_errors": 12} and errors["peak"] > 0
    assert errors["time"] < errors["end"] and "ongoing" not in errors
    assert stored_events(folder / "state", "SPINE0[1-2]:3", "--kind=link_flap,link_down") == [
        event for event in told if event["kind"] == "link_flap"]


def test_a_lost_switch_and_a_power_cut_are_one_event_each(fabric, watch):
    watcher = watch(fabric)
    watcher.next_sweep()
    fabric.console('Unlink "leaf04"')
    lost = await_event(watcher, "link_down", "switch leaf04 was lost")
    assert lost["summary"].endswith("with all its links, and has cut off 4 hosts")
    assert lost in events(watcher, "target=node016")
    watcher.stop()

    hosts = [f"node{number:03}" for number in range(3, 13)]
    fabric.console(*(f'Unlink "{host}"' for host in hosts))
    count(fabric, "leaf02", 1, "SymbolErrorCounter", 900)
    watcher = watch(fabric, "--alerts.hold=0s")
    cut = await_event(watcher, "link_down", "10 links")
    assert cut["summary"] == ("10 links went down while ibwatch was stopped, at leaf01, leaf02 and "
                              "leaf03")
    assert [place["peer_node"].split()[0] for place in cut["places"]] == hosts
    assert (cut["count"], cut["while_stopped"]) == (10, True)
    alerts = await_event(watcher, "alert_firing", "10 LinkDown alerts (warning) fired")
    assert (alerts["alert"], len(alerts["places"])) == ("InfiniBandLinkDown", 10)
    assert cut in events(watcher, "target=node007")
    assert not events(watcher, "target=node002&kind=link_down") + events(watcher, "kind=errors")


def test_the_windows_of_the_alerts_survive_a_restart(fabric, watch):
    flags = "--alerts.hold=0s", "--alerts.disable=LinkDropped"
    watcher = watch(fabric, *flags)
    watcher.next_sweep()
    count(fabric, "leaf02", 6, "LinkDownedCounter", 1)
    count(fabric, "leaf01", 5, "PortRcvErrors", 4)
    await_event(watcher, "link_flap")
    await_event(watcher, "errors")
    watcher.kill()
    count(fabric, "leaf02", 6, "LinkDownedCounter", 2)
    count(fabric, "leaf01", 5, "PortRcvErrors", 8)
    watcher = watch(fabric, *flags)
    await_event(watcher, "errors", "had 4 damaged packets while ibwatch was stopped")
    watcher.next_sweep()
    watcher.expect_alerts()
    count(fabric, "leaf02", 6, "LinkDownedCounter", 3)
    count(fabric, "leaf01", 5, "PortRcvErrors", 12)
    watcher.expect_alerts(
        f"warning LinkFlapping: {NOISY} is flapping: it went down 3 or more times within 30m",
        f"warning LinkErrors: {UPLINK} had 12 receive or uncorrectable FEC errors in the last 15m")


def test_congestion_is_a_share_of_the_link_and_never_ticks(simulate, watch):
    tree = fat_tree(2, 2, 4)
    tree.nodes["leaf01"].device_id, tree.nodes["leaf02"].device_id = 0xd2f0, 0x1234
    fabric = simulate(tree)
    watcher = watch(fabric)
    assert watcher.next_sweep().port("stalled_ratio", "leaf01", 3) == 0
    count(fabric, "leaf01", 4, "PortXmitWait", 2 ** 32 - 1)
    for leaf in "leaf02", "leaf01":
        count(fabric, leaf, 3, "PortXmitWait", 2 ** 32 - 2)
    episode = await_event(watcher, "congestion")
    view = watcher.next_sweep()
    assert events(watcher, "kind=congestion") == [episode] and episode["ongoing"]
    assert episode["summary"] == (f"leaf01 port 3 to spine01 port 1 lost up to "
                                  f"{episode['peak']:.0%} of its capacity to waiting")
    assert not view.where("port_stalled_ratio", 0) & {("leaf01", 4), ("leaf02", 3)}


def test_what_the_readers_add(folder, equip, watch):
    fabric = equip(Hardware(folder / "hardware", fat_tree(2, 2, 4)))
    hardware = fabric.hardware
    module = hardware.port("leaf01", 4).module
    module.receive_microwatts[1], hardware.port("spine02", 1).raw_ratio = 400, 1e-7
    hardware.write()
    watcher = watch(fabric, *FAST)
    wait_for_rounds(watcher, 2)
    old = hardware.port("leaf01", 3).module.serial
    hardware.replace_cable("leaf01", 3, parts.optical("NEW"))
    hardware.node("spine02").uptime, hardware.node("spine02").firmware = 5, (27, 2012, 2014)
    hardware.write()
    for kind in "replaced", "firmware_changed":
        await_event(watcher, kind)
    wait_for_rounds(watcher, 2)
    assert sorted(line.split(", and has been")[0] for line in story(events(watcher))[1:]) == [
        "firmware_changed: the firmware of spine02 changed from 27.2012.1010 to 27.2012.2014",
        "replaced: leaf01 port 3 to spine01 port 1 has a new cable or module: MFS1S00-H030E, "
        f"serial NEW, has replaced serial {old}", "switch_restarted: switch spine02 restarted"]
    watcher.stop()
    hardware.write(*hardware.replace_cable("leaf01", 3, parts.optical("NEWER")))
    for _ in "told", "not told again":
        watcher = watch(fabric, *FAST, "--fabric.interval=1h")
        wait_for_rounds(watcher, 1)
        await_event(watcher, "replaced", "has replaced serial NEW while ibwatch was stopped")
        watcher.stop()
    assert len(stored_events(folder / "state", "--kind=replaced")) == 2
    with sqlite3.connect(folder / "state/journal.db") as journal:
        day, watts, ratio = journal.execute("SELECT day, receive_watts, raw_ratio FROM cable_days "
                                            "WHERE serial = ?", [module.serial]).fetchone()
    assert (watts, ratio) == (pytest.approx(400e-6), pytest.approx(1e-7, rel=0.2))
    assert 0 <= time.time() / 86400 - day < 1.01


def test_a_host_by_itself(folder, host, serve):
    adapter = host.add_adapter("mlx5_0")
    hostile = host.add_adapter("a'); DROP TABLE events;--\x1b[2J")
    flags = f"--path.state={folder}/state", "--host.interval=100ms"
    daemon = serve(host, *flags)
    wait_until(lambda: not events(daemon, "target=mlx5_0") and daemon.request(
        "/api/v1/events?target=mlx5_0").body.endswith(b'"unmatched": []}\n'), "the first look")
    write(adapter.port(), DOWN)
    await_event(daemon, "link_down")
    write(adapter.port(), {"rate": "100 Gb/sec (4X EDR)", **ACTIVE})
    await_event(daemon, "rate_changed")
    write(hostile.port(), DOWN)
    await_event(daemon, "link_down", count=2)
    daemon.stop()
    write(adapter.folder, {"fw_ver": "28.41.1000", "node_guid": "0200:5e10:0000:9900"})
    daemon = serve(host, *flags)
    await_event(daemon, "firmware_changed")
    assert story(events(daemon, "target=mlx5_0:1")) == [
        "link_down: here mlx5_0 port 1 went down", "link_up: here mlx5_0 port 1 came up",
        "rate_changed: here mlx5_0 port 1 changed from 4X NDR (400 Gb/s) to 4X EDR (100 Gb/s)",
        "replaced: here mlx5_0 became another adapter while ibwatch was stopped: its GUID was "
        f"0x{adapter.guid:016x}, and is 0x02005e1000009900",
        "firmware_changed: the firmware of here mlx5_0 changed from 28.39.1002 to 28.41.1000 while "
        "ibwatch was stopped"]
    host.remove_card(adapter)
    await_event(daemon, "link_down", "here mlx5_0 port 1 went down, as its device is missing")
    assert events(daemon, "target=a'*")[0]["places"] == [
        {"device": "a'); DROP TABLE events;--\\x1b[2J", "port": 1}]


def test_old_counts_and_those_of_another_cable_fire_no_alert(folder, fabric, watch, started):
    flags = f"--path.state={folder}/state", "--alerts.hold=0s", "--fabric.interval=100ms"
    watcher = watch(fabric, *flags)
    watcher.next_sweep()
    count(fabric, "leaf02", 1, "PortRcvErrors", 8)
    await_event(watcher, "errors")
    watcher.stop()
    fabric.console('Unlink "leaf02"[1]', 'Unlink "leaf03"[1]', 'Link "leaf02"[1] "node009"[1]',
                   'Link "leaf03"[1] "node005"[1]')
    count(fabric, "leaf02", 1, "LinkDownedCounter", 5)
    watcher = watch(fabric, *flags)
    settle(watcher)
    count(fabric, "leaf02", 1, "PortRcvErrors", 11)
    await_event(watcher, "errors", "node009 mlx5_0 port 1 had 3 damaged packets")
    watcher.next_sweep()
    watcher.stop()
    assert not re.search("LinkErrors|LinkFlapping", watcher.log)

    # A month passes, at the end of which the agent runs without the fabric collector.
    count(fabric, "leaf01", 5, "PortRcvErrors", 40)
    (folder / "step").symlink_to(str(30 * 86400))
    later = {**fabric.env(US), "CLOCK_STEP": str(folder / "step")}
    later["LD_PRELOAD"] += f" {preload(folder, 'stepped_clock')}"
    with Daemon(folder, *flags, env=later) as daemon:
        await_event(daemon, "started", count=3)
        daemon.alerts()
    daemon = started(Daemon(folder, *flags, "--collector.fabric", env=later))
    errors = await_event(daemon, "errors", "had 40 damaged packets while ibwatch was stopped")
    assert (date.fromisoformat(errors["time"][:10]) -
            date.fromisoformat(errors["since"][:10])).days in (30, 31)
    assert "LinkErrors" not in str(daemon.alerts())


def test_a_healthy_fabric_has_no_events_even_if_the_shard_changes(fabric, watch):
    for flags in ["--fabric.shard=1/2"], [], ["--fabric.shard=0/2"]:
        watcher = watch(fabric, *flags)
        watcher.next_sweep()
        told = events(watcher)
        watcher.stop()
    assert [event["kind"] for event in told if "alert" not in event] == [
        "started", "stopped", "started", "stopped", "started"]
