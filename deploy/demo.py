"""Runs ibwatch on the sample host, plugged into the sample fabric under ibsim and OpenSM.

deploy/quickstart calls this: demo.py BUILD-FOLDER [IBWATCH-ARGUMENT...]
"""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, Dict, List

import sample_fabric
import sample_host
from toolbox import MissingTool, Toolbox, opensm_settings

PATIENCE = 60  # seconds; only so that a hang ends

FAULTS = """The simulated fabric has 6 switches, 16 hosts and these faults:
  leaf02 port 3 to node007 runs at 1X
  leaf03 port 6 to spine02 has symbol errors
  leaf04 port 2 to node014 has a counter stuck at its ceiling
  leaf04 port 4 to node016 is unplugged
Ctrl-C ends it all."""


class Demo(contextlib.ExitStack):
    def __init__(self, build: Path) -> None:
        super().__init__()
        self.tools = Toolbox(build / "tools")
        self.ibsim = self.tools.program("ibsim")
        self.opensm = self.tools.program("opensm")
        self.preload = self.tools.simulator_library()
        self.program = build / "ibwatch"
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="ibwatch-")))
        self.fabric = sample_fabric.build_sample()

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
        """One cable carries traffic and has errors. The others carry only ibwatch's queries."""
        peer, peer_port, _ = self.fabric.nodes["leaf03"].links[6]
        self.command("PerformanceSet", "leaf03", 6,
                     f"PortCounters.SymbolErrorCounter={min(int(seconds * 4), 60_000)}")
        for node, port, words in ("leaf03", 6, (4e9, 1e9)), (peer.name, peer_port, (1e9, 4e9)):
            for counter, rate in zip(("PortXmitData", "PortRcvData"), words):
                self.command("PerformanceSet", node, port,
                             f"PortCountersExtended.{counter}={int(10 ** 12 + seconds * rate)}")

    def start_fabric(self) -> None:
        (self.folder / "fabric.topo").write_text(str(self.fabric))
        (self.folder / "opensm.conf").write_text(opensm_settings(self.folder))
        self.simulator = self.start(self.ibsim, "-s", "fabric.topo")
        self.command("PerformanceSet", "leaf04", 2, "PortCounters.PortRcvErrors=65535")
        self.command("Unlink", "leaf04", 4)
        self.wait_for("ibsim.out", lambda text: text.count("sim> ") > 2)
        self.start(self.opensm, "-F", "opensm.conf", "-f", "opensm.log", node="node002")
        self.wait_for("opensm.log", lambda text: "SUBNET UP" in text)

    def make_host(self) -> sample_host.Host:
        """Its first port has the GUID of the simulated node001, which ties the two together."""
        host = sample_host.build_sample(self.folder / "host")
        gid = sample_host.with_colons(0xFE80 << 112 | self.fabric.nodes["node001"].guid + 1, 32, 4)
        sample_host.write(host.sysfs / "class/infiniband/mlx5_0", {"ports/1/gids/0": gid})
        sample_host.write(host.sysfs / "class/net/ib0", {
            "address": sample_host.with_colons(int(gid.replace(":", ""), 16), 40, 2)})
        # As planned, with every link at 4X.
        (self.folder / "planned.topo").write_text(str(self.fabric).replace("1xHDR", "4xHDR"))
        return host

    def run(self, arguments: List[str]) -> int:
        self.start_fabric()
        host = self.make_host()
        print(FAULTS, flush=True)
        daemon = self.enter_context(subprocess.Popen(
            [str(self.program), f"--path.sysfs={host.sysfs}", f"--path.procfs={host.procfs}",
             "--collector.fabric", f"--fabric.topology={self.folder}/planned.topo",
             "--fabric.interval=3s", "--alerts.hold=0s", *arguments],
            env=self.environment("node001"), cwd=self.folder))
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, lambda *_: daemon.terminate())
        started = time.monotonic()
        while daemon.poll() is None:
            self.keep_busy(time.monotonic() - started)
            time.sleep(0.5)
        return daemon.returncode


if __name__ == "__main__":
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, lambda *_: sys.exit(1))
    try:
        with Demo(Path(sys.argv[1]).resolve()) as demo:
            sys.exit(demo.run(sys.argv[2:]))
    except MissingTool as error:
        sys.exit(str(error))
