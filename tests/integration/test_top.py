"""ibwatch top, into a pipe and in tmux, and the route behind it."""

import contextlib
import json
import os
import re
import signal
import time
import unicodedata

import pytest

from fabric_view import US
from rig import PROGRAM, host_flags, run, tool, wait_until
from sample_fabric import fat_tree
from sample_host import DOWN, write

HOSTILE = "\x1b]0;x\x07\x1b[2Jleaf"
SHOWN = r"\x1b]0;x\x07\x1b[2Jleaf"
QUANTUM = 0xd2f0


def rows(text):
    return [re.split(r"\s{2,}", line) for line in text.splitlines()[2:] if line]


@pytest.fixture
def troubled(simulate, watch):
    """A daemon whose last two sweeps saw errors, discards and traffic, each on its own link."""
    tree = fat_tree(4, 2, 8)
    tree.nodes["leaf04"].name = HOSTILE
    fabric = simulate(tree)
    fabric.console('PerformanceSet "leaf01"[3] PortCounters.PortRcvErrors=7')
    watcher = watch(fabric, "--fabric.interval=1h")
    fabric.console('PerformanceSet "node007"[1] PortCounters.SymbolErrorCounter=900',
                   'PerformanceSet "leaf03"[5] PortCounters.PortXmitDiscards=500',
                   'PerformanceSet "leaf02"[8] PortCountersExtended.PortXmitData=4000000000',
                   'Unlink "leaf04"[1]')
    assert watcher.reload()
    watcher.until(lambda view: view.value("links_down"))
    watcher.fabric = fabric
    return watcher


def test_each_order_and_choice_from_a_daemon(troubled):
    def top(*flags):
        return run(PROGRAM, "top", f"--url=http://{troubled.address}", *flags).stdout
    wait_until(lambda: rows(top())[0][6] not in "-0", "the rates")
    text = top("--errors-only")
    assert text.startswith("4 of 32 links of the fabric, by errors, errors only\n")
    assert [[*row[:3], row[7]] for row in rows(text)] == [
        ["leaf02:3", "node007 mlx5_0:1", "4X HDR !", "900"],
        ["leaf03:5", "spine01:5", "4X HDR !", "0"],
        [f"{SHOWN}:1", "node013 mlx5_0:1", "down !", "0"],
        ["leaf01:3", "node003 mlx5_0:1", "4X HDR", "7"]]
    assert rows(top("--sort=congestion", "--limit=1"))[0][0] == "leaf03:5"
    assert rows(top("--sort=throughput"))[0][0] == "leaf02:8"
    assert len(rows(top("--filter=NODE00 ", "--limit=1000"))) == 0
    assert len(rows(top("--filter=NODE00", "--limit=1000"))) == 9
    assert top("--scope=host", "--count=2", "--delay=100ms").count("1 link of the host") == 2
    assert "\x1b" not in text and "\x07" not in text


def test_flaps_and_the_stalled_share(simulate, watch):
    tree = fat_tree(4, 2, 8)
    tree.nodes["leaf02"].device_id = QUANTUM
    fabric = simulate(tree)
    fabric.console('PerformanceSet "leaf01"[2] PortCounters.LinkDownedCounter=3',
                   'PerformanceSet "node002"[1] PortCounters.LinkDownedCounter=2',
                   'PerformanceSet "node016"[1] PortCounters.LinkDownedCounter=5',
                   'PerformanceSet "node006"[1] PortCounters.PortXmitWait=4294967295')
    watcher = watch(fabric, "--fabric.interval=1h")
    # The adapter counts the most ticks, but the length of its tick is unknown.
    fabric.console('PerformanceSet "leaf02"[6] PortCounters.PortXmitWait=200000000',
                   'PerformanceSet "node005"[1] PortCounters.PortXmitWait=4000000000')
    assert watcher.reload()

    def top(*flags):
        text = run(PROGRAM, "top", f"--url=http://{watcher.address}", *flags).stdout
        return [(row[0], *row[8:10]) for row in rows(text)]
    wait_until(lambda: top("--sort=stalled")[0][0] == "leaf02:6", "the stalled link")
    (link,) = json.loads(watcher.request("/api/v1/links?sort=stalled&limit=1").body)["links"]
    near, far = link["ends"]
    share = near["per_second"]["transmit_wait_ticks"] * 8 / link["rate_bytes_per_second"]
    assert link["stalled_ratio"] == near["stalled_ratio"] == pytest.approx(min(share, 1), abs=1e-4)
    assert "stalled_ratio" not in far and link["flaps"] == 0
    for order in "stalled", "congestion":
        stalled, waiting, unknown = top(f"--sort={order}", "--limit=3")
        assert float(stalled[2]) == pytest.approx(100 * link["stalled_ratio"], rel=0.05)
        assert (waiting, unknown) == (("leaf02:1", "0", "some"), ("leaf01:1", "0", "-"))
    # A counter at its ceiling does not show that its port is idle.
    assert top("--filter=node006") + top("--filter=node007") == [
        ("leaf02:2", "0", "-"), ("leaf02:3", "0", "0")]
    assert top("--sort=flaps", "--limit=2") == top("--errors-only") == [
        ("leaf04:4", "5", "-"), ("leaf01:2", "3", "-")]


def test_by_itself_on_the_fabric(fabric):
    fabric.console('PerformanceSet "leaf02"[7] PortCounters.SymbolErrorCounter=1234')
    first, *rest = rows(fabric.run(US, PROGRAM, "top", "--scope=fabric", "--delay=100ms").stdout)
    assert (first[0], first[6], first[7], len(rest)) == ("leaf02:7", "0", "1.23k", 19)


def test_both_ends_count_and_wide_names_keep_the_columns(simulate):
    tree = fat_tree(4, 2, 8)
    tree.nodes["leaf03"].name, tree.nodes["leaf04"].name = "交换机交换机四号", "le\u0301af\u200f"
    fabric = simulate(tree)
    fabric.console('PerformanceSet "leaf01"[1] PortCounters.PortRcvErrors=100',
                   'PerformanceSet "leaf02"[1] PortCounters.PortRcvErrors=60',
                   'PerformanceSet "node005"[1] PortCounters.PortRcvErrors=60')
    text = fabric.run(US, PROGRAM, "top", "--scope=fabric", "--delay=100ms", "--limit=99").stdout
    assert [row[7] for row in rows(text)[:3]] == ["120", "100", "0"]
    widths = {sum(0 if unicodedata.combining(letter) else
                  1 + (unicodedata.east_asian_width(letter) == "W") for letter in line)
              for line in text.splitlines()[1:]}
    assert len(widths) == 1 and "交换机交换机四号" in text and "\u200f" not in text


def test_a_fabric_that_cannot_be_seen_is_not_passed_off_as_empty(host):
    text = run(PROGRAM, "top", *host_flags(host), "--scope=fabric", "--delay=100ms").stdout
    assert text.startswith("0 links of the fabric, by errors: none can be seen\n")


def test_a_slow_collector_does_not_dilute_the_rates(host, serve):
    port = host.add_adapter("mlx5_0").port()
    write(port / "counters", {"port_xmit_data": 0})
    daemon = serve(host, "--host.interval=1h", "--host.timeout=2s")
    began = time.monotonic()
    daemon.request("/api/v1/links")
    write(port / "counters", {"port_xmit_data": 10 ** 12})
    state = host.add_adapter("mlx5_1").port() / "state"
    state.unlink()
    os.mkfifo(state)
    (link,) = json.loads(daemon.request("/api/v1/links").body)["links"]
    # The counter was read before the two seconds' wait, not after it.
    longest = time.monotonic() - began - 1.9
    assert link["ends"][0]["per_second"]["transmit_bytes"] >= 4 * 10 ** 12 / longest


def test_rates_are_of_the_last_two_readings_and_a_clear_gives_none(host, serve):
    port = host.add_adapter("mlx5_0").port()
    write(host.add_adapter("idle").port(), DOWN)
    write(port / "counters", {"port_xmit_data": 0, "port_rcv_data": 0, "symbol_error": 9})
    daemon = serve(host, "--host.interval=1h")

    def links():
        return json.loads(daemon.request("/api/v1/links").body)["links"]
    links()
    write(port / "counters", {"port_xmit_data": 3 * 10 ** 9, "port_rcv_data": 10 ** 9,
                              "symbol_error": 1})
    busy, idle = links()
    rates = busy["ends"][0]["per_second"]
    assert rates["transmit_bytes"] == pytest.approx(3 * rates["receive_bytes"]) != 0
    assert "errors" not in rates and (idle["state"], idle["faulty"]) == ("down", False)
    assert rows(run(PROGRAM, "top", *host_flags(host), "--delay=100ms").stdout)[0][:3] == [
        "mlx5_0:1", "-", "4X NDR"]


@pytest.mark.parametrize("query, status", [
    ("sort=size", 400), ("limit=1001", 400), ("limit", 400), ("filter=" + "x" * 256, 400),
    ("srot=errors", 400), ("scope=fabric", 404)], ids=lambda value: str(value)[:12])
def test_a_wrong_query_is_refused(host, serve, query, status):
    daemon = serve(host)
    assert daemon.request(f"/api/v1/links?{query}").status == status
    done = run(PROGRAM, "top", f"--url=http://{daemon.address}", f"--{query}", check=False)
    assert done.returncode == (2 if status == 400 else 1) and done.stdout == ""
    assert query[:4] in done.stderr or "the fabric collector is off" in done.stderr


class Tmux(contextlib.AbstractContextManager):
    def __init__(self, folder, command):
        self.socket = folder / "tmux"
        self("new-session", "-d", "-x", 80, "-y", 12, f"{command}; echo ended $?; cat")

    def __call__(self, *arguments):
        return run(tool("tmux"), "-f", "/dev/null", "-S", self.socket, *arguments,
                   env={"SHELL": "/bin/sh"}).stdout

    def after(self, *keys, shows):
        self("send-keys", *keys)
        return wait_until(lambda: shows in (screen := self("capture-pane", "-p")) and screen, shows)

    def __exit__(self, *exception):
        self("kill-server")


def test_live_in_a_terminal(folder, started, troubled):
    tmux = started(Tmux(folder, f"{PROGRAM} top --url=http://{troubled.address}"))
    lines = tmux.after(shows="q quit").splitlines()
    assert len(lines) == 12 and lines[1].split()[-1] == "ERRORS"
    assert "DROP/s" in tmux.after("c", shows="by congestion")
    assert "FLAPS" in tmux.after("f", shows="by flaps")
    assert "STALL %" in tmux.after("s", shows="by stalled")
    screen = tmux.after("Up", "e", "o", shows="4 of 32")
    assert "down !" in screen and "\\x1b" in screen
    assert tmux("display-message", "-p", "#{pane_title}") != "x\n"
    assert "node007" in tmux.after("/", "q07x", *["BSpace"] * 4, "007", "Enter", shows="1 of 32")
    tmux.after("Escape", shows="4 of 32")
    tmux.after("h", shows="of the host")
    troubled.stop()
    tmux.after("h", shows="cannot ask")
    assert "quit" not in tmux.after("q", shows="ended 0")


def test_keys_do_not_wait_for_a_daemon_that_hangs(folder, started, sample, serve):
    daemon = serve(sample)
    tmux = started(Tmux(folder, f"{PROGRAM} top --url=http://{daemon.address} --client.timeout=3s"))
    tmux.after(shows="of the host")
    daemon.process.send_signal(signal.SIGSTOP)
    # A time-out for each would take ten minutes.
    tmux.after("ec" * 100, "q", shows="ended 0")
