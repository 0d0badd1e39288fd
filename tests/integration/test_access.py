"""TLS, client certificates and passwords."""

import base64
import contextlib
import ctypes
import ssl

import pytest

from rig import PROGRAM, run
from servers import certificate


def client(folder, name=None, authority="ca"):
    context = ssl.create_default_context(cafile=folder / f"{authority}.pem")
    if name:
        context.load_cert_chain(folder / f"{name}.pem", folder / f"{name}.key")
    return context


def bcrypt(password, cost=4):
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return crypt(password.encode(), b"$2y$%02d$abcdefghijklmnopqrstuu" % cost).decode()


def credentials(name, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()}


def log_in(daemon, name, password):
    return daemon.request(headers=credentials(name, password)).status


@pytest.fixture
def tls_flags(folder):
    certificate(folder, "ca")
    certificate(folder, "server", "ca")
    return [f"--web.tls-cert-file={folder}/server.pem", f"--web.tls-key-file={folder}/server.key"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tls_is_1_2_or_later(folder, sample, serve, tls_flags):
    daemon = serve(sample, *tls_flags)
    context = client(folder)
    for context.maximum_version in ssl.TLSVersion.TLSv1_3, ssl.TLSVersion.TLSv1_2:
        assert b"infiniband_devices 3" in daemon.request(tls=context).body

    context.set_ciphers("ALL:@SECLEVEL=0")
    context.minimum_version = ssl.TLSVersion.TLSv1
    context.maximum_version = ssl.TLSVersion.TLSv1_1
    with pytest.raises((ssl.SSLError, ConnectionError)) as refusal:
        daemon.request(tls=context)
    assert "NO_PROTOCOLS_AVAILABLE" not in str(refusal.value)  # which would be our own side


def test_client_certificates_are_verified(folder, sample, serve, tls_flags):
    certificate(folder, "trusted", "ca")
    certificate(folder, "only-a-server", "ca", "serverAuth")
    certificate(folder, "stranger")
    daemon = serve(sample, *tls_flags, f"--web.tls-client-ca-file={folder}/ca.pem")
    for name in None, "stranger", "only-a-server":
        assert daemon.request(tls=client(folder, name)).status == 403
    assert daemon.request("/-/healthy", tls=client(folder)).status == 200
    assert b"denied_requests_total 3" in daemon.request(tls=client(folder, "trusted")).body


def test_a_reload_takes_a_new_certificate_but_not_a_broken_one(folder, sample, serve, tls_flags):
    daemon = serve(sample, *tls_flags)
    certificate(folder, "new-ca")
    certificate(folder, "server", "new-ca")
    assert daemon.reload()
    assert daemon.request(tls=client(folder, authority="new-ca")).status == 200

    (folder / "server.key").write_bytes((folder / "ca.key").read_bytes())
    assert not daemon.reload()
    assert "do not match" in daemon.log
    assert daemon.request(tls=client(folder, authority="new-ca")).status == 200


def test_passwords(folder, sample, serve):
    users = folder / "users"
    users.write_text(f"\ufeff# scrapers\r\n\r\nprometheus:{bcrypt('s3:cret')}\r\nb:{bcrypt('b')}")
    daemon = serve(sample, f"--web.users={users}", "--log.level=debug")
    anonymous = daemon.request()
    assert anonymous.status == 401 and anonymous.getheader("WWW-Authenticate").startswith("Basic")
    assert daemon.request("/").status == 401
    assert daemon.request("/-/healthy").status == 200
    for _ in range(2):  # the second time, from memory
        assert log_in(daemon, "prometheus", "s3:cret") == 200
        for name, password in ("prometheus", "b"), ("nobody", "s3:cret"), ("b", "x" * 600):
            assert log_in(daemon, name, password) == 401

    users.write_text(f"prometheus:{bcrypt('other')}\n")
    assert daemon.reload()
    assert log_in(daemon, "prometheus", "s3:cret") == 401
    assert log_in(daemon, "prometheus", "other") == 200
    assert "s3:cret" not in daemon.log and "$2y$" not in daemon.log


def test_guessers_do_not_keep_out_a_password_that_was_right(folder, started, host, serve):
    (folder / "users").write_text(f"prometheus:{bcrypt('right', 11)}")
    daemon = serve(host, f"--web.users={folder}/users")
    assert log_in(daemon, "prometheus", "right") == 200
    guessers = [started(contextlib.closing(daemon.connect())) for _ in range(40)]
    for guesser in guessers:
        guesser.request("GET", "/metrics", headers=credentials("prometheus", "wrong"))
    assert log_in(daemon, "prometheus", "right") == 200
    assert {guesser.getresponse().status for guesser in guessers} == {401, 429}


@pytest.mark.parametrize("contents, message", [
    ("\nalice:hunter2", "users:2: expected a name, a colon and a bcrypt hash"),
    (f"alice:{bcrypt('hunter2')[:-1]}", "users:1: expected"),
    (f"alice:{bcrypt('hunter2')}\n" * 2, "users:2: this user is listed twice"),
    (f"alice:{bcrypt('hunter2').replace('$04$', '$31$')}", "cost must be from 4 to 15"),
    ("# nobody\n", "lists no user"),
])
def test_a_bad_password_file_is_refused_without_quoting_it(folder, contents, message):
    (folder / "users").write_text(contents)
    done = run(PROGRAM, "config", "--check", f"--web.users={folder}/users", check=False)
    assert done.returncode == 2 and message in done.stderr
    assert "hunter2" not in done.stderr and "$2y$" not in done.stderr


def test_a_client_authority_without_tls_is_refused(folder):
    done = run(PROGRAM, "config", "--check", "--web.tls-client-ca-file=ca.pem", check=False)
    assert done.returncode == 2 and "needs both" in done.stderr
