"""A bare Debian to install packages into, and the packages."""

import os
import shutil

import pytest

from rig import ROOT, TOOLS, run

BASE = TOOLS / "base.tar"
SLOW = 900  # seconds; only so that a hang ends
# The tools unpacked for this machine have no place in the root.
INSIDE = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LD_LIBRARY_PATH": "",
          "DEBIAN_FRONTEND": "noninteractive"}

needs_root = pytest.mark.skipif(os.geteuid() != 0 or not BASE.exists(),
                                reason="needs root, and the base that `tests/run slow` makes")


def pack(folder, generator, *flags, build=ROOT / "build"):
    folder.mkdir(exist_ok=True)
    run("cpack", "--config", build / "CPackConfig.cmake", "-G", generator, *flags, cwd=folder,
        timeout=SLOW)
    (package,) = folder.glob(f"*.{generator.lower()}")
    return package


class DebianRoot:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        run("tar", "-xf", BASE, "-C", path)
        shutil.copy("/etc/resolv.conf", path / "etc")
        # No package may start its service on this machine.
        (path / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
        (path / "usr/sbin/policy-rc.d").chmod(0o755)
        self.run("apt-get", "update", "-qq")

    def __truediv__(self, name):
        return self.path / name

    def run(self, *command, **options):
        return run("chroot", self.path, *command, env=INSIDE, timeout=SLOW, **options)

    def install(self, *packages):
        """Takes names, files and apt's flags, and adds only what they depend on."""
        names = [name if isinstance(name, str) else f"/tmp/{name.name}" for name in packages]
        for file in packages:
            if not isinstance(file, str):
                shutil.copy(file, self / "tmp")
        self.run("apt-get", "install", "-qq", "-y", "--no-install-recommends", *names)
