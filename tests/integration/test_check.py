"""ibwatch check, and the alerts of a host."""

import json
import re

import pytest

from rig import PROGRAM, Process, dump, host_flags, run, wait_until, warnings
from sample_host import DOWN, write
from servers import certificate, reserve_port


def check(*flags):
    done = run(PROGRAM, "check", *flags, check=False)
    return done.returncode, done.stdout.splitlines()


def test_a_healthy_host_is_one_line(host):
    adapter = host.add_adapter("mlx4_0")
    write(adapter.add_port(2, "10 Gb/sec (4X SDR)"), DOWN)
    write(adapter.port() / "counters", {"symbol_error": 5000, "port_xmit_wait": 2 ** 32 - 1})
    write(host.add_adapter("roce", link_layer="Ethernet").port(), {"state": "2: INIT"})
    assert check(*host_flags(host)) == (0, ["OK: no fault found"])
    assert check(*host_flags(host), "--json") == (0, ['{"alerts": []}'])


def test_every_fault_of_a_host_with_what_to_do(folder, host):
    down, slow, init, narrow, hot = (host.add_adapter(f"mlx5_{number}") for number in range(5))
    members = [host.add_ipoib("ib0", slow), host.add_ipoib("ib1", init)]
    host.add_bond("bond0", members)
    flags = [*host_flags(host), f"--path.state={folder}/state"]
    assert check(*flags)[0] == 0 and not (folder / "state").exists()
    dump(host, flags[-1])
    stored = {path: path.read_bytes() for path in (folder / "state").iterdir()}

    write(down.port(), DOWN)
    write(slow.port(), {"rate": "10 Gb/sec (4X SDR)", "counters/link_downed": 255})
    write(init.port(), {"state": "2: INIT"})
    write(narrow.function, {"current_link_width": 8})
    write(hot.function, {"hwmon/hwmon5/temp1_input": 99_000, "current_link_speed": "16.0 GT/s PCIe",
                         "../max_link_speed": "16.0 GT/s PCIe"})
    write(members[0], {"mode": "connected", "mtu": 2044})
    write(members[1], {"bonding_slave/mii_status": "down"})
    code, (status, *findings) = check(*flags, "--expect.ports=mlx5_9")
    assert (code, status) == (2, "CRITICAL: here mlx5_0 port 1 is down (and 9 more)")
    assert [re.match(r"(.*?)\. [A-Z].*\.$", line)[1].replace("InfiniBand", "")
            for line in findings] == [
        "critical PortDown: here mlx5_0 port 1 is down",
        "critical AdapterMissing: here has no adapter mlx5_9",
        "critical PortNoSubnetManager: here mlx5_2 port 1 is LinkUp but does not become Active: "
        "no subnet manager activates it",
        "warning LinkDegraded: here mlx5_1 port 1 runs at 4X SDR (8 Gb/s), expected 4X NDR "
        "(400 Gb/s)",
        "warning CounterSaturated: here mlx5_1 port 1 cannot count new errors, as "
        "counters are full: link_downed",
        "warning PCIeDegraded: here mlx5_3 has PCIe x8 at 32 GT/s on 0004:01:00.0, expected x16 "
        "at 32 GT/s",
        "warning PCIeBottleneck: here mlx5_4 has a 400 Gb/s port behind PCIe that carries "
        "252.1 Gb/s",
        "warning AdapterHot: here mlx5_4 is at 99 C on sensor asic, near its limit",
        "warning BondDegraded: here bond0 runs on 1 of 2 members, without ib1",
        "warning IPoIBMisconfigured: here ib0 is in connected mode but left at MTU 2044"]
    assert {path: path.read_bytes() for path in (folder / "state").iterdir()} == stored
    assert check(*flags, "--alerts.ignore=mlx5_[02]:1")[0] == 1
    assert check(*flags, "--alerts.ignore=mlx5_*,bond0")[0] == 0


@pytest.mark.parametrize("flags, code, status", [
    ([], 3, "UNKNOWN: no RDMA device"),
    (["--collector.fabric"], 3, "UNKNOWN: no RDMA device"),
    (["--expect.ports=2"], 2, "CRITICAL: here lacks the adapter for 2 of its 2 expected ports"),
    (["--expect.rate=200"], 2, "CRITICAL: here lacks the adapter for 1"),
    (["--expect.prots=2"], 3, "UNKNOWN: unknown flag --expect.prots; the nearest is"),
    (["--expect.ports=-1"], 3, "UNKNOWN: --expect.ports: expected a number of ports"),
    (["--fabric.m-key-file=/no/such"], 3, "UNKNOWN: fabric.m-key-file: cannot read"),
    (["--sample=5"], 3, "UNKNOWN: --sample: expected a duration with a unit"),
    (["--url=localhost"], 3, "UNKNOWN: --url: expected a URL"),
])
def test_without_a_device_or_with_a_mistake(host, flags, code, status):
    done = run(PROGRAM, *flags, "check", *host_flags(host), check=False)
    assert done.returncode == code and done.stdout.startswith(status)
    assert "alerts" in json.loads(check(*flags, *host_flags(host), "--json")[1][0])


def test_what_cannot_be_judged_is_not_ok(folder, host):
    port = host.add_adapter("mlx5_0").port()
    flags = [*host_flags(host), f"--path.state={folder}/state"]
    dump(host, flags[-1])
    (folder / "state/host.json").write_text("{")
    assert check(*flags)[0] == 0
    (folder / "state/host.json.copy").write_text("{")
    code, (verdict, alert) = check(*flags)
    assert (code, verdict) == (3, "UNKNOWN: the baseline in host.json cannot be read")
    assert "StateFileUnusable: ibwatch on here cannot read its state file host.json." in alert
    (port / "state").unlink()
    for wanted in "1", "mlx5_0:1":
        assert check(*host_flags(host), f"--expect.ports={wanted}") == (
            3, ["UNKNOWN: the state of an expected port cannot be read"])


def test_two_samples_give_error_rates(folder, host, started):
    counter = host.add_adapter("mlx5_0").port() / "counters/port_rcv_errors"
    process = started(Process(folder, PROGRAM, "check", "--sample=1s", *host_flags(host)))
    with open(counter, "r+") as file:
        counts = iter(range(0, 60_000, 10))

        def count_until_it_ends():
            print(f"{next(counts):05}", file=file, flush=True)
            file.seek(0)
            return process.process.poll() is not None
        wait_until(count_until_it_ends, "the second sample")
    assert process.process.returncode == 1 and "warning InfiniBandLinkErrors: " in process.log


def test_a_daemon_is_asked_and_its_holds_apply(folder, host, serve):
    first, second = host.add_adapter("mlx5_0"), host.add_adapter("mlx5_1")
    daemon = serve(host, "--alerts.hold=1d,LinkDegraded=0s")
    url = f"--url=http://{daemon.address}"
    assert check(url) == (0, ["OK: no fault found"])
    write(first.port(), DOWN)
    assert check(url + "/") == (0, ["OK: no fault found (1 pending)"])
    write(second.port(), {"rate": "200 Gb/sec (2X NDR)"})
    code, (text,) = check(url + "/api/v1/alerts", "--json")
    assert code == 1 and json.loads(text) == {"alerts": daemon.alerts()}
    pending, firing = daemon.alerts()
    assert pending["state"] == "pending" and len(warnings([firing])) == 1
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", firing["activeAt"])
    metrics = daemon.scrape_until(lambda m: m.get("ibwatch_alerts_firing", severity="warning"),
                                  "the count")
    assert metrics.get("ibwatch_alerts_pending", severity="critical") == 1


def test_a_daemon_that_cannot_tell_is_unknown(folder, host, serve):
    with reserve_port() as closed:
        code, (status,) = check(f"--url=http://127.0.0.1:{closed.getsockname()[1]}")
    assert code == 3 and status.startswith("UNKNOWN: cannot ask 127.0.0.1:")

    certificate(folder, "server")
    daemon = serve(host, f"--web.tls-cert-file={folder}/server.pem",
                   f"--web.tls-key-file={folder}/server.key")
    url, trust = f"--url=https://{daemon.address}", f"--client.tls-ca-file={folder}/server.pem"
    assert "cannot ask" in check(url)[1][0] and "status 404" in check(url + "/other", trust)[1][0]
    assert check(url, trust) == (
        3, ["UNKNOWN: no RDMA device, and none is expected; see expect.ports"])
