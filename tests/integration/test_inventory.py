"""ibwatch inventory and its route."""

import csv
import json

import pytest

from fabric_view import US
from phy_view import inventory, wait_for_rounds
from rig import PROGRAM, host_flags, run

HOSTILE = '=1+1,"<b>\x1b[2J'


@pytest.fixture
def listed(scene):
    def list_parts(*arguments, **options):
        return scene.run(US, PROGRAM, "inventory", *arguments, **options)
    return list_parts


def test_the_table_has_a_row_for_each_serial_number_and_asks_only_for_its_targets(scene, listed):
    assert listed("LEAF01:[5-7]", "node001").stdout.splitlines() == """\
CABLE AT  PORT  PANEL  TO              PORT  PANEL  VENDOR    PART             SERIAL         \
TYPE            METERS
leaf01    1            node001 mlx5_0  1            Mellanox  MCP1650-H002E26  MT0000VS00001  \
passive_copper  2
leaf01    5     5/1    spine01         1     1/1    NVIDIA    MMS4X00-NS       MT0000FT00105  \
transceiver     2.5
leaf01    6     5/2    spine01         2     1/2    NVIDIA    MMS4X00-NS       MT0000FT00105  \
transceiver     2.5
leaf01    7            spine01         3            Mellanox  MFS1S00-H030E    MT0000FT00006  \
active_cable    30
spine01   1     1/1    leaf01          5     5/1    NVIDIA    MMS4X00-NS       MT0000FT00205  \
transceiver     2.5
spine01   2     1/2    leaf01          6     5/2    NVIDIA    MMS4X00-NS       MT0000FT00205  \
transceiver     2.5

ADAPTER         GUID                PART             SERIAL        FIRMWARE    PSID
node001 mlx5_0  0x02005e2000000040  MCX653105A-HDAT  MT0000H00004  20.39.1002  MT_0000000223
""".splitlines()
    assert {request.node for request in scene.vendor_requests()} == {"leaf01", "spine01", "node001"}


def test_text_from_a_module_stays_text_and_an_agent_gives_the_same(scene, listed, watch):
    for end in ("leaf01", 1), ("node001", 1):
        scene.hardware.port(*end).module.part = HOSTILE
        scene.hardware.port(*end).module.serial = " -2;@x"
    scene.hardware.node("leaf01").serial = "+3\n"
    scene.hardware.write()
    daemon = watch(scene, "--collector.phy")
    printable = HOSTILE.replace("\x1b", "\\x1b")
    assert wait_for_rounds(daemon).labels(
        "infiniband_fabric_port_module_info", node="leaf01", port=1)["part"] == printable
    assert inventory(daemon)["cables"][0]["ends"][0]["module"]["part"] == printable

    texts = {name: listed("--format", name).stdout for name in ("table", "csv")}
    for name, text in texts.items():
        assert "\x1b" not in text
        assert run(PROGRAM, "inventory", "--format", name, "--url",
                   f"http://{daemon.address}").stdout == text
    rows = list(csv.DictReader(texts["csv"].splitlines()))
    assert (rows[0]["part"], rows[0]["serial"]) == ("'" + printable, "'-2;'@x")
    assert [row["serial"] for row in rows if row["kind"] == "switch"][0] == "'+3"
    assert [row["kind"] for row in rows] == ["cable"] * 9 + ["switch"] * 3 + ["adapter"] * 3

    done = run(PROGRAM, "inventory", "--json", "--url", f"http://{daemon.address}", "a&b=c",
               "node002 mlx5_0", check=False)
    assert done.returncode == 1 and 'no switch, adapter or port matches "a&b=c"' in done.stderr
    assert len(json.loads(done.stdout)["cables"]) == 1
    assert daemon.request("/api/v1/inventory?targets=leaf01").status == 400


@pytest.mark.parametrize("arguments, status, message", [
    (["--format", "dot"], 2, "expected table, csv or json"),
    (["--json", "--format", "csv"], 2, "does not go with"),
    (["--scope", "host", "--url", "http://127.0.0.1:1"], 2, "does not go with"),
    (["a"] * 1025, 2, "the limit of 1024 targets"),
    ([], 1, "the whole fabric cannot be seen from here"),
    (["--scope", "host"], 1, "no InfiniBand adapter was found"),
], ids=lambda value: str(value)[:30])
def test_a_refusal_names_its_cause(host, arguments, status, message):
    done = run(PROGRAM, "inventory", *host_flags(host), *arguments, check=False)
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr
