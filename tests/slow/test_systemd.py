"""The unit: what systemd-analyze says of it, and how it runs under systemd on a real kernel."""

import json
import re
from pathlib import Path

import pytest

import guest
from debian_root import DebianRoot, needs_root, pack
from rig import Metrics, run


def test_the_unit_is_well_formed_and_tightly_sandboxed(folder):
    run("dpkg-deb", "-x", pack(folder, "DEB"), folder / "stage")
    where = f"--root={folder}/stage", "ibwatch.service"
    verified = run("systemd-analyze", "verify", "--recursive-errors=no", *where)
    assert verified.stdout + verified.stderr == ""
    run("systemd-analyze", "security", "--offline=true", "--threshold=25", *where)


@needs_root
@pytest.mark.skipif(not guest.is_available(), reason="needs Debian's amd64 kernel package")
def test_the_unit_reads_soft_roce_and_sends_mads_from_its_sandbox(folder):
    root = DebianRoot(folder / "root")
    root.install(pack(folder, "DEB"), "systemd", "systemd-sysv", "udev", "iproute2", "busybox",
                 "snmpd", "snmp", "infiniband-diags")
    root.run("systemctl", "mask", "snmpd")
    out = guest.boot_systemd(folder, root.path, Path(__file__).with_name("systemd_guest.sh"))

    status = (out / "process").read_text()
    for line in "CapEff:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2":
        assert line in status
    assert "Uid:\t0" not in status

    metrics = Metrics((out / "metrics").read_text())
    assert metrics.get("infiniband_port_info", device="rxe0", netdev="eth0") == 1
    assert metrics.get("infiniband_port_hw_sent_pkts_total", device="rxe0") is not None
    assert metrics.get("infiniband_ethernet_speed_bytes_per_second", netdev="eth0") == 125e6
    assert metrics.get("infiniband_pcie_lanes") == 1

    assert '"rxe0"' in (out / "walk").read_text()

    assert Metrics((out / "without-rule").read_text()).get("ibwatch_mad_sent_total") == 0
    granted = Metrics((out / "with-rule").read_text())
    lid, guid = re.search(r"sm lid (\d+) sm guid (\w+)", (out / "sminfo").read_text()).groups()
    assert granted.get("infiniband_sm_info", lid=lid, guid=f"{int(guid, 16):#018x}") == 1
    assert granted.get("infiniband_sm_up", device="mlx5_0") == 1
    assert granted.get("ibwatch_collector_available", collector="pma") == 1

    journal = [json.loads(line) for line in (out / "journal").read_text().splitlines()]
    priorities = {entry["MESSAGE"]: entry["PRIORITY"] for entry in journal}
    for words, wanted in ("serving http://127.0.0.1:10315/", "6"), ("no-such-setting", "3"):
        assert {priority for text, priority in priorities.items() if words in text} == {wanted}
    assert not [text for text in priorities if "denied" in text or "not permitted" in text]
