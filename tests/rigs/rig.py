"""Starts ibwatch and the real servers around it, for the integration tests and the benchmark."""

import contextlib
import http.client
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from toolbox import Toolbox

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / "build/tools"
PROGRAM = ROOT / os.environ.get("PROGRAM_UNDER_TEST", "build/ibwatch")
TOOLBOX = Toolbox(TOOLS)
TOOL_PATH = TOOLBOX.unpacked_path
PATIENCE = 60  # seconds; only so that a hang ends

# Nothing of the machine's own configuration may reach ibwatch.
ENVIRONMENT = {
    "PATH": TOOLBOX.path,
    "LD_LIBRARY_PATH": TOOLBOX.library_path,
    "IBWATCH_CONFIG_FILE": "",
    "IBWATCH_PATH_STATE": "",
    "IBWATCH_ALERTS_LABELS": "instance=here",
    "ASAN_OPTIONS": f"verify_asan_link_order=0:suppressions={ROOT}/tests/rigs/asan.supp",
    "LSAN_OPTIONS": f"print_suppressions=0:suppressions={ROOT}/tests/rigs/lsan.supp",
    "TSAN_OPTIONS": f"suppressions={ROOT}/tests/rigs/tsan.supp",
    "MIBS": "",
    "SNMPCONFPATH": "/nowhere",
    "SNMP_PERSISTENT_DIR": "/dev/null",
}


def tool(name):
    return TOOLBOX.program(name)


def run(*command, env=None, check=True, **options):
    # promtool spends much of its short life collecting garbage and waking threads. Servers, which
    # the benchmarks measure, keep their defaults.
    env = {**ENVIRONMENT, "GOGC": "1600", "GOMAXPROCS": "1", **(env or {})}
    done = subprocess.run(list(map(str, command)), env=env, text=True, capture_output=True,
                          timeout=options.pop("timeout", PATIENCE), **options)
    assert not check or done.returncode == 0, f"{command}: {done.stdout[-2000:]}{done.stderr}"
    return done


def preload(folder, name):
    """Builds one of the libraries beside this file, for LD_PRELOAD."""
    library = folder / f"{name}.so"
    run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-o", library,
        ROOT / f"tests/rigs/{name}.c")
    return str(library)


def wait_until(condition, what, patience=PATIENCE):
    """Returns the first result of `condition` that is true."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def in_words(alert):
    labels = alert["labels"]
    name = labels["alertname"].removeprefix("InfiniBand")
    return f"{labels['severity']} {name}: {alert['annotations']['summary']}"


def as_in_prometheus(alert):
    """Prometheus keeps the annotations of a place even if they are empty."""
    labels = alert["labels"]
    is_on_link = "port" in labels and labels["scope"] != "fleet" and labels["alertname"] not in (
        "InfiniBandLimitedMember", "InfiniBandIPoIBDown", "InfiniBandIPoIBMisconfigured",
        "InfiniBandPartitionMismatch", "InfiniBandIPoIBGroupMismatch")
    places = {"host": {"device", "bond"}, "fabric": {"guid"}, "fleet": set()}[labels["scope"]]
    serves_jobs = places & set(labels) and labels["alertname"] != "InfiniBandLimitedMember"
    return {**({"cable": "", "cause": ""} if is_on_link else {}),
            **({"jobs": ""} if serves_jobs else {}), **alert["annotations"]}


def warnings(alerts):
    return sorted(in_words(alert) for alert in alerts
                  if alert["state"] == "firing" and alert["labels"]["severity"] != "info")


class Metrics:
    """A scrape, as the Prometheus project's own parser reads it."""

    def __init__(self, text, parser=text_string_to_metric_families):
        self.text = text
        self.samples = {}
        seen = set()
        for family in parser(text):
            for sample in family.samples:
                identity = sample.name, frozenset(sample.labels.items())
                assert identity not in seen, f"{sample} stands twice"
                seen.add(identity)
                self.samples.setdefault(sample.name, []).append(sample)

    def find(self, name, **labels):
        wanted = {key: str(value) for key, value in labels.items()}.items()
        return [sample for sample in self.samples.get(name, []) if wanted <= sample.labels.items()]

    def get(self, name, **labels):
        """The value of the one such series, or None."""
        found = self.find(name, **labels)
        assert len(found) <= 1, found
        return found[0].value if found else None

    def labels(self, name, **labels):
        (sample,) = self.find(name, **labels)
        return sample.labels

    def values_of(self, label, name, **labels):
        return {sample.labels[label] for sample in self.find(name, **labels)}


class Process(contextlib.AbstractContextManager):
    """A server that writes to a log file, and is ended by its process ID."""

    def __init__(self, folder, *command, env=None, **options):
        name = Path(str(command[0])).name
        self.log_path = folder / f"{name}-{len(list(folder.glob('*.log')))}.log"
        with open(self.log_path, "wb") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "cwd": folder, **options}
            self.process = subprocess.Popen(list(map(str, command)), stderr=log,
                                            env={**ENVIRONMENT, **(env or {})}, **options)

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, pattern, count=1):
        """Returns the last match."""
        def matches():
            alive = self.process.poll() is None
            found = re.findall(pattern, self.log)
            assert alive or len(found) >= count, self.log
            return found[count - 1:]
        return wait_until(matches, f"{pattern} in {self.log_path}")[-1]

    def stop(self, how=signal.SIGTERM):
        if self.process.poll() is None:
            # SIGCONT goes first. Later, it could cancel the SIGSTOP with which LeakSanitizer halts
            # the exiting process, and LeakSanitizer would then wait for ever.
            self.process.send_signal(signal.SIGCONT)
            self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def __exit__(self, *exception):
        self.stop()


class Daemon(Process):
    def __init__(self, folder, *flags, env=None, **options):
        env = {"IBWATCH_WEB_LISTEN_ADDRESS": "127.0.0.1:0", **(env or {})}
        env = {name: value for name, value in env.items() if value is not None}
        super().__init__(folder, PROGRAM, *flags, env=env, **options)
        try:
            self.address = self.wait_for_log(r"serving https?://(\S+)/metrics")
        except AssertionError:
            self.stop()
            raise
        self.port = int(self.address.rsplit(":", 1)[1])
        self.reloads = 0
        self.killed = False

    def kill(self):
        self.killed = True
        self.stop(signal.SIGKILL)

    def connect(self, tls=None):
        if tls:
            return http.client.HTTPSConnection(self.address, timeout=PATIENCE, context=tls)
        return http.client.HTTPConnection(self.address, timeout=PATIENCE)

    def request(self, path="/metrics", method="GET", headers=None, body=None, tls=None):
        with contextlib.closing(self.connect(tls)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            response.body = response.read()
            return response

    def scrape(self, query=""):
        response = self.request("/metrics" + query)
        assert response.status == 200, response.body
        return Metrics(response.body.decode())

    def scrape_until(self, condition, what, query=""):
        def attempt():
            metrics = self.scrape(query)
            return metrics if condition(metrics) else None
        return wait_until(attempt, what)

    def alerts(self):
        return json.loads(self.request("/api/v1/alerts").body)["alerts"]

    def expect_alerts(self, *expected):
        """Waits until just these fire, apart from those that are info."""
        try:
            wait_until(lambda: warnings(self.alerts()) == sorted(expected), "the alerts")
        except AssertionError:
            assert warnings(self.alerts()) == sorted(expected), warnings(self.alerts())
            raise

    def reload(self):
        """Returns whether the new settings were taken."""
        self.reloads += 1
        self.process.send_signal(signal.SIGHUP)
        return self.wait_for_log("reloaded|stay in force", self.reloads) == "reloaded"

    def __exit__(self, *exception):
        assert self.killed or self.stop() == 0, self.log


def host_flags(host):
    return [f"--path.sysfs={host.sysfs}", f"--path.procfs={host.procfs}"]


def unplug(host, adapter):
    """As when the driver fails: the card stays on the bus."""
    host.remove_rdma_device(adapter)
    (adapter.function / "driver").unlink()


def dump(host, *flags, **options):
    done = run(PROGRAM, "dump", *host_flags(host), *flags, **options)
    metrics = Metrics(done.stdout)
    metrics.log = done.stderr
    return metrics
