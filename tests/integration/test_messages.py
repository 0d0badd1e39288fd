"""Messages for people: to a real SMTP server, a syslog socket and a mock of Slack's webhook."""

import gzip
import re
from pathlib import Path

import pytest

from golden import IS_UPDATING
from guide_site import Site
from mail_server import MailServer, server_tls
from rig import PROGRAM, ROOT, host_flags, run, wait_until
from sample_host import ACTIVE, DOWN, write
from servers import Syslog, Webhook
from test_backlogs import name_of

PORT_DOWN = "InfiniBandPortDown: here mlx5_0 port 1 is down"
LOGIN = "postman:s3cret"


def mail_flags(url):
    return [f"--alerts.smtp={url}", "--alerts.mail-to=ops@example.org"]


def secret(folder, setting, text):
    (folder / setting).write_text(f"\ufeff{text}\r\n")
    return f"--alerts.{setting}={folder}/{setting}"


class Receivers:
    def __init__(self, folder, started):
        self.slack, self.mail = started(Webhook()), started(MailServer())
        self.syslog, self.count = started(Syslog(folder / "log")), 0
        self.flags = [secret(folder, "slack-url-file", f"{self.slack.url}/T0/s3cret"),
                      *mail_flags(self.mail.url), f"--alerts.syslog={self.syslog.address}"]

    def next(self):
        """Slack's text, the mail, and syslog's line."""
        self.count += 1
        bodies = wait_until(lambda: self.slack.bodies[self.count - 1:], "Slack's message")
        return bodies[0]["text"], self.mail.wait_for(self.count), self.syslog.next()


@pytest.fixture
def receivers(folder, started):
    return Receivers(folder, started)


def test_each_gets_the_sentence_and_the_advice(port, notifier, receivers):
    daemon = notifier(*receivers.flags)
    write(port, DOWN)
    slack, mail, syslog = receivers.next()
    lines = [f"CRITICAL {PORT_DOWN}", daemon.alerts()[0]["annotations"]["description"]]
    assert slack.splitlines()[:2] == lines and mail.text == slack + "\n"
    assert mail["Subject"] == lines[0] and mail["Date"].datetime and not mail.defects
    assert syslog == f"<26>ibwatch[{daemon.process.pid}]: " + slack.replace("\n", " | ")

    write(port, ACTIVE)
    slack, mail, syslog = receivers.next()
    assert re.fullmatch(f"RESOLVED {PORT_DOWN}\nFired: 2.*Z\nResolved: 2.*Z", slack)
    assert mail["Subject"] == f"RESOLVED {PORT_DOWN}" and syslog.startswith("<29>")


def test_a_storm_is_one_message_even_if_it_comes_in_waves(folder, notifier, receivers):
    config = folder / "conf"
    config.write_text("")
    flags = *receivers.flags, f"--config.file={config}"
    daemon = notifier(*flags, "--alerts.group-wait=1h")
    for count in 150, 300:
        config.write_text(f'expect = {{ ports = "a[001-{count}]"; }};')
        assert daemon.reload()
        wait_until(lambda: len(daemon.alerts()) == count, "the alerts")
    assert daemon.stop() == 0 and not receivers.slack.bodies

    daemon = notifier(*flags)
    slack, mail, syslog = receivers.next()
    headline = "300 InfiniBand alerts: 300 CRITICAL"
    assert slack.startswith(headline) and mail["Subject"] == headline and headline in syslog
    for text, listed in (slack, 10), (mail.text, 50), (syslog, 1):
        assert text.count("has no adapter") == listed and f"And {300 - listed} more." in text
    daemon.scrape_until(lambda m: [sample.value for sample in m.find(
        "ibwatch_sink_delivered_alerts_total")] == [300] * 3, "the counts")


def test_a_fault_that_gets_worse_is_not_called_resolved(folder, notifier, receivers):
    config = folder / "conf"
    config.write_text('alerts = { severity = "AdapterMissing=warning"; };')
    daemon = notifier(*receivers.flags, f"--config.file={config}", "--expect.ports=a")
    assert receivers.next()[0].startswith("WARNING ")
    config.write_text("")
    assert daemon.reload()
    slack, mail, syslog = receivers.next()
    for text in slack, mail.text, syslog:
        assert "CRITICAL InfiniBandAdapterMissing" in text and "RESOLVED" not in text


def test_info_is_sent_only_on_request(folder, port, notifier, receivers):
    config = folder / "conf"
    config.write_text("")
    daemon = notifier(*receivers.flags, f"--config.file={config}", "--expect.ports=slight",
                      "--alerts.severity=AdapterMissing=info")
    wait_until(daemon.alerts, "the info alert")
    write(port, DOWN)
    slack, mail, syslog = receivers.next()
    assert PORT_DOWN in mail["Subject"] and PORT_DOWN in syslog and "slight" not in slack
    config.write_text("alerts = { send-info = true; };")
    assert daemon.reload()
    slack, mail, syslog = receivers.next()
    assert slack.startswith("INFO ") and "slight" in mail["Subject"] and syslog.startswith("<30>")


@pytest.mark.parametrize("name, shown", [
    ("x\r\nBcc: a@example.org\r\n.\r\n<!channel> <@U1> & @here", None),
    ("=?utf-8?q?x=0D=0ABcc:_a?=", "=?utf-8?q?x=0D=0ABcc:_a?="), ("ü" * 120, "ü" * 80)],
    ids=["lines", "encoded", "long"])
def test_a_name_stays_text(host, notifier, receivers, name, shown):
    adapter = host.add_adapter(name)
    daemon = notifier(*receivers.flags)
    host.remove_card(adapter)
    slack, mail, syslog = receivers.next()
    summary = daemon.alerts()[0]["annotations"]["summary"]
    assert (shown or r"x\x0d\x0aBcc: a@example.org") in summary and summary in mail.text
    assert summary.startswith(mail["Subject"].split(": ", 1)[1]) and len(mail["Subject"]) > 60
    assert sorted(key.lower() for key in mail.keys()) == [
        "auto-submitted", "content-type", "date", "from", "message-id", "mime-version", "subject",
        "to"]
    assert mail.envelope.rcpt_tos == ["ops@example.org"] and mail.envelope.content.isascii()
    assert not re.search(r"[<>]|@\w|&(?!amp;|lt;|gt;)", slack)
    assert receivers.slack.bodies[0]["mrkdwn"] is False
    assert summary in syslog and syslog.isprintable()


@pytest.mark.parametrize("how", ["starttls", "tls"])
def test_mail_with_tls_and_a_login(folder, started, port, notifier, how):
    server = started(MailServer(**{how: server_tls(folder)}, login=LOGIN))
    daemon = notifier(f"--alerts.smtp={server.url}", f"--alerts.tls-ca-file={folder}/ca.pem",
                      "--alerts.mail-to=a@example.org,gone@example.org,b@example.org",
                      "--alerts.mail-from=ib@example.org",
                      secret(folder, "smtp-credentials-file", "postman:wrong"))
    write(port, DOWN)
    daemon.wait_for_log("smtp 127.0.0.1:.* cannot deliver.*Login denied")
    secret(folder, "smtp-credentials-file", LOGIN)
    assert daemon.reload()
    mail = server.wait_for(1)
    assert mail.is_encrypted and mail.envelope.mail_from == "ib@example.org"
    assert mail.envelope.rcpt_tos == ["a@example.org", "b@example.org"]
    assert len(mail["To"].addresses) == 3 and "postman" not in daemon.log


@pytest.mark.parametrize("case, cause", [("password", "STARTTLS not supported"),
                                         ("remote", "STARTTLS not supported"),
                                         ("stranger", "certificate")])
def test_no_mail_goes_where_tls_is_needed_and_lacking(folder, started, port, notifier, case, cause):
    server = started(MailServer(server_tls(folder) if case == "stranger" else None))
    if case == "remote":  # ibwatch does not take this form of the address for loopback.
        daemon = notifier(*mail_flags(f"smtp://[::ffff:127.0.0.1]:{server.port}"))
    else:
        daemon = notifier(*mail_flags(server.url), secret(folder, "smtp-credentials-file", LOGIN))
    write(port, DOWN)
    daemon.wait_for_log(f"cannot deliver.*{cause}")
    assert not server.logins and not server.texts_seen


def test_a_mail_server_that_stalls_defers_or_refuses(port, notifier, receivers):
    server = receivers.mail
    server.reply = None
    daemon = notifier(*receivers.flags, "--alerts.timeout=5m")
    write(port, DOWN)
    wait_until(lambda: server.texts_seen, "the text")
    write(port, ACTIVE)
    assert "CRITICAL" in receivers.syslog.next() and "RESOLVED" in receivers.syslog.next()
    server.reply = "451 Later"
    daemon.wait_for_log("will try again: SMTP status 451")
    server.reply = "250 OK"
    assert server.wait_for(2)["Subject"].startswith("RESOLVED")
    server.reply = "554 Never"
    write(port, DOWN)
    daemon.wait_for_log("has refused 1 alerts: SMTP status 554")


def test_syslog_waits_for_its_socket_and_needs_no_libcurl(folder, started, notifier):
    remote = started(Syslog())
    daemon = notifier(f"--alerts.syslog={folder}/log,{remote.address}", "--expect.ports=a,b")
    daemon.wait_for_log(f"syslog {folder}/log: cannot deliver.*No such file")
    for syslog in remote, started(Syslog(folder / "log")):
        assert "no adapter a |" in syslog.next() and "no adapter b |" in syslog.next()
    assert "ibwatch-send\n" in map(name_of, Path(f"/proc/{daemon.process.pid}/task").iterdir())
    assert "libcurl" not in Path(f"/proc/{daemon.process.pid}/maps").read_text()


def test_secrets_are_shown_nowhere(folder, host, port, notifier, receivers):
    flags = *receivers.flags, secret(folder, "smtp-credentials-file", LOGIN)
    receivers.slack.status = 404
    daemon = notifier(*flags)
    write(port, DOWN)
    daemon.wait_for_log("cannot deliver", 2)
    metrics = daemon.scrape()
    assert metrics.values_of("sink", "ibwatch_sink_queued_alerts") == {"slack", "smtp", "syslog"}
    run(PROGRAM, "bundle", f"--output={folder}/bundle", f"--path.state={folder}/state",
        *host_flags(host), *flags)
    bundle = gzip.decompress((folder / "bundle").read_bytes()).decode()
    config = run(PROGRAM, "config", *flags).stdout
    assert f"{folder}/slack-url-file" in config and f"{folder}/slack-url-file" in bundle
    assert not re.search("s3cret|postman", daemon.log + metrics.text + config + bundle +
                         (folder / "state/alerts.json").read_text())


@pytest.mark.parametrize("flags, file, message", [
    ("--alerts.slack-url-file=file", "s3cret", "slack-url-file: file: expected a URL that starts"),
    ("--alerts.slack-url-file=file", "http://a/s3cret\nb", "expected one line, with the URL"),
    ("--alerts.slack-url-file=none", "", "slack-url-file: cannot read none"),
    ("--alerts.smtp=mail:25", "", "starts with smtp:// or smtps://"),
    ("--alerts.smtp=smtp://me:s3cret@mail", "", "a URL without credentials"),
    ("--alerts.smtp=smtp://mail", "", "alerts.smtp needs alerts.mail-to"),
    ("--alerts.mail-to=a@b", "", "alerts.mail-to needs alerts.smtp"),
    ("--alerts.mail-to=ops", "", "a plain mail address"),
    ("--alerts.mail-from=a@b\rc", "", "a plain mail address"),
    ("--alerts.smtp-credentials-file=file", "s3cret", "file: expected USER:PASSWORD"),
    ("--alerts.syslog=true", "", "such as /dev/log"),
    ("--alerts.syslog=udp://host:65536", "", "udp://HOST"),
    *((f"--fabric.subnet-names={item}", "", "DEVICE[:PORT]=NAME")
      for item in ("a", "a=", "=b", "a:=b", "a:0=b", "a:1x=b", "a=" + "b" * 65))])
def test_a_wrong_setting_is_explained(folder, flags, file, message):
    (folder / "file").write_text(file)
    done = run(PROGRAM, "config", "--check", flags, cwd=folder, check=False)
    assert done.returncode == 2 and message in done.stderr and "s3cret" not in done.stderr


def test_good_settings_are_printed_back():
    names = "mlx5_0:1=rail one", "mlx5_1=" + "b" * 64
    addresses = "udp://[::1]:5140", "udp://logs.example.org", "/run/a://b/c"
    printed = run(PROGRAM, "config", f"--fabric.subnet-names={','.join(names)}",
                  f"--alerts.syslog={','.join(addresses)}").stdout
    assert all(f'"{item}"' in printed for item in names + addresses)


class SiteWithReceivers(Site):
    """The guide's servers, and its syslog socket, are the test's own."""

    def start_receivers(self):
        """The guide's first step, so that no other Site gets as far as the real addresses."""
        folder, started = self.folder, self.started
        self.slack, self.syslog = started(Webhook()), started(Syslog(folder / "log"))
        self.mail = started(MailServer(server_tls(folder), login="ibwatch:PASSWORD"))
        self.settings.update(IBWATCH_ALERTS_TLS_CA_FILE=f"{folder}/ca.pem",
                             IBWATCH_ALERTS_GROUP_WAIT="0s")
        self.stand_ins = {"https://hooks.slack.com": self.slack.url, "/dev/log": f"{folder}/log",
                          "smtp://mail.example.org:587": self.mail.url}

    def redirected(self, text):
        for real, stand_in in self.stand_ins.items():
            text = text.replace(real, stand_in)
        return super().redirected(text)

    def shell(self, command):
        printed = super().shell(command).replace('"/log"', '"/dev/log"')
        printed = printed.replace(f"127.0.0.1:{self.mail.port}", "mail.example.org:587")
        return printed.replace(f"127.0.0.1:{self.slack.server_port}", "hooks.slack.com:443")

    def receive(self):
        """All three get the block above the comment, whatever its times."""
        def lines(text, separator="\n"):
            return re.sub(r"\d{4}-\S+Z", "", text.strip()).split(separator)
        assert lines(self.mail.wait_for(1).text) == lines(self.block)
        assert lines(wait_until(lambda: self.slack.bodies, "Slack")[0]["text"]) == lines(self.block)
        assert lines(self.syslog.next().split(": ", 1)[1], " | ") == lines(self.block)


@pytest.mark.release_only
def test_the_guide_runs_as_written(folder, started):
    guide = ROOT / "docs/guides/slack-or-mail.md"
    followed = SiteWithReceivers(folder, started).follow(guide.read_text())
    if IS_UPDATING:
        guide.write_text(followed)
