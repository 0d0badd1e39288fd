"""What a service manager, a container engine and a shell need of ibwatch."""

import re
import socket

import pytest

from rig import PATIENCE, PROGRAM, ROOT, run
from servers import certificate


@pytest.mark.parametrize("is_abstract", [False, True])
def test_systemd_is_told_of_each_step(folder, sample, serve, is_abstract):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.settimeout(PATIENCE)
        manager.bind("\0" * is_abstract + f"{folder}/notify")
        daemon = serve(sample, env={"NOTIFY_SOCKET": "@" * is_abstract + f"{folder}/notify"})
        assert manager.recv(99) == b"READY=1"
        assert daemon.reload()
        assert [manager.recv(99), manager.recv(99)] == [b"RELOADING=1", b"READY=1"]
        assert daemon.stop() == 0
        assert manager.recv(99) == b"STOPPING=1"


def test_the_watchdog_is_fed(folder, sample, serve):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.settimeout(PATIENCE)
        manager.bind(f"{folder}/notify")
        serve(sample, env={"NOTIFY_SOCKET": f"{folder}/notify", "WATCHDOG_USEC": "100000"})
        assert [manager.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]


def test_an_inherited_journal_stream_does_not_change_the_log():
    done = run(PROGRAM, "--no-such-flag", env={"JOURNAL_STREAM": "1:1"}, check=False)
    assert done.stderr.startswith("ibwatch: error: ")


@pytest.mark.parametrize("address", ["127.0.0.1:{}", ":{}", "0.0.0.0:{}"])
def test_probe_says_whether_the_daemon_lives(sample, serve, address):
    daemon = serve(sample)
    flag = "--web.listen-address=" + address.format(daemon.port)
    assert run(PROGRAM, "probe", flag).stderr == ""
    daemon.stop()
    failed = run(PROGRAM, "probe", flag, check=False)
    assert failed.returncode == 1 and f"127.0.0.1:{daemon.port}" in failed.stderr


def test_probe_needs_no_more_settings_under_tls(folder, sample, serve):
    certificate(folder, "server")
    flags = [f"--web.tls-cert-file={folder}/server.pem", f"--web.tls-key-file={folder}/server.key"]
    daemon = serve(sample, *flags)
    assert run(PROGRAM, "probe", *flags, f"--web.listen-address={daemon.address}").stderr == ""


def test_the_sample_settings_are_the_defaults_with_or_without_their_marks(folder):
    sample = (ROOT / "deploy/ibwatch.conf").read_text()
    unmarked, count = re.subn(r"#(?=[a-z])", "", sample)
    assert count > 50
    printed = []
    for text in "", sample, unmarked:
        (folder / "ibwatch.conf").write_text(text)
        settings = run(PROGRAM, "config", f"--config.file={folder}/ibwatch.conf").stdout
        printed.append(settings.replace(" # from the file", ""))
    assert printed[0] == printed[1] == printed[2]


@pytest.mark.release_only
@pytest.mark.parametrize("words, offered", [
    ("to", ["top", "topology"]),
    ("check --sa", ["--sample="]),
    ("dump --sa", []),
    ("--no-collector.f", ["--no-collector.fabric"]),
    ("top --sort = c", ["congestion"]),
    ("topology --format =", ["ibnetdiscover", "json", "dot", "csv", "slurm"]),
])
def test_bash_completes(words, offered):
    script = f""". deploy/completion.bash; COMP_WORDS=(ibwatch {words})
                 COMP_CWORD={len(words.split())}; _ibwatch; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script, cwd=ROOT).stdout.split() == offered
