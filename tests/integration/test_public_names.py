"""No name in tests/golden/names.txt may go. New ones may come."""

import json
import shutil

import pytest

import public_names
from fabric_view import US
from golden import GOLDEN, IS_UPDATING
from journal_view import stored_events
from phy_view import FAST, inventory, wait_for_rounds
from public_names import HEADER, fields, format_names, json_fields, parse_names
from rig import PROGRAM, ROOT, host_flags, run, wait_until
from sample_host import DOWN, with_colons, write
from scenarios import SCENARIOS

NAMES = GOLDEN / "names.txt"
KINDS = {"command", "flag", "setting", "metric", "recorded", "alert", "route", "json",
         "inventory", "events"}

pytestmark = pytest.mark.release_only


def gone(found, *kinds):
    return {name for name in parse_names(NAMES.read_text()) - found if name[0].split()[0] in kinds}


def require_none(lost):
    if lost:
        pytest.fail(f"These public names are gone:\n{format_names(lost)}", False)


def require_all(found, *kinds):
    if IS_UPDATING:
        NAMES.write_text(HEADER + format_names(parse_names(NAMES.read_text()) | found))
    require_none(gone(found, *kinds))


def test_commands_flags_and_settings():
    require_all(public_names.commands() | public_names.settings(), "command", "flag", "setting")


def test_metrics_and_their_labels(folder):
    require_all(public_names.metrics(folder) | public_names.recorded_metrics(),
                "metric", "recorded")


def test_alerts_and_their_labels():
    worlds = SCENARIOS.values()
    fired = [alert["labels"] for world in worlds for minute in world.replay() for alert in minute]
    # Only Prometheus raises these, and test_rules.py has promtool confirm their labels.
    fired += [{"alertname": "InfiniBand" + alert[0].split()[1].rstrip(":"), "scope": "fleet",
               **alert[1]} for world in worlds for _, alerts in world.checks for alert in alerts
              if not isinstance(alert, str)]
    require_all(public_names.alerts(fired), "alert")


def break_things(fabric, host, watcher):
    """Many fields show only during a fault. Without a manager, a new link stays in Init."""
    write(host.sysfs / "class/infiniband/mlx5_1/ports/1", {**DOWN, "counters/link_downed": 255})
    write(host.sysfs / "class/net/bond0/bonding", {"primary": "ib0"})
    fabric.sm.stop()
    fabric.console('Unlink "leaf04"', 'Unlink "leaf02"[1]', 'Unlink "leaf03"[1]',
                   'Link "leaf02"[1] "node009"[1]', 'Link "leaf03"[1] "node005"[1]',
                   'Error "node007"[1] 100',
                   'PerformanceSet "leaf01"[2] PortCounters.PortRcvErrors=65535')
    signs = "node_lost", "port_cabling_changed", "port_peer_unresponsive"
    watcher.until(lambda view: all(view.where(sign) for sign in signs) and
                  view.where("port_state", 2), "the faults")


def move_our_cable(fabric, watcher):
    fabric.console('Unlink "leaf01"[3]', 'Unlink "leaf01"[1]', 'Link "leaf01"[3] "node001"[1]')
    watcher.scrape_until(lambda metrics: metrics.find("infiniband_port_cabling_changed"),
                         "the new far end")


def test_routes_and_json_fields(sample, fabric, watch, serve, host):
    # This GUID ties the made-up host to the simulated one, which gives its port a far end.
    write(sample.sysfs / "class/infiniband/mlx5_0", {
        "ports/1/gids/0": with_colons(fabric.nodes["node001"].guid + 1, 32, 4)})
    watcher = watch(fabric, *host_flags(sample), "--host.max-age=0s", "--host.timeout=30s",
                    "--sm.interval=200ms", "--alerts.hold=0s", "--collector.phy")
    found = public_names.routes(watcher) | public_names.parameters(watcher)

    def look():
        watcher.next_sweep()
        found.update(public_names.fields_of_routes(watcher),
                     public_names.fields_of_commands(fabric, *host_flags(sample)))

    def look_for(*fields):
        """Waits for these fields, or for all, as a busy machine may lose a reading."""
        def lacking():
            return {name for name in gone(found, "json") if not fields or name[1] in fields}
        try:
            wait_until(lambda: look() or not lacking(), "the fields")
        except AssertionError:
            require_none(lacking())
            raise

    # A host without adapters is one of which nothing can be said.
    found |= json_fields("/api/v1/alerts", json.loads(serve(host).request("/api/v1/alerts").body))
    found |= json_fields("check", json.loads(
        run(PROGRAM, "check", "--json", *host_flags(host), check=False).stdout))
    watcher.scrape_until(lambda metrics: metrics.get("infiniband_sm_up") == 1, "the manager")
    look_for("activity_total", "receive_bytes", "peer_port", "lid")
    break_things(fabric, sample, watcher)
    look_for("receive_buffer_overruns_total", "lost")
    move_our_cable(fabric, watcher)
    look_for()
    require_all(found, "route", "json")


def test_the_inventorys_fields_and_columns(scene, watch):
    scene.hardware.is_running = True
    scene.hardware.write()
    daemon = watch(scene, *FAST)
    wait_for_rounds(daemon, 2)
    scene.hardware.write(*scene.hardware.unplug("leaf01", 5))
    wait_for_rounds(daemon, 1)
    of_host = json.loads(scene.run(US, PROGRAM, "inventory", "--json", "--scope=host").stdout)
    header = scene.run(US, PROGRAM, "inventory", "--format=csv").stdout.split()[0]
    require_all(fields("inventory", inventory(daemon)) | fields("inventory", of_host) |
                public_names.named("inventory csv", header.split(",")), "inventory")


def test_the_kinds_and_fields_of_events(folder):
    shutil.copytree(ROOT / "tests/fixtures/journal-1", folder / "state")
    kinds = run(PROGRAM, "events", "--kind=?", check=False).stderr.split("some of ")[1]
    require_all(fields("events", {"events": stored_events(folder / "state")}) |
                public_names.named("events kinds", kinds.strip().split(", ")), "events")


def test_every_kind_of_name_in_the_list_is_checked():
    assert {owner.split()[0] for owner, _ in parse_names(NAMES.read_text())} == KINDS


def test_a_name_that_goes_is_noticed_and_a_new_one_is_not():
    frozen = parse_names(NAMES.read_text())
    label = "metric infiniband_port_state (gauge)", "port"
    assert gone(frozen - {label}, *KINDS) == {label}
    assert not gone(frozen | {(label[0], "new"), ("command new", "")}, *KINDS)
