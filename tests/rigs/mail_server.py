"""Debian's aiosmtpd on loopback, private to one test."""

import asyncio
import contextlib
import email
import email.policy
import ssl
import threading

from aiosmtpd.smtp import SMTP, AuthResult

from rig import wait_until
from servers import certificate


def server_tls(folder):
    """Its authority is ca.pem in the folder."""
    certificate(folder, "ca")
    certificate(folder, "server", "ca")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    return context


class MailServer(contextlib.AbstractContextManager):
    """Answers a mail's text with `reply`, or not at all while that is None."""

    def __init__(self, starttls=None, tls=None, login=None):
        self.login, self.reply = login, "250 OK"
        self.mails, self.logins, self.texts_seen = [], [], 0
        self.loop = asyncio.new_event_loop()
        self.server = self.loop.run_until_complete(self.loop.create_server(lambda: SMTP(
            self, hostname="mail.test", loop=self.loop, tls_context=starttls,
            require_starttls=bool(starttls), auth_require_tls=False,
            authenticator=self.authenticate), "127.0.0.1", 0, ssl=tls))
        self.port = self.server.sockets[0].getsockname()[1]
        self.url = f"smtp{'s' if tls else ''}://127.0.0.1:{self.port}"
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()

    def authenticate(self, server, session, envelope, mechanism, given):
        self.logins.append(f"{given.login.decode()}:{given.password.decode()}")
        return AuthResult(success=self.logins[-1] == self.login, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.login and not session.authenticated:
            return "530 Log in first"
        if address.startswith("gone@"):
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.texts_seen += 1
        while not (reply := self.reply):
            await asyncio.sleep(0.02)
        if reply.startswith("2"):
            mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
            mail.envelope = envelope
            mail.is_encrypted = bool(server.transport.get_extra_info("ssl_object"))
            mail.text = mail.get_body().get_content().replace("\r\n", "\n")
            self.mails.append(mail)
        return reply

    def wait_for(self, count):
        return wait_until(lambda: self.mails[count - 1:], f"{count} mails")[0]

    async def close(self):
        self.server.close()
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        for session in sessions:
            session.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self.close(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()
