"""Debian's Prometheus and Alertmanager, a webhook and a syslog socket, private to one test."""

import contextlib
import http.server
import json
import socket
import tempfile
import threading
import urllib.parse
import urllib.request

from rig import PATIENCE, Process, run, tool, wait_until

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url):
    with DIRECT.open(url, timeout=PATIENCE) as response:
        return json.load(response)


def reserve_port():
    """A socket that refuses connections, and whose port only a server with SO_REUSEADDR can get."""
    keeper = socket.socket()
    keeper.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    keeper.bind(("127.0.0.1", 0))
    return keeper


def certificate(folder, name, issuer=None, purpose="clientAuth,serverAuth"):
    signing = ["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key", "-addext",
               "basicConstraints=CA:FALSE", "-addext", f"extendedKeyUsage={purpose}"]
    run(tool("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
        "-nodes", "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
        f"{name}.key", "-out", f"{name}.pem", *(signing if issuer else []), cwd=folder)


class Prometheus(Process):
    def __init__(self, folder, target, interval="1s", rules=(), **job):
        config = folder / "prometheus.yml"
        config.write_text(json.dumps({
            "global": {"scrape_interval": interval, "evaluation_interval": interval},
            "rule_files": list(map(str, rules)),
            "scrape_configs": [{"job_name": "ibwatch", "static_configs": [{"targets": [target]}],
                                **job}],
        }))
        super().__init__(folder, tool("prometheus"), f"--config.file={config}",
                         f"--storage.tsdb.path={folder}/tsdb", "--web.listen-address=127.0.0.1:0")
        self.address = self.wait_for_log(r'msg="Listening on" address=(\S+)')
        self.wait_for_log("ready to receive web requests")

    def get(self, path, **parameters):
        return fetch(f"http://{self.address}/api/v1/{path}?" +
                     urllib.parse.urlencode(parameters))["data"]

    def query(self, expression):
        """A list of (labels, value)."""
        results = self.get("query", query=expression)["result"]
        return [(result["metric"], float(result["value"][1])) for result in results]

    def wait_for(self, expression, patience=PATIENCE):
        return wait_until(lambda: self.query(expression), expression, patience)


class Alertmanager(Process):
    def __init__(self, folder, port=0, config=None):
        if not config:
            config = folder / "alertmanager.yml"
            config.write_text('{"route": {"receiver": "none"}, "receivers": [{"name": "none"}]}')
        super().__init__(folder, tool("prometheus-alertmanager"), f"--config.file={config}",
                         f"--storage.path={tempfile.mkdtemp(dir=folder)}",
                         f"--web.listen-address=127.0.0.1:{port}", "--cluster.listen-address=")
        self.url = "http://" + self.wait_for_log(r'msg="Listening on" address=(\S+)')

    def alerts(self):
        return fetch(f"{self.url}/api/v2/alerts")


class Webhook(http.server.ThreadingHTTPServer):
    """Answers with `status`, and keeps what it has taken. After `hold()`, each reply waits for a
    call of `answer()`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = self.server.status
            if status == 200:
                self.server.headers = self.headers
                self.server.bodies.append(body)
            if self.server.replies:
                self.server.replies.acquire()
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                self.end_headers()

        def log_message(self, *arguments):
            pass

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), self.Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.status, self.bodies, self.replies = 200, [], None
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}/hook"
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def hold(self):
        self.replies = threading.Semaphore(0)

    def answer(self):
        """Replies to the request that is held, and waits for the next."""
        count = len(self.bodies)
        self.replies.release()
        wait_until(lambda: len(self.bodies) > count, "the next request")

    def let_go(self):
        replies, self.replies = self.replies, None
        if replies:
            replies.release(len(self.bodies) + 1)

    def news(self):
        return [(alert["status"], alert["annotations"]["summary"])
                for body in self.bodies for alert in body["alerts"]]

    def wait_for(self, count):
        wait_until(lambda: len(self.news()) >= count, f"{count} alerts at the webhook")
        return self.news()

    def __exit__(self, *exception):
        self.let_go()
        self.shutdown()
        self.server_close()


class Syslog(socket.socket):
    """A datagram socket at that path, or else on loopback."""

    def __init__(self, path=None):
        super().__init__(socket.AF_UNIX if path else socket.AF_INET, socket.SOCK_DGRAM)
        self.bind(str(path) if path else ("127.0.0.1", 0))
        self.settimeout(PATIENCE)
        self.address = str(path) if path else "udp://%s:%d" % self.getsockname()

    def next(self):
        return self.recv(65536).decode()
