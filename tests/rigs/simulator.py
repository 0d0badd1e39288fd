"""ibsim with OpenSM, and infiniband-diags as the source of expected values."""

import re
import subprocess
import uuid
from pathlib import Path

from rig import LIBRARIES, Process, run, tool, wait_until


def preload_library():
    """Without it, OpenSM and the tools would go to real hardware: so it must be found."""
    folders = [*LIBRARIES, *Path("/usr/lib").glob("*-linux-*")]
    found = [path for folder in folders if (path := folder / "umad2sim/libumad2sim.so").exists()]
    assert found, "libumad2sim.so is missing; tests/run unpacks it"
    return str(found[0])


def fields(output):
    """The "Name:.....value" lines of perfquery and smpquery."""
    return dict(re.findall(r"^(\w+):\.*(.*)$", output, re.M))


class Simulator(Process):
    def __init__(self, folder, topology, *limits):
        self.folder = folder
        self.socket = {"IBSIM_SOCKNAME": f"ibwatch-{uuid.uuid4().hex[:12]}"}
        self.commands = 0
        self.managers = []
        super().__init__(folder, tool("ibsim"), "-s", *limits, topology, env=self.socket,
                         stdin=subprocess.PIPE)
        self.wait_for_log("sim> ")

    def env(self, node):
        """What attaches a program to a node, as ibsim-run does."""
        return {**self.socket, "SIM_HOST": node, "LD_PRELOAD": preload_library()}

    def console(self, *commands):
        """Returns once ibsim has carried them out."""
        for command in commands:
            self.commands += 1
            self.process.stdin.write(command.encode() + b"\n")
            self.process.stdin.flush()
            self.wait_for_log("sim> ", self.commands + 1)

    def run(self, node, program, *arguments, **options):
        return run(tool(str(program)), *arguments, env=self.env(node), cwd=self.folder, **options)

    def start_sm(self, node, *flags, wait_for="SUBNET UP", settings=""):
        home = self.folder / f"opensm-{len(self.managers)}"
        home.mkdir()
        (home / "conf").write_text(f"force_log_flush TRUE\ndump_files_dir {home}\n{settings}")
        manager = Process(self.folder, tool("opensm"), "-F", home / "conf", "-f", home / "log",
                          *flags, env={**self.env(node), "OSM_CACHE_DIR": str(home),
                                       "OSM_TMP_DIR": str(home)})
        self.managers.append(manager)
        log = home / "log"
        wait_until(lambda: log.exists() and wait_for in log.read_text(), wait_for, 300)
        return manager

    def __exit__(self, *exception):
        for manager in self.managers:
            manager.process.kill()
            manager.process.wait()
        self.stop()
        self.process.stdin.close()
