import contextlib
import gzip
import os
import select
import signal
import socket
import time

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families as openmetrics

from rig import PATIENCE, PROGRAM, Metrics, host_flags, run, tool, wait_until
from sample_host import write
from servers import Prometheus


def stable(metrics):
    return {name: samples for name, samples in metrics.samples.items()
            if name.startswith("infiniband_")}


def raw_connection(daemon):
    return socket.create_connection(("127.0.0.1", daemon.port), PATIENCE)


def release(*pipes):
    """Waits until a read is blocked on one of the pipes, and lets it go on."""
    def release_one():
        for pipe in pipes:
            with contextlib.suppress(OSError):
                writer = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
                pipe.unlink()
                os.close(writer)
                return True
    wait_until(release_one, "a blocked read")


def has_ipv6():
    with contextlib.suppress(OSError), socket.socket(socket.AF_INET6) as probe:
        probe.bind(("::1", 0))
        return True
    return False


@pytest.mark.release_only
def test_prometheus_scrapes_and_promtool_is_content(folder, sample, serve, started):
    write(sample.sysfs / "class/infiniband/mlx5_0", {"ports/1/counters/port_rcv_data": 123456789,
                                                     "node_desc": b'a "b"\\ \xff\n'})
    daemon = serve(sample)
    prometheus = started(Prometheus(folder, daemon.address))
    ((labels, value),) = prometheus.wait_for('infiniband_port_receive_bytes_total{device="mlx5_0"}')
    assert (labels["port"], value) == ("1", 123456789 * 4)
    assert prometheus.query("sum(infiniband_port_symbol_errors_total)") == [({}, 12)]
    assert prometheus.query('infiniband_device_info{description="a \\"b\\"\\\\ \\\\xff"}')

    metrics = daemon.scrape()
    assert prometheus.wait_for("scrape_samples_scraped")[0][1] == sum(
        map(len, metrics.samples.values()))
    lint = run(tool("promtool"), "check", "metrics", input=metrics.text)
    assert lint.stdout + lint.stderr == ""


@pytest.mark.parametrize("adapters", [1, 60])  # the larger is streamed
def test_every_form_of_a_scrape_says_the_same(host, serve, adapters):
    for number in range(adapters):
        write(host.add_adapter(f"mlx5_{number}").port(), {"counters/link_downed": 255})
    daemon = serve(host)
    plain = daemon.request()
    assert plain.getheader("Content-Type") == "text/plain; version=0.0.4; charset=utf-8"
    assert plain.getheader("Content-Encoding") is None
    expected = stable(Metrics(plain.body.decode()))
    assert len(expected["infiniband_port_counter_saturated"]) == adapters

    packed = daemon.request(headers={"Accept-Encoding": "gzip"})
    assert packed.getheader("Content-Encoding") == "gzip"
    assert stable(Metrics(gzip.decompress(packed.body).decode())) == expected

    strict = daemon.request(headers={"Accept": "application/openmetrics-text;version=1.0.0"})
    assert strict.getheader("Content-Type") == (
        "application/openmetrics-text; version=1.0.0; charset=utf-8")
    assert stable(Metrics(strict.body.decode(), openmetrics)) == expected


def test_keep_alive_and_head_even_across_a_reload(sample, serve):
    daemon = serve(sample)
    with contextlib.closing(daemon.connect()) as connection:
        sockets = set()
        for method in "GET", "HEAD", "GET":
            connection.request(method, "/metrics")
            response = connection.getresponse()
            assert response.status == 200
            assert bool(response.read()) == (method == "GET")
            sockets.add(connection.sock.getsockname())
            assert daemon.reload()
        assert len(sockets) == 1


def test_collect_chooses_collectors(sample, serve):
    daemon = serve(sample, "--no-collector.hwmon")
    metrics = daemon.scrape("?collect%5B%5D=bond&collect[]=pcie")
    assert metrics.values_of("collector", "ibwatch_collector_success") == {"bond", "pcie"}
    assert {name.split("_")[1] for name in stable(metrics)} == {"bond", "pcie"}
    rest = daemon.scrape("?exclude[]=bond&exclude[]=hwmon")
    assert rest.find("infiniband_pcie_lanes") and not rest.find("infiniband_bond_up")
    assert not daemon.scrape().find("infiniband_temperature_celsius")
    for query in "collect[]=hwmon", "collect[]=%1b<b>", "collect[]", "exclude[]=bonds":
        refusal = daemon.request("/metrics?" + query)
        assert refusal.status == 400
        assert b"enabled collectors: ports pma" in refusal.body and b"\x1b" not in refusal.body


def test_data_is_reused_within_its_maximum_age(sample, serve):
    daemon = serve(sample, "--host.max-age=1h", "--host.interval=1h")
    daemon.scrape()
    write(sample.sysfs, {"class/infiniband/mlx5_0/ports/1/counters/symbol_error": 9})
    assert daemon.scrape().get("infiniband_port_symbol_errors_total", device="mlx5_0") == 0


def test_other_routes_and_methods(sample, serve):
    daemon = serve(sample)
    assert daemon.request("/-/healthy").status == 200
    assert b'href="metrics"' in daemon.request("/").body
    assert daemon.request("/metrics/").status == 404
    refusal = daemon.request(method="POST")
    assert (refusal.status, refusal.getheader("Allow")) == (405, "GET, HEAD")
    assert daemon.request(headers={"Content-Length": "1000000000"}).status == 400
    with contextlib.suppress(ConnectionError):  # it may close before we have sent it all
        assert daemon.request(headers={"Cookie": "x" * 40000}).status == 431
    assert daemon.scrape().get("infiniband_devices") == 3


def test_ready_waits_for_the_first_run(host, serve):
    pipe = host.add_adapter("mlx5_0").folder / "fw_ver"
    pipe.unlink()
    os.mkfifo(pipe)
    daemon = serve(host, "--host.timeout=1m")
    assert daemon.request("/-/healthy").status == 200
    assert daemon.request("/-/ready").status == 503
    release(pipe)
    wait_until(lambda: daemon.request("/-/ready").status == 200, "readiness")


@pytest.mark.skipif(not has_ipv6(), reason="this machine has no IPv6 loopback")
def test_ipv4_and_ipv6(sample, serve):
    daemon = serve(sample, "--web.listen-address=[::1]:0,localhost:0")
    for pattern in r"http://(\[::1\]:\d+)", r"http://(127.0.0.1:\d+)":
        daemon.address = daemon.wait_for_log(pattern)
        assert daemon.scrape().get("infiniband_devices") == 3


def test_a_port_in_use_is_named(sample, serve):
    address = serve(sample).address
    done = run(PROGRAM, *host_flags(sample), f"--web.listen-address={address}", check=False)
    assert done.returncode == 1
    assert f"cannot listen on {address}: Address already in use" in done.stderr


def test_idle_connections_do_not_keep_a_scrape_out(sample, serve):
    daemon = serve(sample, "--web.max-connections=8", "--web.request-timeout=5m")
    began = time.monotonic()
    with contextlib.ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(raw_connection(daemon)).send(b"GET /met")
        metrics = daemon.scrape()
    assert metrics.get("ibwatch_http_connections") == 8
    assert metrics.get("ibwatch_http_connections_cut_total") == 93
    assert time.monotonic() - began >= 93 / 250  # paced, so that each newcomer has time to speak


def test_a_trickling_request_is_cut(sample, serve):
    daemon = serve(sample, "--web.request-timeout=300ms")
    with raw_connection(daemon) as slow:
        slow.send(b"GET /metrics HTTP/1.1\r\nX: ")

        def is_closed():
            with contextlib.suppress(ConnectionError):
                slow.send(b"x")
                return select.select([slow], [], [], 0)[0] and not slow.recv(1)
            return True
        wait_until(is_closed, "the server to close the connection")


def test_a_scrape_in_progress_outlives_a_move_to_another_address(folder, host, serve):
    device = host.add_adapter("mlx5_0").folder
    config = folder / "conf"
    config.write_text('web = { listen-address = "127.0.0.1:0"; };')
    daemon = serve(host, "--host.interval=1h", f"--config.file={config}",
                   env={"IBWATCH_WEB_LISTEN_ADDRESS": None})
    daemon.scrape()
    pipes = device / "fw_ver", device / "board_id"
    for pipe in pipes:
        pipe.unlink()
        os.mkfifo(pipe)
    with contextlib.closing(daemon.connect()) as connection:
        connection.request("GET", "/metrics")
        release(*pipes)
        config.write_text('web = { listen-address = "127.0.0.2:0"; };')
        daemon.process.send_signal(signal.SIGHUP)
        daemon.address = daemon.wait_for_log(r"http://(\S+)/metrics", 2)
        assert daemon.request("/-/healthy").status == 200
        release(*pipes)
        assert b"infiniband_devices 1" in connection.getresponse().read()


def test_a_client_that_has_only_connected_outlives_a_move(folder, host, serve):
    config = folder / "conf"
    config.write_text('web = { listen-address = "127.0.0.1:0"; };')
    daemon = serve(host, f"--config.file={config}", env={"IBWATCH_WEB_LISTEN_ADDRESS": None})
    with contextlib.closing(daemon.connect()) as connection:
        connection.connect()
        daemon.scrape()  # which is accepted after it
        config.write_text('web = { listen-address = "127.0.0.2:0"; };')
        daemon.process.send_signal(signal.SIGHUP)
        daemon.address = daemon.wait_for_log(r"http://(\S+)/metrics", 2)
        daemon.scrape()
        connection.request("GET", "/-/healthy")
        assert connection.getresponse().status == 200
    daemon.wait_for_log("reloaded")


def test_a_scrape_that_is_cut_short_by_the_exit_is_an_error(host, serve):
    device = host.add_adapter("mlx5_0").folder
    daemon = serve(host, "--host.interval=1h", "--host.timeout=1m")
    daemon.scrape()
    pipes = device / "fw_ver", device / "board_id"
    for pipe in pipes:
        pipe.unlink()
        os.mkfifo(pipe)
    with contextlib.closing(daemon.connect()) as connection:
        connection.request("GET", "/metrics")
        release(*pipes)
        assert daemon.stop() == 0
        assert connection.getresponse().status == 503
