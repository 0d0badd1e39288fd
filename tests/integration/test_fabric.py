"""The fabric collector on ibsim: each incident as an operator would meet it.

The usual fabric has node001 to node004 on leaf01, and so on, and ports 5 to 8 lead to the spines.
"""

import gzip
import json
import os
import pty
import re
import subprocess

import pytest

from fabric_view import US, View, lid_of
from rig import ENVIRONMENT, PROGRAM, run, tool
from sample_fabric import Fabric, connect, fat_tree
from simulator import ERRORS, TRAFFIC, Simulator, fields, parse_topology


def dump(simulator, *flags):
    return View(simulator.run(US, PROGRAM, "dump", "--collector.fabric", *flags).stdout)


def test_a_healthy_fabric_is_quiet_and_equals_the_tools(folder, started, fabric):
    fabric.console(*(f'PerformanceSet "leaf02"[7] PortCounters.{name}={number + 1}'
                     for number, name in enumerate(ERRORS)))
    fabric.console(
        'PerformanceSet "node016"[1] PortCountersExtended.PortRcvData=1099511627776',
        'PerformanceSet "leaf02"[7] PortRcvErrorDetails.PortMalformedPacketErrors=3',
        'PerformanceSet "leaf02"[7] PortXmitDiscardDetails.PortSwLifetimeLimitDiscards=2')
    view = dump(fabric)
    assert view.findings() == {}
    assert [view.value(name) for name in ("switches", "adapters", "links_up", "links_down",
                                          "master_sms", "standby_sms")] == [6, 16, 32, 0, 1, 0]
    assert view.where("sm_state", 3) == {("node002", 1)}
    assert len(view.find("infiniband_fabric_port_symbol_errors_total")) == 64
    lint = run(tool("promtool"), "check", "metrics", input=view.text)
    assert lint.stdout + lint.stderr == ""

    theirs = fields(fabric.run(US, "perfquery", lid_of(view, "leaf02", 7), 7).stdout)
    for name, ending in ERRORS.items():
        assert view.port(f"{ending}_total", "leaf02", 7) == int(theirs[name]) > 0
    assert view.port("receive_malformed_packets_total", "leaf02", 7) == 3
    assert view.port("transmit_lifetime_discards_total", "leaf02", 7) == 2
    assert view.port("receive_malformed_packets_total", "leaf02", 6) is None
    theirs = fields(fabric.run(US, "perfquery", "-x", lid_of(view, "node016", 1), 1).stdout)
    ours = view.port(f"{TRAFFIC['PortRcvData']}_total", "node016", 1)
    assert 2 ** 42 <= ours <= int(theirs["PortRcvData"]) * 4

    topology = fabric.run(US, PROGRAM, "topology").stdout
    assert parse_topology(topology) == parse_topology(fabric.run(US, "ibnetdiscover").stdout)
    (folder / "again.topo").write_text(topology)
    again = started(Simulator(folder, folder / "again.topo"))
    assert parse_topology(again.run(fabric.nodes[US].id, "ibnetdiscover").stdout) == (
        parse_topology(topology))


def test_a_pulled_cable_keeps_its_series_across_a_restart(fabric, watch):
    watcher = watch(fabric)
    fabric.console('PerformanceSet "node007"[1] PortCounters.SymbolErrorCounter=4')
    watcher.next_sweep()
    fabric.console('Unlink "leaf02"[3]', 'Unlink "leaf02"[7]',
                   'PerformanceSet "leaf02"[3] PortCounters.LinkDownedCounter=1')
    down = {("leaf02", 3), ("node007", 1), ("leaf02", 7), ("spine01", 4)}
    assert watcher.expect(down=down).port("symbol_errors_total", "node007", 1) == 4
    watcher.kill()

    watcher = watch(fabric)
    view = watcher.expect(down=down)
    assert view.peer("leaf02", 3) == ("node007", 1) and view.peer("node007", 1) == ("leaf02", 3)
    assert view.port("link_downed_total", "leaf02", 3) == 1
    assert view.port("rate_bytes_per_second", "leaf02", 3) is None
    assert view.port("expected_rate_bytes_per_second", "node007", 1) == 25e9
    assert (view.value("links_up"), view.value("links_down")) == (30, 2)
    fabric.console('ReLink "leaf02"[3]', 'ReLink "leaf02"[7]')
    watcher.expect()


def test_a_dead_switch_is_lost_and_what_lay_behind_it_unknown(fabric, watch):
    watcher = watch(fabric)
    fabric.console('Unlink "leaf03"')
    view = watcher.expect(node_lost={("leaf03",)}, down={
        *(("leaf03", port) for port in range(5, 9)),
        *((spine, port) for spine in ("spine01", "spine02") for port in (5, 6))})
    assert view.peer("node009", 1) == ("leaf03", 1)
    assert view.port("state", "node009", 1) is None
    assert [view.value(name) for name in ("switches", "adapters", "links_unknown")] == [5, 12, 4]
    fabric.console('ReLink "leaf03"')
    watcher.expect()


def test_our_own_cable_is_not_the_whole_fabric(fabric, watch):
    watcher = watch(fabric)
    fabric.console('Unlink "leaf01"[1]')
    view = watcher.expect(down={("leaf01", 1), (US, 1)})
    assert view.value("collected") == 0 and view.value("master_sms") is None
    assert len(view.find("infiniband_fabric_port_info")) == 64


def test_swapped_cables_show_until_they_are_accepted(folder, fabric, watch):
    watcher = watch(fabric)
    fabric.console('PerformanceSet "node005"[1] PortCounters.SymbolErrorCounter=5',
                   'Unlink "leaf02"[1]', 'Unlink "leaf03"[1]',
                   'Link "leaf02"[1] "node009"[1]', 'Link "leaf03"[1] "node005"[1]')
    moved = {("leaf02", 1), ("leaf03", 1), ("node005", 1), ("node009", 1)}
    watcher.expect(port_cabling_changed=moved)
    view = watcher.until(lambda view: view.port("symbol_errors_total", "node005", 1) == 5)
    assert view.peer("leaf02", 1) == ("node009", 1)
    assert view.value("port_info", node="leaf02", port=1, expected_peer_node="node005 mlx5_0") == 1

    def accept(*target, check=True):
        return fabric.run(US, PROGRAM, "accept", f"--path.state={folder}/state", *target,
                          check=check)
    fabric.console('Unlink "leaf04"[4]')
    down = {("leaf04", 4), ("node016", 1)}
    watcher.expect(port_cabling_changed=moved, down=down)
    assert accept(fabric.guid("leaf02") + ":1").stdout.endswith("Fabric ports taken as normal: 1\n")
    watcher.expect(down=down)
    refusal = accept("0x1234", check=False)
    assert refusal.returncode == 1 and "0x1234 matches no port" in refusal.stderr
    accept()
    assert "node016" not in watcher.expect().text


def test_saturation_outside_clears_and_resets(fabric, watch):
    watcher = watch(fabric)
    fabric.console('PerformanceSet "leaf02"[7] PortCounters.SymbolErrorCounter=70000')
    view = watcher.expect(port_counter_saturated={("leaf02", 7)})
    assert view.port("symbol_errors_total", "leaf02", 7) == 65535
    lid = lid_of(view, "leaf02", 7)
    fabric.run(US, "perfquery", "-R", lid, 7)
    assert watcher.expect(port_outside_clears_total={("leaf02", 7)}).port(
        "symbol_errors_total", "leaf02", 7) == 0
    watcher.stop()

    fabric.console('PerformanceSet "leaf02"[7] PortCounters.SymbolErrorCounter=50000',
                   'PerformanceSet "leaf02"[7] PortCounters.PortRcvErrors=49000')
    for flags, left in ([], 50000), (["--fabric.reset-saturated"], 0):
        assert dump(fabric, *flags).port("symbol_errors_total", "leaf02", 7) == 50000
        theirs = fields(fabric.run(US, "perfquery", lid, 7).stdout)
        assert (theirs["SymbolErrorCounter"], theirs["PortRcvErrors"]) == (str(left), "49000")


@pytest.mark.parametrize("attributes", [[""], ["18", "29"]], ids=["node", "pma"])
def test_a_silent_node_is_named_and_its_link_is_not_down(fabric, watch, attributes):
    watcher = watch(fabric)
    # ibsim drops one attribute at a time, and either is enough.
    for attribute in attributes:
        fabric.console(f'Error "node007"[1] 100 {attribute}')
        view = watcher.expect(silent={("node007",)}, port_peer_unresponsive={("leaf02", 3)})
        assert view.port("state", "node007", 1) == 4
        assert view.port("symbol_errors_total", "node007", 1) is None
        assert len(view.find("infiniband_fabric_port_symbol_errors_total")) == 63
        fabric.console('Error "node007"[1] 0')
        watcher.expect()


def test_links_that_are_narrow_or_slow_from_the_start(folder, simulate):
    tree = fat_tree(4, 2, 8)
    connect(tree.nodes["leaf02"], 3, tree.nodes["node007"], 1, "1xHDR")
    connect(tree.nodes["leaf02"], 4, tree.nodes["node008"], 1, "4xEDR")
    fabric = simulate(tree)
    state = f"--path.state={folder}/state"
    view = dump(fabric, state)
    assert view.findings() == {"slow": {("leaf02", 3), ("node007", 1)}}
    assert view.value("port_info", node="leaf02", port=3, expected_link="4X HDR") == 1
    assert view.where("port_limited_by_configuration") == {("leaf02", 4), ("node008", 1)}
    fabric.run(US, PROGRAM, "accept", state, fabric.guid("node007"))
    assert dump(fabric, state).findings() == {}


@pytest.mark.parametrize("change, rate", [(["width", 1], 6.25e9), (["espeed", 3], 12.5e9)])
def test_a_link_that_slows_down_while_running(fabric, watch, change, rate):
    watcher = watch(fabric)
    fabric.sm.stop()
    fabric.run(US, "ibportstate", lid_of(watcher.view(), "leaf02", 3), 3, *change)
    view = watcher.expect(slow={("leaf02", 3), ("node007", 1)})
    assert view.port("rate_bytes_per_second", "leaf02", 3) == rate
    assert view.port("expected_rate_bytes_per_second", "leaf02", 3) == 25e9
    assert view.port("limited_by_configuration", "leaf02", 3) is None


def test_failover_then_no_sm_then_a_link_in_init(simulate, watch):
    fabric = simulate(sm=False)
    quick = "sminfo_polling_timeout 500\npolling_retry_number 2\n"
    first = fabric.start_sm("node002", "--priority", "9", settings=quick)
    watcher = watch(fabric)
    second = fabric.start_sm("node013", "--priority", "3", settings=quick, wait_for="STANDBY")
    view = watcher.until(lambda view: view.value("standby_sms") == 1)
    assert view.where("sm_state", 3) == view.where("sm_priority", 9) == {("node002", 1)}
    assert view.where("sm_state", 2) == view.where("sm_priority", 3) == {("node013", 1)}
    assert view.value("master_changes_total") == 0

    first.stop()
    view = watcher.until(lambda view: view.where("sm_state", 3) == {("node013", 1)})
    assert view.value("master_changes_total") == 1 and view.where("sm_up", 0) == {("node002", 1)}

    second.stop()
    fabric.console('PerformanceSet "node016"[1] PortCounters.SymbolErrorCounter=600',
                   'Unlink "leaf02"[3]', 'ReLink "leaf02"[3]')
    view = watcher.next_sweep()
    assert view.value("master_sms") == 0 and view.findings() == {}
    assert view.port("symbol_errors_total", "node016", 1) == 600
    assert view.where("port_state", 2) == {("leaf02", 3), ("node007", 1)}


def test_two_masters(fabric, watch):
    watcher = watch(fabric)
    fabric.start_sm("node013", "--smkey", "0x2", wait_for="MASTER")
    view = watcher.until(lambda view: view.value("master_sms") == 2)
    assert view.where("sm_state", 3) == {("node002", 1), ("node013", 1)}
    assert view.value("master_changes_total") == 0


def test_without_any_sm_there_are_states_but_no_queries_by_lid(simulate):
    view = dump(simulate(sm=False))
    assert len(view.where("port_state", 2)) == 64 and view.findings() == {}
    assert view.value("master_sms") == view.get("ibwatch_mad_timeouts_total") == 0


def test_two_hosts_back_to_back(simulate, watch):
    pair = Fabric()
    connect(pair.add("node001 mlx5_0"), 1, pair.add("node002 mlx5_0"), 1)
    fabric = simulate(pair)
    watcher = watch(fabric)
    view = watcher.next_sweep()
    assert [view.value(name) for name in ("switches", "adapters", "links_up")] == [0, 2, 1]
    assert view.port("symbol_errors_total", "node002", 1) == 0
    fabric.console('Unlink "node001"[1]')
    watcher.expect(down={(US, 1), ("node002", 1)})


def test_from_a_switch_s_own_port(fabric):
    view = View(fabric.run("spine01", PROGRAM, "dump", "--collector.fabric").stdout)
    assert view.findings() == {} and view.value("links_up") == 32


def test_a_declared_topology_knows_what_was_never_seen(folder, simulate):
    planned = fat_tree(4, 2, 8)
    (folder / "planned.topo").write_bytes(
        b"\xef\xbb\xbf" + str(planned).upper().replace("\n", "\r\n").encode())
    connect(planned.nodes["leaf02"], 4, planned.nodes["node008"], 1, "4xEDR")
    fabric = simulate(planned, sm=False)
    fabric.console('Unlink "leaf04"[4]')
    state = f"--path.state={folder}/state"
    assert dump(fabric, state).findings() == {}
    stored = (folder / "state/fabric.json").read_bytes()
    assert dump(fabric, state, f"--fabric.topology={folder}/planned.topo").findings() == {
        "down": {("leaf04", 4), ("NODE016", 1)}, "slow": {("leaf02", 4), ("node008", 1)}}
    assert (folder / "state/fabric.json").read_bytes() == stored


def test_a_kill_or_a_damaged_file_loses_no_cable(folder, fabric, watch):
    """Each kill falls among the writes that a flapping link causes."""
    watch(fabric).stop()
    fabric.console('Unlink "leaf02"[3]')
    for round in range(6):  # ibsim keeps a killed client's place, and has ten
        watcher = watch(fabric, "--fabric.interval=1ms")
        for _ in range(round + 1):
            fabric.console('Unlink "leaf04"[4]', 'ReLink "leaf04"[4]')
        watcher.kill()
        assert "cannot" not in watcher.log

    stored = folder / "state/fabric.json"
    damaged = stored.read_bytes()[:500]
    stored.write_bytes(damaged)
    watcher = watch(fabric)
    watcher.expect(down={("leaf02", 3), ("node007", 1)})
    assert stored.read_bytes() == damaged and watcher.log.count(f"cannot use {stored}") == 1


def test_the_m_key_is_never_shown(folder, fabric):
    (folder / "key").write_text("0x5ec2e75ec2e75ec2\n")
    for command in "dump", "topology", "config":
        done = fabric.run(US, PROGRAM, command, "--collector.fabric", "--log.level=debug",
                          f"--fabric.m-key-file={folder}/key")
        assert not re.search(f"5ec2e7|{0x5ec2e75ec2e75ec2}", done.stdout + done.stderr)


def test_the_name_map_is_reloaded(folder, fabric, watch):
    names = folder / "names"
    names.write_bytes(b"\xef\xbb\xbf# rack 7\r\n%s \"caf\xe9 leaf\"\r\nleaf02\r\n\r\n%s\tplain" % (
        fabric.guid("leaf01").upper().encode(), fabric.guid("spine01").encode()))
    watcher = watch(fabric, f"--fabric.node-name-map={names}")
    view = watcher.view()
    assert view.value("port_info", node="caf\\xe9 leaf", port=5, peer_node="plain") == 1
    assert view.value("node_info", node="plain", description="spine01") == 1
    assert f"{names}:3: expected a GUID" in watcher.log

    names.write_text(f'{fabric.guid("leaf01")} "renamed"\n')
    assert watcher.reload()
    watcher.until(lambda view: view.value("port_info", node="renamed", port=5, peer_node="spine01"))
    names.unlink()
    assert not watcher.reload()
    assert watcher.next_sweep().value("node_info", node="renamed") == 1


def test_shards_cover_the_fabric_exactly_once(fabric):
    def series(*flags):
        return [(name, frozenset(sample.labels.items()))
                for name, samples in dump(fabric, *flags).samples.items() for sample in samples
                if name.startswith("infiniband_fabric_") and "_fabric_switch_" not in name]
    shards = [series(f"--fabric.shard={number}/3") for number in range(3)]
    whole = series()
    assert sum(map(len, shards)) == len(whole) and set().union(*shards) == set(whole)
    assert all(len(shard) > len(whole) / 5 for shard in shards)


def test_the_counter_set_can_be_trimmed(fabric):
    whole, trimmed = dump(fabric), dump(fabric, "--fabric.counters=*_bytes,Receive_Packets")
    assert set(re.findall(r"infiniband_fabric_port\w+_total", trimmed.text)) == {
        f"infiniband_fabric_port_{name}_total"
        for name in ("receive_bytes", "transmit_bytes", "receive_packets")}
    # One less for each adapter; a switch's link_downed is still needed, to notice moved cables.
    assert whole.get("ibwatch_mad_sent_total") - trimmed.get("ibwatch_mad_sent_total") == 16


def test_topology_as_json_and_dot(simulate, watch):
    tree = fat_tree(4, 2, 8)
    tree.nodes["leaf04"].name = "<b>\\ \x1b[2J"
    fabric = simulate(tree)
    watcher = watch(fabric)
    fabric.console('Unlink "leaf02"[3]')
    watcher.expect(down={("leaf02", 3), ("node007", 1)})
    response = watcher.request("/api/v1/topology")
    assert response.getheader("Content-Type") == "application/json"
    served = json.loads(response.body)
    assert (len(served["nodes"]), len(served["links"])) == (22, 32)
    assert "<b>\\ \\x1b[2J" in [node["node"] for node in served["nodes"]]
    (down,) = [link for link in served["links"] if link["state"] != "active"]
    assert down["state"] == "down" and down["expected_link"] == "4X HDR"
    assert [(end["node"], end["port"]) for end in down["ends"]] == [
        ("leaf02", 3), ("node007 mlx5_0", 1)]

    printed = json.loads(fabric.run(US, PROGRAM, "topology", "--format=json").stdout)
    assert printed["links"] == [link for link in served["links"] if link != down]
    dot = fabric.run(US, PROGRAM, "topology", "--format", "dot").stdout
    assert dot.count(" -- ") == 31 and '[label="<b>\\\\ \\\\x1b[2J", shape=box]' in dot


def test_a_large_table_is_spliced_into_valid_gzip(simulate, watch):
    watcher = watch(simulate(fat_tree(16, 8, 16)), "--fabric.interval=1h")

    def fabric_lines(body):
        return [line for line in body.decode().splitlines() if "infiniband_fabric" in line]
    for accept in "text/plain", "application/openmetrics-text", "text/plain":
        plain = watcher.request(headers={"Accept": accept}).body
        packed = watcher.request(headers={"Accept": accept, "Accept-Encoding": "gzip"}).body
        assert fabric_lines(gzip.decompress(packed)) == fabric_lines(plain)
        assert gzip.decompress(packed).endswith(b"# EOF\n") == ("openmetrics" in accept)
    assert plain.count(b"\ninfiniband_fabric_port_state{") == 512


@pytest.mark.release_only
def test_progress_shows_on_a_terminal(folder, simulate):
    fabric = simulate(fat_tree(32, 16, 32), sm=False)
    ours, theirs = pty.openpty()
    subprocess.run([PROGRAM, "topology"], env={**ENVIRONMENT, **fabric.env(US)}, cwd=folder,
                   stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    shown = os.read(ours, 65536)
    os.close(ours)
    assert re.search(rb"Sweeping the fabric: \d+ nodes", shown) and shown.endswith(b"\r\x1b[K")
    assert "Sweeping" not in fabric.run(US, PROGRAM, "topology").stderr


def test_with_no_port_the_collector_says_why(host, serve):
    daemon = serve(host, "--collector.fabric")
    metrics = daemon.scrape_until(
        lambda m: m.find("ibwatch_collector_success", collector="fabric"), "a sweep")
    assert metrics.get("ibwatch_collector_success", collector="fabric") == 0
    assert "no local InfiniBand port" in daemon.log
    assert serve(host).request("/api/v1/topology").status == 404
    done = run(PROGRAM, "topology", f"--path.sysfs={host.sysfs}", check=False)
    assert (done.returncode, done.stdout) == (1, "")
