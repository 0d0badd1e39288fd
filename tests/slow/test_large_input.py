"""Limits that take seconds and a gigabyte to reach, under a cap on memory and CPU time."""

import gzip
import json
import time

import pytest

from caps import MIB, PAST_JSON_LIMIT, bundle_of, capped
from rig import host_flags

CAPS = {"as": 1536 * MIB, "cpu": 120}
NODES, CABLES, MODULES = 200_000, 1_000_000, 400_000

pytestmark = pytest.mark.release_only  # the sanitizers reserve terabytes


def within_caps(*arguments):
    return capped(*arguments, caps=CAPS, timeout=300)


@pytest.mark.parametrize("item, most", [
    ("{}", 4_473_000), ("[]", 7_456_000), ('""', 11_069_000), ("0", 22_369_000),
    ('{"a":0}', 2_781_000), ("null", 50_000_000)])
def test_whatever_is_within_the_limit_fits(folder, host, port, item, most):
    """So many nulls are as much as a state file may hold."""
    def log_with(count):
        (folder / "host.json").write_text(
            f'{{"version": 1, "ports": [], "more": [{(item + ",") * count}0]}}')
        done = within_caps("check", *host_flags(host), f"--path.state={folder}")
        assert done.returncode >= 0, done.stderr
        return done.stderr
    assert "cannot use" not in log_with(most)
    assert item == "null" or PAST_JSON_LIMIT in log_with(most + 2000)


def test_the_parsed_records_of_a_bundle_share_the_limit(folder):
    more = [{}] * 990
    alert = {"labels": {}, "annotations": {}, "state": "firing",
             "more": [{f"{'x' * 100}{number}": {} for number in range(990)}]}
    (folder / "bundle").write_bytes(bundle_of(
        (json.dumps({"alert": alert}), 2900), (json.dumps({"silence": {"targets": more}}), 20)))
    assert PAST_JSON_LIMIT in within_caps("config", f"--bundle={folder}/bundle").stderr


def test_a_bundle_that_unpacks_past_its_limit(folder):
    (folder / "bundle").write_bytes(gzip.compress(b" " * (MIB - 1) + b"\n") * 1025)
    assert "more than the limit of 1024 MiB" in within_caps(
        "config", f"--bundle={folder}/bundle").stderr


def guid(number):
    return f"0x{0x0002C90300000000 + number:016x}"


def largest_fabric():
    """Each node is a switch of ten ports, with cables to the next five."""
    return {"nodes": [[guid(node), "switch", 10, 1800000000, "x" * 64] for node in range(NODES)],
            "cables": [[guid(cable // 5), 1 + cable % 5, guid((cable // 5 + 1 + cable % 5) % NODES),
                        6 + cable % 5, guid(0), "4X HDR", "learned", False, 0]
                       for cable in range(CABLES)], "managers": []}


def most_modules():
    normals = [4000000000, 12, [1050000] * 8, 12, 1.0214570167832449e-09, "HDR"]
    return {"ports": [[guid(port // 64), 1 + port % 64, int(time.time() // 86400), "v" * 16,
                       "p" * 16, "s" * 16, "A1", "active_cable", 300, normals]
                      for port in range(MODULES)]}


@pytest.mark.parametrize("name, contents", [("fabric.json", largest_fabric),
                                            ("cables.json", most_modules)])
def test_the_largest_state_file_loads(folder, host, port, name, contents):
    (folder / name).write_text(json.dumps({"version": 1, **contents()}))
    done = capped("accept", *host_flags(host), f"--path.state={folder}", timeout=300,
                  caps={**CAPS, "as": 2560 * MIB})
    assert done.returncode >= 0 and "cannot use" not in done.stderr, done.stderr
    assert (folder / f"{name}.copy").exists(), done.stdout + done.stderr


def plan(cables):
    return "node,port,peer_node,peer_port\n" + "".join(f"a{i},1,b{i},1\n" for i in range(cables))


def switches(count):
    return "".join(f'Switch 2 "S-{number + 1:x}"\n[1] "S-{number + 1:x}"[2]\n'
                   for number in range(count))


@pytest.mark.parametrize("contents, most, message", [
    (plan, 500_000, "limit of 500000 cables"), (switches, NODES, "more nodes or ports than")])
def test_a_topology_is_taken_at_its_limit_and_refused_past_it(folder, contents, most, message):
    def check(count):
        (folder / "file").write_text(contents(count))
        return within_caps("config", "--check", f"--fabric.topology={folder}/file")
    assert check(most).returncode == 0
    assert message in check(most + 1).stderr
