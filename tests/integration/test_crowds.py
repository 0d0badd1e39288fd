"""Many clients that are idle or slow, and a real scrape among them. -s shows the figures."""

import contextlib
import select
import socket
import ssl
import time

import pytest

from load import Load
from meter import cpu_seconds, megabytes, threads
from rig import PATIENCE, Metrics, wait_until
from sample_fabric import connect, fat_tree
from servers import certificate

CROWD = 500
LARGE_RESPONSES = 16


class Crowd(contextlib.AbstractContextManager):
    """Half are silent, and half send a request that never ends. Each comes back when it is cut."""

    def __init__(self, daemon, opening):
        self.port, self.opening = daemon.port, opening
        self.sockets, self.poll, self.returns = {}, select.poll(), 0
        for number in range(CROWD):
            self.join(trickles=number % 2)

    def join(self, trickles):
        client = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        with contextlib.suppress(ConnectionError):
            client.send(self.opening * trickles)
        self.sockets[client.fileno()] = client, trickles
        self.poll.register(client, select.POLLRDHUP)

    def pester(self):
        for client, trickles in self.sockets.values():
            with contextlib.suppress(ConnectionError):
                client.send(b"x" * trickles)
        for _ in range(50):
            for fd, _ in self.poll.poll(2):
                client, trickles = self.sockets.pop(fd)
                self.poll.unregister(fd)
                client.close()
                self.join(trickles)
                self.returns += 1

    def __exit__(self, *exception):
        for client, _ in self.sockets.values():
            client.close()


def test_500_that_keep_coming_back_do_not_keep_a_scrape_out(folder, started, sample, serve):
    """With TLS, as a scrape is most exposed while its handshake goes to and fro."""
    certificate(folder, "server")
    tls = ssl.create_default_context(cafile=folder / "server.pem")
    daemon = serve(sample, f"--web.tls-cert-file={folder}/server.pem",
                   f"--web.tls-key-file={folder}/server.key")
    began, cpu_before, waits = time.monotonic(), cpu_seconds(daemon), []
    crowd = started(Crowd(daemon, b"\x16\x03\x01\x3f\xff"))  # the head of a long TLS record

    def scrape():
        asked = time.monotonic()
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            body = daemon.request(tls=tls).body
            waits.append(round(time.monotonic() - asked, 2))
            return Metrics(body.decode())
    with Load(crowd=crowd.pester):
        wait_until(lambda: crowd.returns > CROWD / 2, "the crowd to come back")
        # A machine that stands still for a quarter of a second may cost one.
        metrics = next(filter(None, (scrape() for _ in range(3))))
        thread_count = threads(daemon).total()
    seconds, cut = time.monotonic() - began, metrics.get("ibwatch_http_connections_cut_total")
    print(f"\nThe scrape took {waits} s; {cut:.0f} cut in {seconds:.1f} s, for "
          f"{cpu_seconds(daemon) - cpu_before:.2f} s of CPU and {thread_count} threads")
    assert metrics.get("infiniband_devices") == 3
    assert metrics.get("ibwatch_http_connections") <= 64
    # Any faster, and a scrape from across a network would be pushed out before it has spoken.
    assert CROWD / 2 < cut <= 250 * seconds + 1


def stalled_reader(daemon, path):
    """Returns once the response has begun."""
    reader = socket.socket()
    reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    # The kernel's send buffer is sized by the segments, and must not take the whole response.
    reader.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    reader.settimeout(PATIENCE)
    reader.connect(("127.0.0.1", daemon.port))
    reader.sendall(f"GET {path} HTTP/1.1\r\nHost: ibwatch\r\n\r\n".encode())
    assert reader.recv(12) == b"HTTP/1.1 200"
    return reader


def is_reset(reader):
    return reader.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] == 7  # TCP_CLOSE


@pytest.mark.release_only
@pytest.mark.parametrize("path", ["/metrics", "/api/v1/alerts"])  # streamed, and held whole
def test_stalled_readers_of_different_sweeps_pin_bounded_memory(started, simulate, watch, path):
    tree = fat_tree(16, 8, 32)
    for node in tree.nodes.values():
        for port, (peer, peer_port, _) in list(node.links.items()):
            connect(node, port, peer, peer_port, "1xHDR")  # an alert for each cable
    watcher = watch(simulate(tree, sm=False), "--alerts.hold=0s", "--fabric.interval=1h",
                    "--log.level=debug")
    wait_until(lambda: len(watcher.alerts()) > 512, "the alerts")
    readers, sizes = [], [megabytes(watcher, "RssAnon")]
    for number in range(3 * LARGE_RESPONSES):
        if path == "/metrics":
            runs = watcher.log.count("swept in")
            assert watcher.reload()  # which starts a sweep
            watcher.wait_for_log("swept in", runs + 1)
        readers.append(started(stalled_reader(watcher, path)))
        sizes.append(megabytes(watcher, "RssAnon"))

    wait_until(lambda: sum(map(is_reset, readers)) == 2 * LARGE_RESPONSES, "the stalled to be cut")
    empty, full, last = sizes[0], sizes[LARGE_RESPONSES], megabytes(watcher, "RssAnon")
    print(f"\n{path}: {empty:.1f} MB, then {full:.1f} with 16 readers and {last:.1f} after 48")
    assert last - full < full - empty
    assert len(watcher.view().find("infiniband_fabric_port_info")) == 1024


def test_stalled_readers_are_cut_before_a_client_that_has_just_come(started, host, serve):
    for number in range(60):
        host.add_adapter(f"mlx5_{number}")
    daemon = serve(host, "--web.max-connections=4", "--host.max-age=1h")
    readers = [started(stalled_reader(daemon, "/metrics")) for _ in range(3)]
    daemon.scrape()  # by when they have stalled
    scraper = started(contextlib.closing(daemon.connect()))
    scraper.connect()
    started(socket.create_connection(("127.0.0.1", daemon.port)))
    wait_until(lambda: any(map(is_reset, readers)), "a reader to be cut")
    scraper.request("GET", "/metrics")
    assert b"infiniband_devices 60" in scraper.getresponse().read()
