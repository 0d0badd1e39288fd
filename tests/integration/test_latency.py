"""The responder's model of a fabric, as infiniband-diags see it, and sweeps through it."""

import re
import subprocess
import sys
import time

import pytest

from journal_view import await_event
from responder import Table
from rig import ROOT, Process
from simulator import ERRORS, fields

US = "node001"
LEAF02 = "0,1,5,3"  # its directed path
STATES = {"Down": 1, "Initialize": 2, "Armed": 3, "Active": 4}


def port_info(fabric, path, port):
    return fabric.run(US, "smpquery", "-D", "portinfo", path, port).stdout


def port_states(fabric, path):
    return [STATES[fields(port_info(fabric, path, port))["LinkState"]] for port in range(9)]


def state_table(fabric, path):
    """The states of ports 0 to 9, and the reply's status."""
    dump = fabric.run(US, "smpdump", "-D", path, "0x34").stdout
    status = re.search(r"SMP status: (\w+)", dump)[1]
    return [int(digit, 16) for digit in "".join(dump.split())[:10]], int(status, 16) & 0x7FFF


def test_the_state_table_agrees_with_port_info(fabric):
    fabric.model(is_timed=False)
    assert "IsSwitchPortStateTableSupported" not in port_info(fabric, LEAF02, 0)

    model = fabric.model(is_timed=False, table=Table.TRUE)
    assert "IsSwitchPortStateTableSupported" in port_info(fabric, LEAF02, 0)
    fabric.sm.stop()
    fabric.console('Unlink "node005"[1]', 'Unlink "leaf02"[4]', 'ReLink "leaf02"[4]')
    assert port_states(fabric, LEAF02) == [4, 1, 4, 4, 2, 4, 4, 4, 4]
    assert state_table(fabric, LEAF02) == ([4, 1, 4, 4, 2, 4, 4, 4, 4, 0], 0)

    model.nodes["leaf02"].table = Table.SWAPPED
    assert state_table(fabric, LEAF02) == ([1, 4, 4, 4, 4, 2, 4, 4, 0, 4], 0)
    model.nodes["leaf02"].table = Table.REFUSED
    assert "IsSwitchPortStateTableSupported" in port_info(fabric, LEAF02, 0)
    assert state_table(fabric, LEAF02)[1] == 0x0C


def test_the_state_table_follows_the_links_and_asks_only_for_what_may_have_changed(fabric, started):
    model = fabric.model(table=Table.TRUE)
    reader = started(Process(fabric.folder, sys.executable, ROOT / "tests/rigs/table_reader.py",
                             env=fabric.env(US), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                             text=True, bufsize=1)).process

    def read():
        model.clear_counts()
        print(LEAF02, file=reader.stdin)
        return reader.stdout.readline()[:9], model.counts().simulator_queries

    fabric.sm.stop()
    assert read() == ("444444444", 10)
    fabric.console('Unlink "leaf03"[1]')
    assert read() == ("444444444", 1)
    fabric.console('Unlink "node006"[1]')
    assert read() == ("441444444", 10)
    fabric.console('Link "node009"[1] "leaf02"[2]')
    assert [read(), read()] == [("442444444", 10), ("442444444", 2)]
    fabric.start_sm("node002").stop()
    assert read()[0] == "444444444"
    fabric.console('Unlink "node009"')
    assert read()[0] == "441444444"
    fabric.run(US, "ibportstate", "-D", LEAF02, 3, "down")
    assert read()[0] == "441244444"
    model.nodes["leaf02"].table = Table.FROZEN
    fabric.console('Unlink "leaf02"[1]')
    assert read()[0] == "441244444"
    reader.stdin.close()
    reader.stdout.close()


def test_wide_error_counters_are_those_planted(fabric):
    lid = fabric.lid("leaf02")
    planted = {name: value for value, name in enumerate(ERRORS, 1)}
    fabric.console(*(f'PerformanceSet "leaf02"[3] PortCounters.{name}={value}'
                     for name, value in planted.items()))
    assert not set(planted) & set(fields(fabric.run(US, "perfquery", "-x", lid, 3).stdout))

    fabric.model(has_wide_errors=True)
    wide = fields(fabric.run(US, "perfquery", "-x", lid, 3).stdout)
    assert {name: int(wide[name]) for name in planted} == planted


def seconds_of(fabric, *command):
    started = time.monotonic()
    done = fabric.run(US, *command, check=False)
    return time.monotonic() - started, done.returncode == 0


def test_a_reply_takes_its_time_and_a_silent_host_the_whole_time_out(fabric):
    lid = fabric.lid("node005")
    model = fabric.model(service_us=50_000, hop_us=40_000)
    seconds, is_answered = seconds_of(fabric, "smpquery", "-D", "nodeinfo", LEAF02)
    assert is_answered and seconds >= 0.05 + 3 * 0.04
    assert (model.counts().smps, model.counts().smp_hops) == (1, 3)

    model = fabric.model(silent=["node005"])
    seconds, is_answered = seconds_of(fabric, "perfquery", "-t", 100, lid, 1)
    assert not is_answered and seconds >= 0.1 * model.counts().pma_queries > 0
    assert fields(port_info(fabric, LEAF02, 1))["LinkState"] == "Active"


def test_a_node_drops_the_third_smp_and_the_kernel_repeats_it(fabric):
    def cables(*flags):
        return sorted(re.findall(r"^\[.*", fabric.run(US, "ibnetdiscover", *flags).stdout, re.M))
    expected = cables()

    model = fabric.model()
    assert cables("-o", 2) == expected
    counts = model.counts()
    assert (counts.most_smps, counts.most_smps_to_node, counts.drops) == (2, 2, 0)

    fabric.console('Unlink "leaf01"[5]', 'Unlink "leaf01"[6]', 'Unlink "leaf01"[7]',
                   'Unlink "leaf01"[8]')
    expected = cables()
    model = fabric.model(service_us=20_000)
    assert cables("-o", 3, "-t", 200) == expected
    counts = model.counts()
    assert (counts.most_smps, counts.most_smps_to_node, counts.timeouts) == (3, 3, 0)
    assert counts.drops > 0


def test_the_seed_decides_which_packets_are_lost(fabric):
    def discover(seed):
        model = fabric.model(is_timed=False, loss=0.02, seed=seed)
        found = fabric.run(US, "ibnetdiscover", "-o", 1).stdout
        return re.findall(r"^\[.*", found, re.M), model.counts().smps, model.counts().losses
    first = discover(1)
    assert first[2] > 0 and first == discover(1) != discover(2)


def trusted_tables(watcher):
    return watcher.scrape().get("ibwatch_fabric_trusted_state_tables")


@pytest.mark.parametrize("table", [Table.NONE, Table.TRUE])
def test_the_poll_finds_a_pulled_cable_within_the_limits_on_smps(fabric, watch, table):
    model = fabric.model(table=table, has_wide_errors=True, service_us=1000)
    fabric.console('PerformanceSet "leaf02"[3] PortCounters.SymbolErrorCounter=7')
    watcher = watch(fabric, "--fabric.interval=1h", "--fabric.state-interval=100ms")
    assert watcher.expect().port("symbol_errors_total", "leaf02", 3) == 7
    assert trusted_tables(watcher) == (6 if table else 0)

    fabric.console('Unlink "node005"[1]')
    await_event(watcher, "link_down", "leaf02 port 1 to node005")
    counts = model.counts()
    assert (counts.most_smps, counts.most_smps_to_node, counts.drops) == (4, 2, 0)


def test_a_sweep_falls_back_from_a_table_that_lies(fabric, watch):
    model = fabric.model(is_timed=False, table=Table.TRUE, has_wide_errors=True)
    lies = {"leaf02": Table.SWAPPED, "leaf03": Table.REFUSED, "leaf04": Table.FROZEN}
    for switch, lie in lies.items():
        model.nodes[switch].table = lie
    watcher = watch(fabric)
    watcher.expect()
    assert trusted_tables(watcher) == 4

    fabric.console(*(f'Unlink "{switch}"[1]' for switch in lies))
    watcher.until(lambda view: {(switch, 1) for switch in lies} <= view.where("port_state", 1))
    assert trusted_tables(watcher) == 3
