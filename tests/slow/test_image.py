"""The container image, and the compose file around it.

buildah builds the image. No engine runs it: `Image.command` confines it as one would.
"""

import ctypes
import fcntl
import json
import os
import re
import shlex
import shutil
import signal
import socket
import struct
import tempfile
from pathlib import Path

import pytest
import yaml

from meter import loaded_libraries
from rig import PATIENCE, PROGRAM, ROOT, TOOLS, Metrics, Process, run, tool, wait_until
from sample_host import write
from servers import DIRECT, fetch

CONTAINER = ROOT / "deploy/container"
NOBODY = 65534
CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 0x40000000, 0x8914, 1
METRICS = "http://127.0.0.1:10315/metrics"


class Image:
    def __init__(self, store):
        self.store = store
        base = self.buildah("from", "scratch")
        self.buildah("add", "--quiet", base, TOOLS / "base.tar", "/")
        # As Debian's own image has, and ours must not inherit.
        self.buildah("config", "--cmd", '["bash"]', base)
        self.buildah("commit", "--quiet", "--rm", base, "localhost/base")
        self.buildah("build", "--format=docker", "--isolation=chroot", "--pull-never",
                     "--build-arg=BASE=localhost/base", "--tag=localhost/ibwatch",
                     f"--file={CONTAINER}/Containerfile", ROOT)
        self.config = json.loads(
            self.buildah("inspect", "--type=image", "localhost/ibwatch"))["Docker"]["config"]
        self.root = Path(self.buildah(
            "mount", self.buildah("from", "--pull-never", "localhost/ibwatch")))
        (self.root / "host/sys").mkdir(parents=True)

    def buildah(self, *arguments):
        return run(tool("buildah"), f"--root={self.store}/root", f"--runroot={self.store}/run",
                   "--storage-driver=vfs", *arguments, env={"LD_LIBRARY_PATH": ""},
                   timeout=1800).stdout.strip()

    def command(self, words, variables=None, mounts=()):
        """Runs `words` as process 1 and the image's user, read-only and without capabilities."""
        root = self.root
        user, group = self.config["User"].split(":")
        settings = [f"{name}={value}" for name, value in (variables or {}).items()]
        steps = [
            ["mount", "-o", "bind,ro", root, root],
            ["mount", "-t", "proc", "proc", root / "proc"],
            ["mount", "-t", "sysfs", "-o", "ro", "sysfs", root / "sys"],
            ["mount", "-o", "bind,ro", "/dev", root / "dev"],
            *(["mount", "-o", f"bind,{mode}", source, f"{root}{target}"]
              for source, target, mode in mounts),
            ["exec", "chroot", root, "setpriv", f"--reuid={user}", f"--regid={group}",
             "--clear-groups", "--bounding-set=-all", "--no-new-privs",
             "env", "-i", *(self.config["Env"] or []), *settings, *words],
        ]
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        return ["unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-ec", script]

    def check_health(self, variables=None):
        form, *words = self.config["Healthcheck"]["Test"]
        assert form == "CMD"
        return run(*self.command(words, variables), check=False)


class Container(Process):
    def __init__(self, folder, image, *flags, **options):
        words = image.config["Entrypoint"] + (list(flags) or image.config["Cmd"] or [])
        super().__init__(folder, *image.command(words, **options))
        try:
            self.wait_for_log("serving http")
        except AssertionError:
            super().stop(signal.SIGKILL)
            raise
        parent = self.process.pid
        self.pid = int(Path(f"/proc/{parent}/task/{parent}/children").read_text())

    def stop(self):
        # unshare passes on no signal, only the exit status.
        if self.process.poll() is None:
            os.kill(self.pid, signal.SIGTERM)
        return super().stop(signal.SIGCONT)


def scrape():
    with DIRECT.open(METRICS, timeout=PATIENCE) as response:
        return Metrics(response.read().decode())


def services(name="compose.yaml"):
    """With each variable that has a default at that default."""
    text = re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", (CONTAINER / name).read_text())
    return yaml.safe_load(text)["services"]


def bind_mounts(service):
    """A list of (source, target, mode)."""
    volumes = [volume.split(":") for volume in service["volumes"] if volume[0] in "./"]
    return [((CONTAINER / source).resolve(), *rest) for source, *rest in volumes]


def lay_out(folder, service):
    """Links what a service mounts into `folder`, and returns its arguments, pointed there."""
    for source, target, _ in bind_mounts(service):
        link = Path(f"{folder}{target}")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(source)
    return [word.replace("=/", f"={folder}/") for word in service.get("command", [])]


@pytest.fixture(scope="module")
def image():
    if os.geteuid() != 0:
        pytest.skip("building and confining the image needs root")
    assert (TOOLS / "base.tar").exists(), "base.tar is missing; tests/run slow makes it"
    with tempfile.TemporaryDirectory(prefix="ibwatch-image-") as store:
        yield Image(store)


@pytest.fixture
def own_network(image):
    """Moves the test and what it starts to a namespace with only loopback, for the usual ports."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as outside:
        assert libc.unshare(CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
        try:
            with socket.socket() as handle:
                fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
            yield
        finally:
            assert libc.setns(outside.fileno(), CLONE_NEWNET) == 0


@pytest.fixture
def contain(image, own_network, folder, started):
    return lambda *flags, **options: started(Container(folder, image, *flags, **options))


@pytest.fixture
def volume(image, folder):
    """An engine gives a new volume the owner and mode of the folder that it covers."""
    run("cp", "-a", image.root / "var/lib/ibwatch", folder / "volume")
    return folder / "volume", "/var/lib/ibwatch", "rw"


def test_the_image_has_the_program_and_no_build_tools(image):
    assert image.config["Entrypoint"] == ["/usr/bin/ibwatch"]
    assert not image.config["Cmd"]
    assert image.config["User"] == f"{NOBODY}:{NOBODY}"
    assert (image.root / "etc/ssl/certs/ca-certificates.crt").stat().st_size > 0
    packages = re.findall(r"^Package: (.*)", (image.root / "var/lib/dpkg/status").read_text(), re.M)
    assert not [name for name in packages
                if name.endswith("-dev") or name in ("gcc", "cmake", "python3", "curl")]
    assert not (image.root / "source").exists()


def test_it_serves_a_mounted_sysfs_without_privileges(contain, sample):
    container = contain("--path.sysfs=/host/sys", mounts=[(sample.sysfs, "/host/sys", "ro")])
    metrics = scrape()
    assert metrics.get("infiniband_port_symbol_errors_total", device="mlx5_1") == 12
    assert metrics.get("infiniband_bond_members_up", bond="bond0") == 2
    assert metrics.get("ibwatch_state_stored", file="host.json") == 0

    process = Path(f"/proc/{container.pid}")
    status = {name: values for name, *values in
              map(str.split, (process / "status").read_text().splitlines())}
    assert status["Name:"] == ["ibwatch"] and status["NSpid:"][-1] == "1"
    assert set(status["Uid:"] + status["Gid:"]) == {str(NOBODY)}
    assert int(status["CapPrm:"][0], 16) == int(status["CapBnd:"][0], 16) == 0
    assert os.statvfs(process / "root").f_flag & os.ST_RDONLY
    assert container.stop() == 0


def test_it_holds_the_libraries_that_are_loaded_on_demand(contain):
    container = contain("--snmp.agentx=/run/agentx", "--alerts.alertmanager=http://127.0.0.1:9093")
    for library in ("libnetsnmpagent", "libcurl"):
        wait_until(lambda: loaded_libraries(container.pid, library), library)


def test_it_keeps_its_state_in_a_volume(contain, sample, volume):
    contain(mounts=[(sample.sysfs, "/sys", "ro"), volume])
    wait_until((volume[0] / "host.json").exists, "the baseline")
    assert scrape().get("ibwatch_state_stored", file="host.json") == 1


@pytest.mark.parametrize("variables", [{}, {"IBWATCH_WEB_LISTEN_ADDRESS": "127.0.0.1:20315"}])
def test_the_health_check_passes_only_while_it_runs(image, contain, variables):
    container = contain(variables=variables)
    assert image.check_health(variables).returncode == 0
    container.stop()
    failed = image.check_health(variables)
    assert failed.returncode == 1 and "/-/healthy" in failed.stderr


def test_a_sysfs_without_counters_is_explained(contain, sample):
    for counters in list(sample.sysfs.glob("devices/**/*counters")):
        shutil.rmtree(counters)
    container = contain(mounts=[(sample.sysfs, "/sys", "ro")])
    container.wait_for_log("shows no counters in /sys.*another network namespace.*path.sysfs")
    assert scrape().get("infiniband_port_state", device="mlx5_0") == 4


@pytest.mark.parametrize("path", ["/host/sys", "/not/there"])
def test_nothing_mounted_is_explained(contain, path):
    container = contain(f"--path.sysfs={path}")
    container.wait_for_log(f"warning: cannot read {path}.*path.sysfs must name the host's sysfs")
    assert scrape().get("ibwatch_collector_available", collector="ports") == 0


def test_compose_confines_every_service():
    for service in services().values():
        assert service["read_only"] and service["cap_drop"] == ["ALL"]
        assert not {"privileged", "cap_add", "devices", "group_add", "ports"} & set(service)
        for source, _, mode in bind_mounts(service):
            assert source.exists() and mode == "ro"
    build = services()["ibwatch"]["build"]
    assert (CONTAINER / build["context"] / build["dockerfile"]).is_file()


def test_compose_provisions_grafana(folder):
    grafana = services()["grafana"]
    assert grafana["environment"]["GF_SERVER_HTTP_ADDR"] == "127.0.0.1"
    assert re.fullmatch(r"\$\{\w+:\?.*\}", grafana["environment"]["GF_SECURITY_ADMIN_PASSWORD"])

    def provisioned(kind):
        return yaml.safe_load((folder / f"etc/grafana/provisioning/{kind}/ibwatch.yml").read_text())

    lay_out(folder, grafana)
    (provider,) = provisioned("dashboards")["providers"]
    assert Path(f"{folder}{provider['options']['path']}").samefile(ROOT / "dashboards/json")
    (source,) = provisioned("datasources")["datasources"]
    address = source["url"].replace("http://localhost", "127.0.0.1")
    assert f"--web.listen-address={address}" in services()["prometheus"]["command"]


@pytest.mark.parametrize("files", [["compose.yaml"], ["compose.yaml", "compose.fabric.yaml"]])
def test_the_program_accepts_the_settings_of_compose(files):
    variables = {}
    for name in files:
        variables.update(services(name)["ibwatch"]["environment"])
    run(PROGRAM, "config", "--check", *services()["ibwatch"].get("command", []), env=variables)


def test_promtool_accepts_the_configuration_of_compose(folder):
    lay_out(folder, services()["prometheus"])
    done = run(tool("promtool"), "check", "config", folder / "etc/prometheus/prometheus.yml")
    assert "2 rule files found" in done.stdout


def test_a_fault_reaches_the_alertmanager_of_compose(image, contain, folder, started, sample,
                                                     volume):
    """Debian's Prometheus and Alertmanager stand in for their images."""
    stack = services()
    variables = stack["ibwatch"]["environment"]
    for member in "ib0", "ib1":
        write(sample.sysfs / "class/net" / member, {"bonding_slave/mii_status": "down"})
    ((_, *sysfs),) = bind_mounts(stack["ibwatch"])
    contain(variables=variables, mounts=[(sample.sysfs, *sysfs), volume])
    assert image.check_health(variables).returncode == 0
    for name, program in ("alertmanager", "prometheus-alertmanager"), ("prometheus", "prometheus"):
        server = started(Process(folder, tool(program), *lay_out(folder, stack[name])))
        server.wait_for_log('msg="Listening on"')

    (alert,) = wait_until(lambda: fetch("http://127.0.0.1:9093/api/v2/alerts"), "an alert",
                          patience=180)
    assert alert["labels"]["alertname"] == "InfiniBandBondDown"
    assert alert["receivers"] == [{"name": "pager"}]

    sockets = "".join(path.read_text() for path in Path("/proc/thread-self/net").glob("tcp*"))
    listening = re.findall(r"(\w+):\w+ \w+:0000 0A", sockets)
    (loopback,) = struct.unpack("=I", socket.inet_aton("127.0.0.1"))
    assert [int(address, 16) for address in listening] == [loopback] * 3
