"""Runs ibwatch on the sample host, plugged into the sample fabric under ibsim and OpenSM.

deploy/responder answers for the fabric's made-up modules, fans and power supplies, and
sample_slurm.py for two made-up jobs.
deploy/quickstart calls this: demo.py BUILD-FOLDER [IBWATCH-ARGUMENT...]
"""

import argparse
import contextlib
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Dict, List

import sample_fabric
import sample_host
import sample_journal
from sample_phy import Hardware
from sample_phy_counters import rates_of
from sample_slurm import Slurm
from toolbox import MissingTool, Toolbox, opensm_settings

PATIENCE = 60  # seconds; only so that a hang ends
SYMBOL_ERRORS_PER_SECOND = 4

# ibsim's counter of waiting has 32 bits, which a fast link would fill between two sweeps. On these
# hosts' links of 4X SDR, the counter starts again about twice a minute, which costs one sweep.
SLOW_HOST, SENDERS = "node010", ("node009", "node011")
SLOW_LINK_BYTES = 1e9

# The first job has all hosts of leaf02, so its routes take every uplink of leaf03, the bad one too.
# The second job has one leaf to itself, so none of its routes has a fault.
JOBS = {4711: ("node[005-010]", "physics", "train"), 4712: ("node[002-004]", "chemistry", "solve")}
JOBS_AGE = 2 * 3600  # seconds

FAULTS = """The simulated fabric has 6 switches, 16 hosts and these faults:
  leaf01 port 5 to spine01 receives too little light on lane 2
  leaf02 port 3 to node007 runs at 1X
  leaf03 port 2 to node010 leads to a slow receiver, which holds up node009 and node011
  leaf03 port 6 to spine02 has symbol errors
  leaf04 port 2 to node014 has a counter stuck at its ceiling
  leaf04 port 4 to node016 is unplugged, under a silence
  spine02 has a dead fan
node009 to node011 have old links of 4X SDR, and a note says that the subnet manager has no standby.
The routes and partitions collectors are on, and find no fault. The phy collector is on too, and
reads made-up cables and switches. The alerts appear within seconds.
On the status page, click an alert to see a cable's serial number and light, or a switch's fans.
Below the map, trace the route from node007 to node010.
At the top, search for the job train or solve.
A made-up Slurm runs these two jobs, and the faults hurt only the first. Ask about each job:
  {program} explain --job 4711 --url {url}
  {program} explain --job 4712 --url {url}
Ctrl-C ends it all."""

PAST = """The journal starts with a made-up week, whose events end in "(made up)".
While the demo runs, try these commands in another terminal:
  {program} events --since 7d {state}
  {program} report --output week.html {state}"""


def url_of(arguments: List[str]) -> str:
    """Where ibwatch will listen, given its arguments."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--web.listen-address", dest="address", nargs="?")
    address = (parser.parse_known_args(arguments)[0].address or
               os.environ.get("IBWATCH_WEB_LISTEN_ADDRESS", ":10315")).split(",")[0]
    return f"http://{'localhost' if address.startswith(':') else ''}{address}"


class Demo(contextlib.ExitStack):
    def __init__(self, build: Path) -> None:
        super().__init__()
        self.tools = Toolbox(build / "tools")
        self.ibsim = self.tools.program("ibsim")
        self.opensm = self.tools.program("opensm")
        self.preload = self.tools.simulator_library()
        self.program = build / "ibwatch"
        self.responder = build / "responder.so"
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="ibwatch-")))
        self.fabric = sample_fabric.build_sample()
        for name in SLOW_HOST, *SENDERS:
            host = self.fabric.nodes[name]
            sample_fabric.connect(host, 1, *host.links[1][:2], "4xSDR")
        self.hardware = Hardware(self.folder / "hardware", self.fabric)

    def environment(self, node: str = "") -> Dict[str, str]:
        attachment = {"SIM_HOST": self.fabric.nodes[node].id,
                      "LD_PRELOAD": self.preload} if node else {}
        return {**os.environ, **attachment, "IBSIM_SOCKNAME": self.folder.name,
                "LD_LIBRARY_PATH": self.tools.library_path,
                "OSM_CACHE_DIR": str(self.folder), "OSM_TMP_DIR": str(self.folder)}

    def start(self, program: str, *arguments: str, node: str = "") -> "subprocess.Popen[bytes]":
        """In a session of its own, as it must outlive ibwatch on Ctrl-C."""
        with open(self.folder / f"{Path(program).name}.out", "wb") as output:
            process = self.enter_context(subprocess.Popen(
                [program, *arguments], env=self.environment(node),
                cwd=self.folder, stdin=subprocess.PIPE, stdout=output, stderr=output,
                start_new_session=True))
        self.callback(process.kill)
        return process

    def wait_for(self, file: str, condition: Callable[[str], bool]) -> None:
        path = self.folder / file
        deadline = time.monotonic() + PATIENCE
        while not (path.exists() and condition(path.read_text(errors="replace"))):
            if time.monotonic() > deadline:
                sys.exit(f"The simulation did not start; see {file}:\n" + "".join(
                    output.read_text(errors="replace") for output in self.folder.glob("*.out")))
            time.sleep(0.05)

    def command(self, verb: str, node: str, port: int, rest: str = "") -> None:
        assert self.simulator.stdin
        line = f'{verb} "{self.fabric.nodes[node].id}"[{port}] {rest}\n'
        self.simulator.stdin.write(line.encode())
        self.simulator.stdin.flush()

    def keep_busy(self, seconds: float) -> None:
        """One cable carries traffic and has errors. Most others carry only ibwatch's queries."""
        peer, peer_port, _ = self.fabric.nodes["leaf03"].links[6]
        errors = min(int(seconds * SYMBOL_ERRORS_PER_SECOND), 60_000)
        self.command("PerformanceSet", "leaf03", 6, f"PortCounters.SymbolErrorCounter={errors}")
        for node, port, words in ("leaf03", 6, (4e9, 1e9)), (peer.name, peer_port, (1e9, 4e9)):
            for counter, rate in zip(("PortXmitData", "PortRcvData"), words):
                self.command("PerformanceSet", node, port,
                             f"PortCountersExtended.{counter}={int(10 ** 12 + seconds * rate)}")

    def keep_waiting(self, seconds: float) -> None:
        """The slow host takes a tenth of its link. A switch's tick is 8 bytes long, a word is 4."""
        leaf, port, _ = self.fabric.nodes[SLOW_HOST].links[1]
        capacity = seconds * SLOW_LINK_BYTES
        self.command("PerformanceSet", leaf.name, port,
                     f"PortCountersExtended.PortXmitData={int(10 ** 9 + 0.1 * capacity / 4)}")
        waits = [(leaf.name, port, 0.7 / 8), *((sender, 1, 0.13) for sender in SENDERS)]
        for node, port, ticks_per_byte in waits:
            self.command("PerformanceSet", node, port,
                         f"PortCounters.PortXmitWait={int(capacity * ticks_per_byte) % 2 ** 32}")

    def damage_hardware(self) -> None:
        dim = self.hardware.port("leaf01", 5).module
        assert dim
        dim.receive_microwatts[2] = 48
        self.hardware.node("spine02").fans[3].rpm = 0
        # The firmware has to agree with the faults that ibsim shows.
        self.hardware.unplug("leaf04", 4)
        noisy = self.hardware.port("leaf03", 6)
        noisy.raw_ratio, noisy.worst_bin = 8e-5, noisy.bins - 1
        noisy.effective_ratio = SYMBOL_ERRORS_PER_SECOND / rates_of(noisy)["bits"]
        noisy.symbol_ratio = noisy.effective_ratio
        self.hardware.write()

    def start_fabric(self) -> None:
        (self.folder / "fabric.topo").write_text(str(self.fabric))
        (self.folder / "opensm.conf").write_text(opensm_settings(self.folder))
        self.simulator = self.start(self.ibsim, "-s", "fabric.topo")
        self.command("PerformanceSet", "leaf04", 2, "PortCounters.PortRcvErrors=65535")
        self.command("Unlink", "leaf04", 4)
        self.wait_for("ibsim.out", lambda text: text.count("sim> ") > 2)
        self.start(self.opensm, "-F", "opensm.conf", "-f", "opensm.log", node="node002")
        self.wait_for("opensm.log", lambda text: "SUBNET UP" in text)

    def start_slurm(self) -> str:
        hosts = [name for name, node in self.fabric.nodes.items() if not node.is_switch]
        slurm = self.enter_context(Slurm(hosts, socket=self.folder / "slurmrestd"))
        for job_id, (nodes, user, name) in JOBS.items():
            slurm.run(job_id, nodes, user=user, name=name, start=int(time.time()) - JOBS_AGE)
        return slurm.address

    def make_host(self) -> sample_host.Host:
        """Its first port has the GUID of the simulated node001, which ties the two together."""
        host = sample_host.build_sample(self.folder / "host", "200 Gb/sec (4X HDR)")
        for device in (host.sysfs / "class/infiniband").iterdir():
            sample_host.write(device, {"hca_type": "MT4123", "fw_ver": "20.39.1002",
                                       "board_id": "MT_0000000223"})
        gid = sample_host.with_colons(0xFE80 << 112 | self.fabric.nodes["node001"].guid + 1, 32, 4)
        sample_host.write(host.sysfs / "class/infiniband/mlx5_0", {"ports/1/gids/0": gid})
        sample_host.write(host.sysfs / "class/net/ib0", {
            "address": sample_host.with_colons(int(gid.replace(":", ""), 16), 40, 2)})
        # As planned, with every link at 4X.
        (self.folder / "planned.topo").write_text(str(self.fabric).replace("1xHDR", "4xHDR"))
        return host

    def make_past(self) -> Path:
        """The week is only ever in the demo's own folder. The agent adds what the fabric is now."""
        state, now = self.folder / "state", int(time.time() * sample_journal.SECOND)
        journal = sample_journal.Journal(state, self.fabric, sample_journal.MADE_UP)
        for end in journal.cables:
            module = self.hardware.port(*end).module
            assert module
            journal.serials[end] = module.serial
        sample_journal.add_week(journal, now)
        journal.record_sweeping(now - 8 * sample_journal.DAY)
        journal.close(now)
        return state

    def run(self, arguments: List[str]) -> int:
        has_own_state = os.environ.get("IBWATCH_PATH_STATE") or any(
            argument.startswith("--path.state") for argument in arguments)
        state = [] if has_own_state else [f"--path.state={self.make_past()}"]
        self.damage_hardware()
        self.start_fabric()
        host = self.make_host()
        program = shlex.quote(str(self.program))
        if state:
            print(PAST.format(program=program, state=shlex.quote(state[0])))
        command = [str(self.program), f"--path.sysfs={host.sysfs}", f"--path.procfs={host.procfs}",
                   "--collector.fabric", f"--fabric.topology={self.folder}/planned.topo", *state]
        if state:
            subprocess.run([*command, "silence", "node016", "--for=8h", "--reason=a new mainboard"],
                           env=self.environment("node001"), cwd=self.folder, check=True,
                           stdout=subprocess.DEVNULL)
        print(FAULTS.format(program=program, url=shlex.quote(url_of(arguments))), flush=True)
        daemon = self.enter_context(subprocess.Popen(
            [*command, "--fabric.interval=3s", "--collector.phy", "--phy.interval=5s",
             "--collector.routes", "--routes.interval=10s", "--collector.partitions",
             f"--jobs.slurmrestd={self.start_slurm()}", "--jobs.interval=3s", "--alerts.hold=0s",
             *arguments],
            env={**self.environment("node001"), "LD_PRELOAD": f"{self.responder} {self.preload}",
                 "RESPONDER_FOLDER": str(self.hardware.folder)}, cwd=self.folder))
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, lambda *_: daemon.terminate())
        started = time.monotonic()
        while daemon.poll() is None:
            self.keep_busy(time.monotonic() - started)
            self.keep_waiting(time.monotonic() - started)
            time.sleep(0.25)
        return daemon.returncode


if __name__ == "__main__":
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, lambda *_: sys.exit(1))
    try:
        with Demo(Path(sys.argv[1]).resolve()) as demo:
            sys.exit(demo.run(sys.argv[2:]))
    except MissingTool as error:
        sys.exit(str(error))
