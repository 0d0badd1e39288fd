"""Finds the programs that deploy/quickstart and the tests run.

deploy/packages.sh unpacks only what the machine lacks, so any one file may be unpacked or
installed, whatever is true of the others.
"""

import os
import platform
import shutil
import sysconfig
from pathlib import Path

MULTIARCH = sysconfig.get_config_var("MULTIARCH") or f"{platform.machine()}-linux-gnu"
PROGRAM_FOLDERS = "usr/bin", "usr/sbin", "bin", "sbin"
# No other architecture's: the loader would pass over such a library with only a warning.
LIBRARY_FOLDERS = f"usr/lib/{MULTIARCH}", f"lib/{MULTIARCH}"
# Where vendors' packages and `make install` put libraries.
OTHER_LIBRARY_FOLDERS = "usr/lib64", "usr/lib", "usr/local/lib"


class MissingTool(Exception):
    pass


class Toolbox:
    """What is unpacked comes before what is installed."""

    def __init__(self, unpacked: Path, machine: Path = Path("/")) -> None:
        self.unpacked = unpacked
        self.machine = machine
        self.unpacked_path = ":".join(str(unpacked / folder) for folder in PROGRAM_FOLDERS)
        self.library_path = ":".join(str(unpacked / folder) for folder in LIBRARY_FOLDERS)
        # An ordinary user's PATH lacks sbin, which holds opensm and infiniband-diags.
        self.path = ":".join([self.unpacked_path, *os.get_exec_path(),
                              *(str(machine / folder) for folder in PROGRAM_FOLDERS)])

    def missing(self, name: str) -> MissingTool:
        return MissingTool(f"{name} is neither installed nor unpacked. Remove {self.unpacked} and "
                           "run deploy/quickstart or tests/run again, which unpacks it.")

    def program(self, name: str) -> str:
        path = shutil.which(name, path=self.path)
        if not path:
            raise self.missing(name)
        return path

    def file(self, *places: str) -> Path:
        """The first that exists. Each is named as in its package, without the leading slash."""
        for root in self.unpacked, self.machine:
            for place in places:
                if (root / place).exists():
                    return root / place
        raise self.missing(Path(places[0]).name)

    def simulator_library(self) -> str:
        """For LD_PRELOAD. Without it, OpenSM and the tools would go to real hardware."""
        return str(self.file(*(f"{folder}/umad2sim/libumad2sim.so"
                               for folder in LIBRARY_FOLDERS + OTHER_LIBRARY_FOLDERS)))


def opensm_settings(home: Path) -> str:
    """Even with settings of its own, OpenSM reads these three files from /etc/opensm."""
    files = "partition_config_file", "qos_policy_file", "prefix_routes_file"
    return f"force_log_flush TRUE\ndump_files_dir {home}\n" + "".join(
        f"{name} {home}/{name}\n" for name in files)
