"""Each limit in docs/security.md that one input can pass, under a cap on memory and CPU time."""

import bisect
import contextlib
import fcntl
import os
import re
import resource
import signal
import socket
import sqlite3
import threading

import pytest

from caps import CAPS, KIB, MIB, PAST_JSON_LIMIT, bundle_of, capped, empty_objects
from journal_view import await_event
from rig import PATIENCE, PROGRAM, ROOT, Metrics, dump, host_flags, preload, run, wait_until
from sample_fabric import fat_tree
from sample_host import write
from sample_phy import Hardware

CHECK = ["config", "--check"]
PAST_STATE_LIMIT = "larger than the limit of 262144 KiB"

pytestmark = pytest.mark.release_only  # the sanitizers reserve terabytes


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
    "subnet name": (lambda n: [*CHECK, "--fabric.subnet-names=0x1=" + "x" * n], 64, "64"),
    "mail address": (lambda n: [*CHECK, "--alerts.smtp=smtp://127.0.0.1", "--alerts.mail-from=a@b",
                                "--alerts.mail-to=a@" + "x" * (n - 2)], 254, "mail-to"),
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
    (["check", "--sample=3601s"], "to 1h"), (["top", "--delay=3601s"], "to 1h")],
    ids=["sample", "delay"])
def test_an_option_past_its_limit(host, arguments, message):
    assert message in refusal(*arguments, *host_flags(host))


def targets(count):
    return [f"mlx5_[0,{number + 1}]" for number in range(count)]


SILENCE, TOP = ["silence", "--for=1h"], ["top", "--batch", "--delay=100ms"]
COMMANDS = {
    "links": (lambda n: [*TOP, f"--limit={n}"], 1000, "to 1000"),
    "filter": (lambda n: [*TOP, "--filter=" + "x" * n], 255, "of 255 bytes"),
    "silence": (lambda n: ["silence", "mlx5_0", f"--for={n}s"], 90 * 86400, "up to 90d"),
    "reason": (lambda n: [*SILENCE, "mlx5_0", "--reason=" + "x" * n], 200, "of 200 bytes"),
    "silenced": (lambda n: [*SILENCE, *targets(n)], 1024, "of 1024 targets"),
    "accepted": (lambda n: ["accept", *targets(n)], 1024, "of 1024 targets"),
    "repaired": (lambda n: ["repaired", *targets(n)], 1024, "of 1024 targets"),
    "long target": (lambda n: ["accept", "mlx5_0".ljust(n, "*")], 4096, "of 4096 bytes"),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_works_at_its_limit_and_refuses_more(folder, host, port, name):
    arguments, most, message = COMMANDS[name]
    flags = *host_flags(host), f"--path.state={folder}"
    assert message in refusal(*arguments(most + 1), *flags)
    done = capped(*arguments(most), *flags)
    assert done.returncode == 0, done.stderr


def test_the_silences_share_one_limit(folder, host, port):
    flags = *SILENCE, *host_flags(host), f"--path.state={folder}"
    assert [capped(*flags, *targets(count)).returncode for count in (1023, 1)] == [0, 0]
    assert "would have more than the limit of 1024 targets" in refusal(*flags, "mlx5_0")


QUERIES = [
    (lambda n: f"links?limit={n}", 1000),
    (lambda n: f"links?filter={'x' * n}", 255),
    (lambda n: f"search?text={'x' * n}", 255),
    (lambda n: f"events?limit={n}", 10_000),
    (lambda n: "explain?" + items("target=node*{}", n).replace(",", "&"), 64),
    (lambda n: f"explain?target=node001&target=gone&target=gone[2-{n}]", 65_536),
    (lambda n: f"jobs?limit={n}", 1000),
    (lambda n: f"jobs?search={'x' * n}", 256),
    (lambda n: "trace?from=node001&to=" + "node002".ljust(n, "*"), 255),
]


def test_a_query_is_answered_at_its_limit_and_refused_past_it(folder, equip, watch):
    daemon = watch(equip(Hardware(folder / "hardware", fat_tree(2, 1, 4))), "--collector.phy")
    daemon.next_sweep()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_AS, (CAPS["as"],) * 2)

    def status(query):
        return wait_until(lambda: (got := daemon.request(f"/api/v1/{query}").status) != 429 and got,
                          "a turn")
    assert {query(1): (status(query(most)), status(query(most + 1))) for query, most in QUERIES
            } == {query(1): (200, 400) for query, _ in QUERIES}


@pytest.mark.parametrize("length, least", [(7, 300), (1000, 8)])
def test_as_many_targets_as_a_command_sends_are_answered(host, serve, length, least):
    url = f"--url=http://127.0.0.1:{serve(host).port}"

    def ask(count):
        return refusal("events", url, *(f"{number:0{length}}" for number in range(count)))
    most = bisect.bisect(range(1024), False, key=lambda count: "too many targets" in ask(count + 1))
    assert most >= least and "knows no node" in ask(most)


FILES = {
    "alerts.slack-url-file": 16 * KIB, "alerts.smtp-credentials-file": 16 * KIB,
    "config.file": 64 * KIB, "web.users": 64 * KIB, "fabric.m-key-file": 4 * KIB,
    "fabric.node-name-map": 32 * MIB, "fabric.topology": 128 * MIB, "partitions.file": 32 * MIB,
    **{f"{group}.tls-{kind}-file": MIB for group in ("alerts", "client", "jobs")
       for kind in ("ca", "cert", "key")},
    **{f"web.tls-{kind}-file": MIB for kind in ("client-ca", "cert", "key")},
    **{f"{owner}credentials-file": 16 * KIB
       for owner in ("alerts.alertmanager-", "alerts.webhook-", "client.")},
}


def test_no_setting_that_names_a_file_is_without_a_limit():
    assert set(re.findall(r"^\| `(\S+)` \|[^|]*\| `FILE`", (ROOT / "docs/settings.md").read_text(),
                          re.M)) == {*FILES, "jobs.token-file"}


def test_a_token_file_that_is_too_large_fails_the_poll(folder, host, serve):
    daemon = serve(host, f"--jobs.slurmrestd=unix:{folder}/absent",
                   f"--jobs.token-file={sparse(folder / 'token', 16 * KIB + 1)}")
    daemon.wait_for_log("larger than the limit of 16 KiB")


@pytest.mark.parametrize("setting", FILES)
def test_a_file_that_is_too_large_or_endless(folder, setting):
    group = setting.split(".")[0]
    command = {"client": ["check", "--url=http://127.0.0.1:0"],
               "jobs": [*CHECK, "--jobs.slurmrestd=https://127.0.0.1:0"]}.get(group, CHECK)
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


HEADER = "node,port,peer_node,peer_port\n"
PLANS = {
    "name": (lambda n: HEADER + "x" * n + ",1,b,1\n", 255, "limit of 255 bytes"),
    "header": (lambda n: "A title\n" * (n - 1) + HEADER + "a,1,b,1\n", 100, ""),
}


@pytest.mark.parametrize("name", PLANS)
def test_a_plan_is_taken_at_its_limit_and_refused_past_it(folder, name):
    contents, most, message = PLANS[name]
    arguments = *CHECK, f"--fabric.topology={folder}/plan.csv"
    (folder / "plan.csv").write_text(contents(most))
    assert capped(*arguments).returncode == 0
    (folder / "plan.csv").write_text(contents(most + 1))
    assert message in refusal(*arguments)


@pytest.mark.parametrize("make, cause", [
    (lambda path: sparse(path, 256 * MIB + 1), PAST_STATE_LIMIT),
    (lambda path: path.symlink_to("/dev/zero"), PAST_STATE_LIMIT),
    (lambda path: path.write_text(empty_objects()), f"the JSON {PAST_JSON_LIMIT}"),
    (os.mkfifo, "line 1")], ids=["large", "endless", "dense", "pipe"])
def test_a_state_file_past_its_limit_leaves_the_copy_to_stand_in(folder, host, make, cause):
    host.add_adapter("mlx5_0")
    make(folder / "host.json")
    done = capped("dump", *host_flags(host), f"--path.state={folder}")
    assert done.returncode == 0 and f"cannot use {folder}/host.json: {cause}" in done.stderr
    assert "mlx5_0" in (folder / "host.json.copy").read_text()


def test_the_changes_to_a_state_file_count_towards_its_limit(folder, host, port, serve):
    (folder / "alerts.json").write_text(
        f'{{"version": 1, "firing": [], "undelivered": [], "more": {empty_objects(3_000_000)}}}')
    (folder / "alerts.json.changes").write_text(empty_objects(3_000_000) + "\n")
    serve(host, f"--path.state={folder}").wait_for_log(PAST_JSON_LIMIT)


def test_an_event_s_details_past_the_limit_are_left_out(folder, host, serve):
    daemon = serve(host, f"--path.state={folder}")
    await_event(daemon, "started")
    daemon.stop()
    with contextlib.closing(sqlite3.connect(folder / "journal.db")) as journal, journal:
        journal.execute("UPDATE events SET details = ?", [f'{{"more": {empty_objects()}}}'])
    done = capped("events", "--json", f"--path.state={folder}")
    assert done.returncode == 0 and "started" in done.stdout and "more" not in done.stdout
    assert capped("report", f"--path.state={folder}").returncode == 0


def test_a_bundle_s_line_is_taken_at_its_limit_however_dense(folder):
    line = f'{{"novelty":{{"more":{empty_objects(2_790_000)}}}}}'
    (folder / "at").write_bytes(bundle_of((line.ljust(8 * MIB), 1)))
    (folder / "past").write_bytes(bundle_of((line.ljust(8 * MIB + 1), 1)))
    assert capped("config", f"--bundle={folder}/at").returncode == 0
    assert "longer than the limit of 8 MiB" in refusal("config", f"--bundle={folder}/past")


def test_a_bundle_s_file_past_its_limit(folder):
    assert "larger than the limit of 256 MiB" in refusal(
        "config", f"--bundle={sparse(folder / 'large', 256 * MIB + 1)}")


@pytest.mark.parametrize("command", [["dump"], ["rules"], ["bundle", "--sample=100ms"]],
                         ids=lambda command: command[0])
@pytest.mark.parametrize("old", [{}, {"file": "old"}], ids=["new", "replaced"])
def test_a_kill_while_the_output_is_written_leaves_nothing(folder, host, port, command, old):
    (out := folder / "out").mkdir()
    for name, text in old.items():
        (out / name).write_text(text)
    done = run(PROGRAM, *command, *host_flags(host), f"--output={out}/file", check=False, env={
        "LD_PRELOAD": preload(folder, "kill_in_write"), "KILL_FILE": f"{out}/", "KILL_STEP": "0"})
    assert done.returncode == -signal.SIGKILL
    assert {path.name: path.read_text() for path in out.iterdir()} == old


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
    (b"HTTP/1.1 200 OK\r\n\r\n", b" " * MIB, "reply is larger than the limit of 262144 KiB"),
    (b"HTTP/1.1 200 OK\r\nContent-Length: 15000000\r\n\r\n[", b"{}," * 5000, PAST_JSON_LIMIT)],
    ids=["head", "body", "dense"])
def test_a_reply_past_a_limit(started, head, piece, message):
    server = started(socket.create_server(("127.0.0.1", 0)))
    server.settimeout(PATIENCE)

    def answer():
        with contextlib.suppress(OSError), server.accept()[0] as client:
            client.recv(64 * KIB)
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
    ("GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n", 400)],
    ids=["line", "headers", "body", "endless body"])
def test_a_request_past_a_limit(host, serve, request_text, status):
    daemon = serve(host)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_AS, (CAPS["as"],) * 2)
    with socket.create_connection(("127.0.0.1", daemon.port), PATIENCE) as client:
        client.sendall(f"{request_text}Host: ibwatch\r\n\r\n".encode())
        assert client.recv(12).split()[1] == b"%d" % status
    assert daemon.scrape().get("infiniband_devices") == 0
