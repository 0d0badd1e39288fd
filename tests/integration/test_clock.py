"""A step of the daemon's wall clock, while the monotonic clock and all other programs go on."""

import json
import os
import time
from datetime import datetime

import pytest

from rig import preload, unplug, wait_until
from sample_host import ACTIVE, DOWN, write
from servers import Alertmanager
from snmp import Snmpd, text_index

DAY = 24 * 3600
UPTIME = "1.3.6.1.2.1.1.3"

pytestmark = pytest.mark.parametrize("seconds", [DAY, -DAY], ids=["forwards", "backwards"])


@pytest.fixture
def step(folder):
    def to(seconds):
        (folder / "next").symlink_to(str(seconds))
        (folder / "next").replace(folder / "step")
    return to


@pytest.fixture
def stepped(folder, host, port, serve):
    def start(*flags):
        daemon = serve(host, *flags, env={"LD_PRELOAD": preload(folder, "stepped_clock"),
                                          "CLOCK_STEP": str(folder / "step")})
        daemon.alerts()
        return daemon
    return start


def from_now(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp() - time.time()


def test_a_rate_and_the_window_of_an_alert_stay(port, stepped, step, seconds):
    write(port / "counters", {"port_xmit_data": 0})
    daemon = stepped("--host.interval=1h", "--alerts.hold=0s")
    times = [time.monotonic()]
    write(port / "counters", {"port_rcv_errors": 6})
    daemon.alerts()
    times.append(time.monotonic())
    step(seconds)
    write(port / "counters", {"port_xmit_data": 10 ** 9, "port_rcv_errors": 12})
    wait_until(lambda: time.monotonic() > times[-1] + 0.1, "an interval to measure")
    (link,) = json.loads(daemon.request("/api/v1/links").body)["links"]
    interval = 4 * 10 ** 9 / link["ends"][0]["per_second"]["transmit_bytes"]
    assert 0.099 < interval < time.monotonic() - times[0] + 0.002

    # Neither half of the errors is enough by itself.
    (alert,) = wait_until(daemon.alerts, "the alert")
    assert alert["labels"]["alertname"] == "InfiniBandLinkErrors"
    assert from_now(alert["activeAt"]) == pytest.approx(seconds, abs=600)  # so the step was seen


def test_a_hold_is_neither_cut_short_nor_drawn_out(host, port, stepped, step, seconds):
    daemon = stepped("--alerts.hold=PortDown=1s,LinkDegraded=1h", "--expect.rate=400")
    host.add_adapter("slow", "200 Gb/sec (4X HDR)")
    began = time.monotonic()
    write(port, DOWN)
    wait_until(lambda: len(daemon.alerts()) == 2, "both to be pending")
    step(seconds)
    daemon.expect_alerts("critical PortDown: here mlx5_0 port 1 is down")
    assert time.monotonic() - began >= 0.999 and len(daemon.alerts()) == 2


@pytest.mark.parametrize("days", [31, 400])
@pytest.mark.parametrize("while_stopped", [False, True])
def test_a_step_forgets_nothing(folder, host, stepped, step, seconds, days, while_stopped):
    def stored():
        return daemon.scrape_until(lambda m: m.get("ibwatch_state_stored", file="host.json"),
                                   "the baseline to be stored")

    def missing():
        return stored().values_of("device", "infiniband_device_missing")
    flags = (f"--path.state={folder / 'state'}",
             f"--baseline.forget-after={15 if while_stopped else 30}d")
    adapter = host.add_adapter("mlx5_1")
    daemon = stepped(*flags)
    stored()
    unplug(host, adapter)
    assert missing() == {"mlx5_1"}
    for offset in days * seconds, 0:
        if while_stopped:
            daemon.stop()
        step(offset)
        if while_stopped:
            daemon = stepped(*flags)
        assert missing() == {"mlx5_1"}


def test_data_ages_as_before(port, stepped, step, seconds):
    """Forwards it must not go stale, and backwards it must not stay fresh."""
    max_age = "1h" if seconds > 0 else "200ms"
    daemon = stepped(f"--host.max-age={max_age}", "--host.interval=1h")
    step(seconds)
    write(port / "counters", {"symbol_error": 1})
    daemon.scrape_until(lambda m: m.get("infiniband_port_symbol_errors_total") == (seconds < 0),
                        "data of the right age")


def test_alertmanager_keeps_and_ends_an_alert_on_time(folder, started, port, stepped, step,
                                                      seconds):
    manager = started(Alertmanager(folder))
    daemon = stepped("--alerts.hold=0s", "--alerts.resend-interval=1s",
                     f"--alerts.alertmanager={manager.url}")

    def change(state):
        write(port, state)
        daemon.alerts()
        return wait_until(lambda: len(kept := manager.alerts()) == (state == DOWN) and [kept],
                          "the change to arrive")[0]

    def after_a_resend():
        now = time.time()
        return wait_until(lambda: [alert for alert in manager.alerts()
                                   if from_now(alert["updatedAt"]) + time.time() > now + 0.5],
                          "a resend")[0]
    (before,) = change(DOWN)
    step(seconds)
    after = after_a_resend()
    assert after["startsAt"] == before["startsAt"]
    assert from_now(after["endsAt"]) < 10 + max(seconds, 0)
    change(ACTIVE)

    # One that has never heard from Alertmanager, and would not send again for an hour.
    daemon.stop()
    daemon = stepped("--alerts.hold=0s", "--alerts.resend-interval=1h",
                     f"--alerts.alertmanager={manager.url}")
    change(DOWN)
    expiry = pytest.approx(4 * 3600 + max(seconds, 0), abs=600)
    wait_until(lambda: from_now(manager.alerts()[0]["endsAt"]) == expiry, "its expiry")
    change(ACTIVE)


def test_a_clear_is_stamped_with_snmpd_s_uptime(folder, started, port, stepped, step, seconds):
    snmpd = started(Snmpd(folder))
    write(port / "counters", {"symbol_error": 5})
    daemon = stepped(f"--snmp.agentx={snmpd.agentx}")
    snmpd.wait_for_agent()
    step(seconds)
    wait_until(lambda: int(snmpd.get(UPTIME)) > 50, "some uptime")
    write(port / "counters", {"symbol_error": 0})
    daemon.scrape()
    stamp = int(snmpd.get("ibwPortDiscontinuityTime", text_index("mlx5_0") + ".1"))
    assert 0 < stamp < int(snmpd.get(UPTIME)) + 200


def test_the_exit_waits_for_a_stuck_read_as_long_as_ever(port, stepped, step, seconds):
    daemon = stepped("--host.timeout=100ms")
    daemon.scrape_until(lambda m: m.find("infiniband_port_state"), "a first reading")
    (port / "state").unlink()
    os.mkfifo(port / "state")
    daemon.scrape_until(lambda m: "did not answer" in daemon.log and
                        not m.find("infiniband_port_state"), "the read to be stuck")
    step(seconds)
    began = time.monotonic()
    assert daemon.stop() == 0 and time.monotonic() - began > 1
