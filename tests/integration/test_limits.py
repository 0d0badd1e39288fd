"""Each limit in docs/security.md that one input can pass, under a cap on memory and CPU time."""

import contextlib
import fcntl
import os
import re
import resource
import socket
import threading

import pytest

from rig import PATIENCE, PROGRAM, ROOT, Metrics, dump, host_flags, run
from sample_host import write

KIB, MIB = 1024, 1024 ** 2
CAPS = {"as": 1024 * MIB, "cpu": 20}
CHECK = ["config", "--check"]
PAST_STATE_LIMIT = "larger than the limit of 262144 KiB"

pytestmark = pytest.mark.release_only  # the sanitizers reserve terabytes


def capped(*arguments, **options):
    return run("prlimit", *(f"--{name}={most}" for name, most in CAPS.items()), PROGRAM, *arguments,
               check=False, **options)


def refusal(*arguments, **options):
    done = capped(*arguments, **options)
    assert done.returncode in (1, 2, 3), (arguments, done.returncode, done.stderr)
    return done.stdout + done.stderr


def items(template, count):
    return ",".join(map(template.format, range(count)))


def sparse(path, size):
    with open(path, "wb") as file:
        file.truncate(size)
    return path


# For each, the arguments for a given amount, the most that is taken, and the refusal.
ARGUMENTS = {
    "value": (lambda n: [*CHECK, "--path.sysfs=" + "x" * n], 4096, "limit of 4096 bytes"),
    "list": (lambda n: [*CHECK] + ["--host.exclude=x"] * n, 1024, "at most 1024 items"),
    "addresses": (lambda n: [*CHECK, "--web.listen-address=" + items("127.0.0.1:{}", n)],
                  8, "limit of 8 addresses"),
    "alertmanagers": (lambda n: [*CHECK, "--alerts.alertmanager=" + items("http://a{}", n)],
                      16, "limit of 16 URLs"),
    "webhooks": (lambda n: [*CHECK, "--alerts.webhook=" + items("http://a{}", n)],
                 16, "limit of 16 URLs"),
    "shards": (lambda n: [*CHECK, f"--fabric.shard=0/{n}"], 256, "up to 256"),
    "expected ports": (lambda n: [*CHECK, f"--expect.ports={n}"], 65536, "up to 65536"),
    "hold": (lambda n: [*CHECK, f"--alerts.hold={n}s"], 30 * 86400, "30d"),
    "root": (lambda n: [*CHECK, "--snmp.root-oid=" + ".".join("1" * n)], 32, "2 to 32 numbers"),
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_a_setting_is_taken_at_its_limit_and_refused_past_it(name):
    arguments, most, message = ARGUMENTS[name]
    assert capped(*arguments(most)).returncode == 0
    assert message in refusal(*arguments(most + 1))


def test_each_number_and_duration_has_the_range_that_the_manual_gives():
    ranges = re.findall(r"^\| `(\S+)` \|[^|]*\| (\d+[a-z]* to (\d+)([a-z]*)) \|",
                        (ROOT / "docs/settings.md").read_text(), re.M)
    assert len(ranges) > 20
    for name, words, most, unit in ranges:
        past = f"{most}{unit}1ms" if unit else int(most) + 1
        assert f"from {words}" in refusal(*CHECK, f"--{name}={past}")


@pytest.mark.parametrize("arguments, message", [
    (["check", "--sample=3601s"], "to 1h"), (["top", "--delay=3601s"], "to 1h"),
    (["top", "--limit=1001"], "to 1000"), (["top", "--filter=" + "x" * 256], "of 255 bytes")],
    ids=["sample", "delay", "links", "filter"])
def test_an_option_past_its_limit(host, arguments, message):
    assert message in refusal(*arguments, *host_flags(host))


FILES = {
    "alerts.slack-url-file": 16 * KIB, "alerts.smtp-credentials-file": 16 * KIB,
    "config.file": 64 * KIB, "web.users": 64 * KIB, "fabric.m-key-file": 4 * KIB,
    "fabric.node-name-map": 32 * MIB, "fabric.topology": 128 * MIB, "partitions.file": 32 * MIB,
    **{f"{group}.tls-{kind}-file": MIB for group in ("alerts", "client")
       for kind in ("ca", "cert", "key")},
    **{f"web.tls-{kind}-file": MIB for kind in ("client-ca", "cert", "key")},
    **{f"{owner}credentials-file": 16 * KIB
       for owner in ("alerts.alertmanager-", "alerts.webhook-", "client.")},
}


def test_no_setting_that_names_a_file_is_without_a_limit():
    assert set(re.findall(r"^\| `(\S+)` \|[^|]*\| `FILE`", (ROOT / "docs/settings.md").read_text(),
                          re.M)) == set(FILES)


@pytest.mark.parametrize("setting", FILES)
def test_a_file_that_is_too_large_or_endless(folder, setting):
    group = setting.split(".")[0]
    command = ["check", "--url=http://127.0.0.1:0"] if group == "client" else CHECK
    (folder / "pem").write_text("-----BEGIN ")
    others = [f"--{group}.tls-{kind}-file={folder}/pem" for kind in ("cert", "key")
              if ".tls-" in setting]
    for path in sparse(folder / "large", FILES[setting] + 1), "/dev/zero":
        assert f"{path}: larger than the limit of {FILES[setting] // KIB} KiB" in refusal(
            *command, *others, f"--{setting}={path}")


def test_a_pipe_is_read_but_not_for_ever(folder):
    assert 'level = "debug"' in capped("config", "--config.file=/dev/stdin",
                                       input='log = { level = "debug"; };').stdout
    os.mkfifo(pipe := folder / "pipe")
    assert "lists no user" in refusal(*CHECK, f"--web.users={pipe}")  # nobody writes it
    with open(pipe, "r+b", buffering=0):
        assert "within the limit of 10 s" in refusal(*CHECK, f"--web.users={pipe}")


def switches(count, ports=1):
    return "".join(f'Switch {ports} "S-{guid + 1:x}"\n' for guid in range(count))


def cabled_pairs(count):
    cables = "".join(f'[{port}] "S-PEER"[{port}]\n' for port in range(1, 255))
    return "".join(f'Switch 254 "S-{guid:x}"\n' + cables.replace("PEER", f"{guid + 1:x}")
                   for guid in range(1, count, 2))


CONTENTS = {
    "depth": ("config.file", lambda: "a = {" * 9, "deeper than the limit of 8"),
    "bcrypt cost": ("web.users", lambda: "a:$2y$16$" + "a" * 53, "from 4 to 15"),
    "nodes": ("fabric.topology", lambda: switches(200_001), ":200001: more nodes or ports than"),
    "ports": ("fabric.topology", lambda: switches(1, 255), "up to 254"),
    "all ports": ("fabric.topology", lambda: switches(7844) + cabled_pairs(7844),
                  "more nodes or ports than"),
    "name": ("fabric.node-name-map", lambda: "0x1 " + "x" * 256, "limit of 255 bytes"),
}


@pytest.mark.parametrize("name", CONTENTS)
def test_contents_past_a_limit(folder, name):
    setting, contents, message = CONTENTS[name]
    (folder / "file").write_text(contents())
    done = capped(*CHECK, f"--{setting}={folder}/file")
    assert message in done.stderr and done.returncode == 2


@pytest.mark.parametrize("make, cause", [
    (lambda path: sparse(path, 256 * MIB + 1), PAST_STATE_LIMIT),
    (lambda path: path.symlink_to("/dev/zero"), PAST_STATE_LIMIT),
    (os.mkfifo, "line 1")], ids=["large", "endless", "pipe"])
def test_a_state_file_past_its_limit_leaves_the_copy_to_stand_in(folder, host, make, cause):
    host.add_adapter("mlx5_0")
    make(folder / "host.json")
    done = capped("dump", *host_flags(host), f"--path.state={folder}")
    assert done.returncode == 0 and f"cannot use {folder}/host.json: {cause}" in done.stderr
    assert "mlx5_0" in (folder / "host.json.copy").read_text()


def test_a_regular_file_is_refused_by_its_size_before_it_is_read(folder, host):
    """The cap on memory is below each file's limit."""
    host.add_adapter("mlx5_0")
    sparse(folder / "host.json", 256 * MIB + 1)
    done = run("prlimit", f"--as={250_000 * KIB}", PROGRAM, "dump", *host_flags(host),
               f"--path.state={folder}")
    assert f"cannot use {folder}/host.json: {PAST_STATE_LIMIT}" in done.stderr
    assert Metrics(done.stdout).get("ibwatch_state_lost") == 1

    topology = sparse(folder / "topology", 128 * MIB + 1)
    done = run("prlimit", f"--as={100 * MIB}", PROGRAM, *CHECK, f"--fabric.topology={topology}",
               check=False)
    assert done.returncode == 2 and "larger than the limit of 131072 KiB" in done.stderr


def test_a_locked_state_folder_does_not_stop_the_readings(folder, host):
    host.add_adapter("mlx5_0")
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        metrics = dump(host, f"--path.state={folder}")
    finally:
        os.close(lock)
    assert metrics.get("ibwatch_state_stored") == 0 and "keeps the folder locked" in metrics.log
    assert metrics.get("ibwatch_state_unwritable") == 1


def test_endless_files_of_the_kernel_s_cost_only_their_own_samples(host):
    adapter = host.add_adapter("mlx5_0")
    write(adapter.folder, {"node_desc": "x" * 10 ** 6})
    (host.procfs / "net/bonding").mkdir(parents=True)
    for path in adapter.port() / "counters/symbol_error", host.procfs / "net/bonding/bond0":
        path.unlink(missing_ok=True)
        path.symlink_to("/dev/zero")
    metrics = Metrics(capped("dump", *host_flags(host)).stdout)
    assert metrics.labels("infiniband_device_info")["description"] == "x" * 255
    assert metrics.get("infiniband_port_symbol_errors_total") is None
    assert metrics.get("infiniband_port_link_downed_total") == 0


@pytest.mark.parametrize("head, piece, message", [
    (b"HTTP/1.1 200 OK\r\n", b"X: " + b"x" * 999 + b"\r\n", "head is larger than the limit of 64"),
    (b"HTTP/1.1 200 OK\r\n\r\n", b" " * MIB, "reply is larger than the limit of 262144 KiB")],
    ids=["head", "body"])
def test_a_reply_without_end(started, head, piece, message):
    server = started(socket.create_server(("127.0.0.1", 0)))
    server.settimeout(PATIENCE)

    def answer():
        with contextlib.suppress(OSError), server.accept()[0] as client:
            client.sendall(head)
            for _ in range(1000):
                client.sendall(piece)
    thread = threading.Thread(target=answer)
    thread.start()
    assert message in refusal("check", f"--url=http://127.0.0.1:{server.getsockname()[1]}",
                              "--client.timeout=1m")
    thread.join()


@pytest.mark.parametrize("request_text, status", [
    (f"GET /{'x' * 32 * KIB} HTTP/1.1\r\n", 414),
    (f"GET /metrics HTTP/1.1\r\nCookie: {'x' * 32 * KIB}\r\n", 431),
    ("GET /metrics HTTP/1.1\r\nContent-Length: 1\r\n", 400),
    ("GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n", 400),
    ("GET /api/v1/links?limit=1001 HTTP/1.1\r\n", 400),
    (f"GET /api/v1/links?filter={'x' * 256} HTTP/1.1\r\n", 400)],
    ids=["line", "headers", "body", "endless body", "links", "filter"])
def test_a_request_past_a_limit(host, serve, request_text, status):
    daemon = serve(host)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_AS, (CAPS["as"],) * 2)
    with socket.create_connection(("127.0.0.1", daemon.port), PATIENCE) as client:
        client.sendall(f"{request_text}Host: ibwatch\r\n\r\n".encode())
        assert client.recv(12).split()[1] == b"%d" % status
    assert daemon.scrape().get("infiniband_devices") == 0
