"""The topology file and the name map, against the real ibnetdiscover under ibsim."""

import json

import pytest

from rig import PROGRAM, ROOT, Daemon, host_flags, run, tool
from simulator import Simulator, parse_topology

LEAF = "S-0000000000200000"


@pytest.fixture
def fabric(folder, started):
    fabric = started(Simulator(folder, ROOT / "tests/fixtures/one-switch.topo"))
    fabric.start_sm("manager")
    return fabric


def check_settings(*flags):
    return run(PROGRAM, "config", "--check", *flags, check=False)


def stored_declaration(fabric, name, text):
    """The hash that the baseline keeps of a topology file."""
    file, state = fabric.folder / f"{name}.topo", fabric.folder / name
    file.write_text(text)
    fabric.run("node07", PROGRAM, "dump", "--collector.fabric", f"--fabric.topology={file}",
               f"--path.state={state}")
    return json.loads((state / "fabric.json").read_text())["declared_from"]


def test_a_terminal_log_declares_what_the_clean_output_does(fabric):
    fabric.console('Error "manager" 100')
    clean = fabric.run("node07", "ibnetdiscover").stdout
    both = fabric.run("node07", "sh", "-c", '"$0" 2>&1', tool("ibnetdiscover")).stdout
    warning = next(line for line in both.splitlines(True) if "query_smp.c" in line)
    prompt = "\x1b[01;32m[root@node07 ~]#\x1b[00m "
    logs = {
        "warned": both,
        "interrupted": clean.replace("4xHDR", f"4x{warning}HDR").replace('"H-', f'"H{warning}-'),
        "without-tabs": clean.replace("\t", ""),
        "prompted": f"{prompt}ibnetdiscover\n{both.expandtabs()}{prompt}",
    }
    expected = stored_declaration(fabric, "clean", clean)
    assert expected
    for name, text in logs.items():
        assert stored_declaration(fabric, name, text) == expected, name


def test_the_list_of_ports_is_refused_by_name(folder, fabric):
    (folder / "ports").write_text(fabric.run("node07", "ibnetdiscover", "-p").stdout)
    done = check_settings(f"--fabric.topology={folder}/ports")
    assert done.returncode == 2 and "ports:1: this is the output of ibnetdiscover -p" in done.stderr


def test_names_are_those_that_ibnetdiscover_gives(folder, fabric):
    names = folder / "names"
    for entry in ('"top" rack 7', '"top" "old"', '"top",', '"top"(spare)', '"top # rack 7',
                  '"top" # rack 7', "top left # rack 7"):
        names.write_text(f"0x200000 {entry}\n")
        theirs = fabric.run("node07", "ibnetdiscover", "--node-name-map", names).stdout
        ours = fabric.run("node07", PROGRAM, "topology", f"--fabric.node-name-map={names}").stdout
        our_name, their_name = (parse_topology(text)[0][LEAF][2] for text in (ours, theirs))
        assert our_name == their_name != "leaf01", entry


@pytest.mark.parametrize("text, cause", [
    ("# rack 7\nleaf01,0x200000\nleaf02,0x200001\n", "line 2: expected a GUID"),
    ("0x200000\n", "line 1: the name is missing"),
    ("# rack 7\n", "it is empty or has only comments"),
])
def test_a_map_without_names_fails_the_check_but_not_the_daemon(folder, started, host, text, cause):
    (folder / "names").write_text(text)
    flag = f"--fabric.node-name-map={folder}/names"
    done = check_settings(flag)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"fabric.node-name-map: {folder}/names names no node: {cause}" in done.stderr

    daemon = started(Daemon(folder, *host_flags(host), "--collector.fabric", flag))
    daemon.wait_for_log(f"warning.*names no node: {cause}")


def test_one_usable_line_passes_the_check(folder):
    (folder / "names").write_text('GUID name\n0x200000 "top"\n')
    done = check_settings(f"--fabric.node-name-map={folder}/names")
    assert done.returncode == 0 and "names:1: expected a GUID" in done.stderr
