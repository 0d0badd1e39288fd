"""Getting and finding the tools, whichever of them the machine already has."""

import sys
from pathlib import Path

import pytest

from rig import ROOT, run
from sample_host import write
from toolbox import MULTIARCH, MissingTool, Toolbox

LIBRARY = f"usr/lib/{MULTIARCH}/umad2sim/libumad2sim.so"

# They stand in for Debian's programs, on a machine where ibsim-utils depends on libumad2sim0.
PACKAGE_MANAGER = """
dpkg() { echo amd64; }
dpkg-query() { printf 'installed amd64 %s\\n' libc6 $INSTALLED; echo 'config-files amd64 opensm'; }
apt-cache() { printf '%s\\n' ibsim-utils '  Depends: libumad2sim0' libumad2sim0 libc6; }
apt-get() { [[ $INSTALLED = *libumad2sim0* ]] || echo 'Inst libumad2sim0 (0.10-2)'; }
. deploy/packages.sh
update_package_lists() { :; }
extract_packages() { echo "${*:2}" >&2; }
"""


def unpack(folder, package, installed, changes=""):
    """Returns the packages that had to be downloaded."""
    script = f'{PACKAGE_MANAGER}{changes}\nunpack_packages "$@"'
    return run("bash", "-euo", "pipefail", "-c", script, "bash", folder, package,
               env={"INSTALLED": installed}, cwd=ROOT).stderr.split()


def put_program(root, place):
    write(root, {place: "#!/bin/sh"})
    (root / place).chmod(0o755)
    return str(root / place)


@pytest.fixture
def toolbox(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder / "machine/usr/bin"))
    return Toolbox(folder / "unpacked", folder / "machine")


@pytest.mark.parametrize("package, installed, downloaded", [
    ("ibsim-utils", "", ["ibsim-utils", "libumad2sim0"]),
    ("ibsim-utils", "libumad2sim0", ["ibsim-utils"]),
    ("ibsim-utils", "ibsim-utils libumad2sim0", []),
    ("opensm", "libumad2sim0", ["opensm"]),
])
def test_what_the_machine_lacks_is_unpacked_once(folder, package, installed, downloaded):
    assert unpack(folder, package, installed) == downloaded
    assert unpack(folder, package, installed) == []


@pytest.mark.parametrize("installed", ["libumad2sim0", "ibsim-utils libumad2sim0"])
def test_what_is_removed_from_the_machine_later_is_unpacked_then(folder, installed):
    unpack(folder, "ibsim-utils", installed)
    assert unpack(folder, "ibsim-utils", "") == ["ibsim-utils", "libumad2sim0"]


def test_the_files_of_an_installed_dependency_are_beside_the_program(folder):
    unpack(folder, "emulator", "", """unset -f dpkg dpkg-query
        apt-cache() { printf '%s\\n' emulator '  Depends: dpkg' dpkg; }""")
    assert (folder / "usr/share/dpkg/cputable").readlink() == Path("/usr/share/dpkg/cputable")


@pytest.mark.parametrize("program_in", ["unpacked", "machine"])
@pytest.mark.parametrize("library_in", ["unpacked", "machine"])
def test_each_file_is_found_where_it_is(folder, toolbox, program_in, library_in):
    opensm = put_program(folder / program_in, "usr/sbin/opensm")
    write(folder / library_in, {LIBRARY: ""})
    assert toolbox.program("opensm") == opensm
    assert toolbox.simulator_library() == str(folder / library_in / LIBRARY)


def test_the_library_of_another_architecture_is_not_taken(toolbox):
    write(toolbox.machine, {"usr/lib/other-linux-gnu/umad2sim/libumad2sim.so": ""})
    with pytest.raises(MissingTool, match="libumad2sim.so is neither installed nor unpacked"):
        toolbox.simulator_library()


def test_the_demo_names_a_missing_tool(folder):
    on_a_bare_machine = (
        "import functools, pathlib, runpy, toolbox\n"
        "toolbox.Toolbox = functools.partial(toolbox.Toolbox, machine=pathlib.Path('/nowhere'))\n"
        "runpy.run_path('demo.py', run_name='__main__')")
    done = run(sys.executable, "-B", "-c", on_a_bare_machine, folder, env={"PATH": "/nowhere"},
               cwd=ROOT / "deploy", check=False)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1 and message.startswith("ibsim is neither installed nor unpacked")
