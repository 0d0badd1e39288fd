"""A made-up slurmrestd for the demo and the tests, on loopback or a unix socket.

    with Slurm(f"node{n:05d}" for n in range(16)) as slurm:
        slurm.run(4711, "node[00002-00005]", user="ana", name="train")
        slurm.nodes["node00009"].flags = ["POWERED_DOWN"]
        ...  # ibwatch --jobs.slurmrestd={slurm.address}
"""

import base64
import contextlib
import http.server
import json
import re
import socketserver
import ssl
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Dict, Iterable, Iterator, List, Optional, Tuple, Union

# The versions of the API that each release serves. From 40 on, states are lists and times wrapped.
RELEASES = {"22.05": range(36, 39), "23.02": range(37, 40), "24.11": range(40, 43),
            "26.05": range(42, 46), "later": range(47, 50)}
YEAR = 365 * 86400
VAGUE = 500, "Unspecified error"  # all that 22.05 says of a failure


@dataclass
class Job:
    id: int
    nodes: str
    user: str = "ana"
    name: str = "train"
    state: str = "RUNNING"
    start: int = field(default_factory=lambda: int(time.time()))
    end: int = 0  # of a running job: its limit
    leader: int = 0  # of a heterogeneous job
    array: Optional[Tuple[int, int]] = None  # of a task: (4711, 3) for 4711_3

    def finish(self, state: str = "COMPLETED") -> None:
        self.end = int(time.time())
        self.state = state


@dataclass
class Node:
    hostname: str
    state: str = "IDLE"
    flags: List[str] = field(default_factory=list)
    reason: str = ""


def make_token(user: str = "ibwatch", lifetime: int = 3600) -> str:
    """It has the form of Slurm's tokens, but its signature is made up."""
    now = int(time.time())
    parts = (json.dumps({"alg": "HS256", "typ": "JWT"}),
             json.dumps({"iat": now, "exp": now + lifetime, "sun": user}), "a made-up signature")
    return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


def claims_of(token: str) -> Dict[str, Any]:
    return dict(json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "==")))


def number(version: int, value: Optional[int]) -> Any:
    return value if version < 40 else {"set": value is not None, "infinite": False,
                                       "number": value or 0}


def job_record(version: int, job: Job) -> Dict[str, Any]:
    array, task = job.array or (0, None)
    return {"job_id": job.id, "het_job_id": number(version, job.leader), "name": job.name,
            "job_state": job.state if version < 40 else [job.state], "nodes": job.nodes,
            "array_job_id": number(version, array), "array_task_id": number(version, task),
            "job_resources": {"nodes": job.nodes, "cpus": 1},
            "start_time": number(version, job.start),
            "end_time": number(version, job.end or job.start + YEAR),
            "user_id": 4243, "user_name": job.user}


def node_record(version: int, name: str, node: Node) -> Dict[str, Any]:
    state = ({"state": node.state.lower(), "state_flags": node.flags} if version < 39 else
             {"state": [node.state, *node.flags]})
    return {"name": name, "hostname": node.hostname, "reason": node.reason, **state}


class Slurm:
    """Its attributes may be changed while it serves.

    `failure` is None, or one of "controller down", "private", "slow", "cut", "jobs cut", "html",
    "echo" and "redirect". With `token`, a request must bring that token before it expires.
    """

    def __init__(self, nodes: Iterable[str] = (), release: str = "26.05",
                 socket: Optional[Path] = None, tls: Optional[ssl.SSLContext] = None) -> None:
        self.nodes = {name: Node(name) for name in nodes}
        self.jobs: Dict[int, Job] = {}
        self.release = release
        self.token: Optional[str] = None
        self.failure: Optional[str] = None
        self.padding = 0  # bytes in each job; a real job has 4,000 to 10,000
        self.requests: List[str] = []  # the latest paths
        self.ending = threading.Event()
        handler = type("Handler", (Handler,), {"slurm": self})
        self.server: Union[socketserver.ThreadingUnixStreamServer, socketserver.ThreadingTCPServer]
        if socket:
            self.server = socketserver.ThreadingUnixStreamServer(str(socket), handler)
        else:
            self.server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler)
        self.server.daemon_threads = True
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.address = (f"unix:{socket}" if socket else f"http{'s' if tls else ''}://127.0.0.1:"
                        f"{self.server.socket.getsockname()[1]}")
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def __enter__(self) -> "Slurm":
        return self

    def __exit__(self, *exception: Any) -> None:
        self.ending.set()
        self.server.shutdown()
        self.server.server_close()

    def run(self, job_id: int, nodes: str, **more: Any) -> Job:
        job = self.jobs[job_id] = Job(job_id, nodes, **more)
        return job

    def refusal(self, headers: Any) -> Optional[Tuple[int, str]]:
        is_old = self.release == "22.05"
        if self.token:
            claims = claims_of(self.token)
            if not headers["X-SLURM-USER-TOKEN"] or (
                    is_old and headers["X-SLURM-USER-NAME"] != claims["sun"]):
                return 401, ""
            if headers["X-SLURM-USER-TOKEN"] != self.token or claims["exp"] <= time.time():
                return VAGUE if is_old else (511, "Protocol authentication error")
        if self.failure == "controller down":
            return VAGUE if is_old else (502, "Unable to contact slurm controller")
        if self.failure == "echo":
            return 400, f"Bad header {headers['X-SLURM-USER-TOKEN']}"
        return None

    def records(self, version: int, kind: str) -> Iterator[Dict[str, Any]]:
        if kind == "nodes":
            return (node_record(version, *item) for item in list(self.nodes.items()))
        jobs = [] if self.failure == "private" else list(self.jobs.values())
        return ({**job_record(version, job), "comment": "x" * self.padding} for job in jobs)


class Handler(http.server.BaseHTTPRequestHandler):
    slurm: Slurm
    wbufsize = 65536

    def log_message(self, *arguments: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()

    def finish(self) -> None:
        with contextlib.suppress(OSError):
            super().finish()

    def begin(self, status: int, text: str, **headers: str) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self) -> None:
        slurm = self.slurm
        slurm.requests = [*slurm.requests[-999:], self.path]
        asked = re.fullmatch(r"/slurm/v0\.0\.(\d+)/(jobs|nodes)", self.path)
        status, complaint = slurm.refusal(self.headers) or (200, "")
        if status == 401:
            self.begin(status, "Authentication failure")
        elif not asked or int(asked[1]) not in RELEASES[slurm.release]:
            self.begin(404, "Unable to find the requested URL")
        elif complaint:
            self.begin(status, json.dumps({asked[2]: [], "errors": [{"error": complaint}]}))
        elif slurm.failure == "redirect":
            self.begin(307, "", Location="/elsewhere")
        elif slurm.failure == "html":
            self.begin(200, "<html>Please log in</html>")
        else:
            self.send_list(slurm, int(asked[1]), asked[2])

    def send_list(self, slurm: Slurm, version: int, kind: str) -> None:
        self.begin(200, f'{{"meta": {{"release": "{slurm.release}"}}, "{kind}": [')
        for index, record in enumerate(slurm.records(version, kind)):
            self.wfile.write((",\n" * (index > 0) + json.dumps(record)).encode())
        self.wfile.flush()
        while slurm.failure == "slow" and not slurm.ending.wait(0.05):
            pass
        if slurm.failure not in ("cut", f"{kind} cut"):
            self.wfile.write(b'], "errors": []}')
