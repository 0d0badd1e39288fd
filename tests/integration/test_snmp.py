"""The subagent behind a real snmpd: what it serves, and how it bears with its master."""

import math
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from fabric_view import US, lid_of
from phy_view import wait_for_rounds
from rig import (PROGRAM, ROOT, TOOLS, Daemon, Metrics, Process, host_flags, run, tool,
                 wait_until)
from sample_host import DOWN, write
from servers import DIRECT
from snmp import MIB, OIDS, ROOT_OID, V2C, V3, WITH_MIB, Snmpd, text_index

MLX5_0 = text_index("mlx5_0") + ".1"
FACTORS = {"Mb/s": 8e-6, "MT/s": 1e-6, "microseconds": 1e6, "0.001 degrees Celsius": 1e3,
           "nanowatts": 1e9, "millivolts": 1e3, "0.1 meters": 10, "1e-12": 1e12,
           "0.01 percent": 1e4}
INDEXES = {"number": str, "text": text_index,
           "8 octets": lambda guid: ".".join(map(str, bytes.fromhex(guid[2:])))}


def walk_of_table(metrics, section):
    """What a section of docs/oids.md promises for this scrape."""
    indexes = re.findall(r"`(\w+)` \((number|text|8 octets)\)", section)
    objects = re.findall(r"^\| `(\S+)` \| \S+ \| (\w+) \| (label )?`(\w+)`(?: \((.*)\))?", section,
                         re.M)
    names = [name for _, _, is_label, name, _ in objects if not is_label]
    rows = {}
    for name in *re.findall(r" of `(\w+_info)`", section)[:1], *names:
        for sample in metrics.find(name):
            index = ".".join(INDEXES[kind](sample.labels[label]) for label, kind in indexes) or "0"
            rows.setdefault(index, {}).update({**sample.labels, name: sample.value})
    for index, row in rows.items():
        for oid, _, is_label, name, unit in objects:
            if name in row:
                yield f"{ROOT_OID}{oid}.{index}", row[name] if is_label else str(
                    int(row[name] * FACTORS.get(unit, 1) + math.copysign(1e-3, row[name]) *
                        (unit in FACTORS)))


def assert_walk_equals_scrape(snmpd, daemon):
    """Returns the tables that had rows."""
    daemon.alerts()
    metrics = daemon.scrape()
    expected = dict(cell for section in (ROOT / "docs/oids.md").read_text().split("\n## ")[1:]
                    if "`ibwAlertName`" not in section and "Storm" not in section
                    for cell in walk_of_table(metrics, section))
    walk = snmpd.walk(ROOT_OID)
    assert walk == snmpd.walk(ROOT_OID, program="snmpwalk", version=V3)
    assert walk == snmpd.walk(ROOT_OID, version=V3)
    oids = list(walk)
    for at in range(0, len(oids), 100):
        assert snmpd.walk(*oids[at:at + 100], program="snmpget").items() <= walk.items()

    alerts = {oid: walk.pop(oid) for oid in oids if oid.startswith(f"{ROOT_OID}.1.18.")}
    assert sorted(value for oid, value in alerts.items()
                  if oid.startswith(OIDS["ibwAlertSummary"] + ".")) == sorted(
        alert["annotations"]["summary"] for alert in daemon.alerts() if alert["state"] == "firing")
    zero_if_absent = tuple(OIDS[name] + "." for name in re.findall(
        r'(\w+) OBJECT-TYPE[^"]*"[^"]*(?:Otherwise\s+0|or\s+0\.|0\s+if\s+there\s+is\s+none)',
        MIB.read_text()))
    assert walk == {**{oid: "0" for oid in walk if oid.startswith(zero_if_absent)}, **expected}
    return {int(oid.split(".")[len(ROOT_OID.split(".")) + 1]) for oid in oids}


@pytest.fixture
def snmpd(folder, started):
    return started(Snmpd(folder))


@pytest.fixture
def connect(snmpd, serve):
    def start(host, *flags):
        daemon = serve(host, f"--snmp.agentx={snmpd.agentx}", *flags)
        daemon.scrape()
        snmpd.wait_for_agent()
        return daemon
    return start


STILL = ["--host.interval=1h", "--host.max-age=1h", "--alerts.hold=0s"]


@pytest.fixture
def busy_host(sample):
    write(sample.add_adapter("mlx5_10", "800 Gb/sec (4X XDR)").port(),
          {"counters/port_rcv_data": 2 ** 50})
    idle = sample.add_adapter("idle")
    write(idle.port(), DOWN)
    write(idle.function, {"current_link_width": 8})  # for a row in the table of alerts
    return sample


def test_a_walk_of_a_host_equals_the_scrape(snmpd, connect, busy_host):
    daemon = connect(busy_host, *STILL)
    assert assert_walk_equals_scrape(snmpd, daemon) == {*range(1, 11), 12, 13, 18, 19, 21, 24}
    index = text_index("mlx5_10") + ".1"
    assert snmpd.get("ibwPortReceiveBytes", index) == str(2 ** 52)
    assert snmpd.get("ibwPortRateMbps", index) == "800000"

    named = snmpd.ask("snmpwalk", "ibwatchMIB", flags=[*V2C, *WITH_MIB])
    assert named.stderr == "" and "Wrong Type" not in named.stdout
    assert all(re.match(r"IBWATCH-MIB::ibw[A-Za-z0-9]+\.", line)
               for line in named.stdout.splitlines())
    assert 'ibwPortState."mlx5_0".1 = INTEGER: active(4)' in named.stdout

    assert "No Such Instance" in snmpd.ask("snmpget", f"{OIDS['ibwPortState']}.{MLX5_0}.1").stdout
    assert "No Such Object" in snmpd.ask("snmpget", ROOT_OID + ".9.9").stdout
    assert "notWritable" in snmpd.ask("snmpset", f"{OIDS['ibwPortState']}.{MLX5_0}", "i", "1",
                                      flags=["-v2c", "-cWRITER"], check=False).stderr


@pytest.mark.parametrize("ports", [False, True])
def test_a_walk_of_a_fabric_equals_the_scrape(snmpd, fabric, watch, ports):
    fabric.console('PerformanceSet "leaf02"[7] PortCounters.PortRcvErrors=3')
    watch(fabric).stop()
    fabric.console('Unlink "leaf02"[3]', 'Unlink "leaf04"')
    daemon = watch(fabric, f"--snmp.agentx={snmpd.agentx}", f"--snmp.fabric-ports={ports}", *STILL,
                   "--fabric.interval=1h", "--no-collector.pma")
    snmpd.wait_for_agent()
    if ports:
        assert assert_walk_equals_scrape(snmpd, daemon) >= {11, 14, 15, 16, 17, 18, 22}
        named = snmpd.ask("snmpbulkwalk", "ibwatchMIB", flags=[*V2C, *WITH_MIB]).stdout
        assert "Wrong Type" not in named and "INTEGER: master(3)" in named
    assert len(snmpd.walk(OIDS["ibwFabricPortPeerNode"])) == 64 * ports
    assert len(snmpd.walk(OIDS["ibwFabricNodeName"])) == 22


@pytest.mark.parametrize("flags, tables", [
    (["--collector.fabric", "--fabric.interval=1h", "--snmp.fabric-ports"],
     {26, 28, 30, 32, 33, 34, 35, 49}),
    ([], {25, 27, 31})], ids=["fabric", "host"])
def test_a_walk_of_the_phy_tables_equals_the_scrape(folder, started, snmpd, scene, flags, tables):
    daemon = started(Daemon(folder, f"--snmp.agentx={snmpd.agentx}", "--collector.phy", *flags,
                            *STILL, "--phy.interval=1h", "--no-collector.pma", env=scene.env(US)))
    wait_for_rounds(daemon)
    snmpd.wait_for_agent()
    assert {table for table in assert_walk_equals_scrape(snmpd, daemon) if table > 24} == tables


def test_a_walk_of_the_partition_tables_equals_the_scrape(folder, snmpd, simulate, watch):
    (folder / "partitions").write_text("Default=0x7fff, ipoib, mtu=5 : ALL=full ;")
    fabric = simulate(sm=False)
    fabric.start_sm("node002", "-P", folder / "partitions")
    daemon = watch(fabric, f"--snmp.agentx={snmpd.agentx}", "--snmp.fabric-ports", *STILL,
                   "--fabric.interval=1h", "--no-collector.pma", "--collector.partitions")
    daemon.scrape_until(lambda metrics: metrics.get(
        "ibwatch_collector_runs_total", collector="partitions"), "the first round")
    snmpd.wait_for_agent()
    assert assert_walk_equals_scrape(snmpd, daemon) >= {41, 42, 43, 44, 45}


def test_the_mib_is_clean_and_its_oids_only_grow():
    def smi(program, *flags):
        done = run(tool(program), "-c", "/dev/null", *flags, MIB, env={"SMIPATH": f"{TOOLS}/mibs"})
        assert done.stderr == ""
        return done.stdout
    assert smi("smilint", "-l", "4", "-i", "namelength-32") == smi("smilint", "-l", "3") == ""
    syntaxes = dict(re.findall(r"^(\w+) OBJECT-TYPE\s+SYNTAX (\w+)", MIB.read_text(), re.M))
    now = [f"{oid.removeprefix(ROOT_OID)} {name} {syntaxes.get(name, kind)}" for name, kind, oid in
           re.findall(r"(\w+) +(column|scalar|notification) +(\S+)",
                      smi("smidump", "-l", "3", "-f", "identifiers"))]
    published = re.findall(r"^\..*", (MIB.parent / "published.txt").read_text(), re.M)
    assert not set(published) - set(now), "what is published must stay as it is"
    assert not set(now) - set(published), "add these to published.txt"


def test_a_clear_moves_the_discontinuity_time(snmpd, connect, sample):
    daemon = connect(sample)
    counters = sample.sysfs / "class/infiniband/mlx5_0/ports/1/counters"
    stamps = []
    for count in 7, 0, 5, 1:
        before = int(snmpd.get("1.3.6.1.2.1.1.3"))
        write(counters, {"symbol_error": count})
        daemon.scrape()
        stamps.append(int(snmpd.get("ibwPortDiscontinuityTime", MLX5_0)))
        wait_until(lambda: int(snmpd.get("1.3.6.1.2.1.1.3")) > max(before, stamps[-1]) + 2, "ticks")
    assert 0 == stamps[0] < stamps[1] == stamps[2] < stamps[3]
    assert snmpd.get("ibwPortDiscontinuityTime", text_index("mlx5_1") + ".1") == "0"


def test_a_clear_in_the_fabric_does_so_too(snmpd, fabric, watch):
    fabric.console('PerformanceSet "leaf02"[7] PortCounters.SymbolErrorCounter=5')
    watcher = watch(fabric, f"--snmp.agentx={snmpd.agentx}", "--snmp.fabric-ports")
    fabric.run(US, "perfquery", "-R", lid_of(watcher.view(), "leaf02", 7), 7)
    column = OIDS["ibwFabricPortDiscontinuityTime"]
    assert wait_until(lambda: [oid for oid, ticks in snmpd.walk(column).items() if ticks != "0"],
                      "a stamp") == [f"{column}.{INDEXES['8 octets'](fabric.guid('leaf02'))}.7"]


def test_the_draft_s_table_has_snmpd_s_ifindex(folder, started, serve, host):
    """The made-up IPoIB interface takes the place of this machine's loopback."""
    snmpd = started(Snmpd(folder, modules=",ifTable,ifXTable,interface"))
    adapter, roce = host.add_adapter("mlx5_0"), host.add_adapter("mlx5_1", link_layer="Ethernet")
    host.add_netdev("ens3", roce)
    index = int(Path("/sys/class/net/lo/ifindex").read_text())
    write(host.add_ipoib("lo", adapter), {"ifindex": index, "iflink": index})
    columns = {2: "symbol_error", 3: "link_error_recovery", 4: "link_downed",
               7: "port_rcv_remote_physical_errors", 8: "port_rcv_constraint_errors",
               13: "local_link_integrity_errors", 14: "excessive_buffer_overrun_errors",
               15: "VL15_dropped"}
    write(adapter.port() / "counters", {file: 2 ** 32 + column for column, file in columns.items()})
    serve(host, f"--snmp.agentx={snmpd.agentx}").scrape()
    snmpd.wait_for_agent()
    assert snmpd.get("1.3.6.1.2.1.31.1.1.1.1", snmpd.get("ibwPortIfIndex", MLX5_0)) == "lo"
    assert wait_until(lambda: re.findall(r".* = Counter32.*", snmpd.ask(
        "snmpwalk", "1.3.6.1.3.117").stdout), "the second tree") == [
        f".1.3.6.1.3.117.2.1.1.1.{column}.{index} = Counter32: {column}" for column in columns]


def test_snmp_follows_the_host_without_any_scrape(snmpd, serve, sample):
    serve(sample, f"--snmp.agentx={snmpd.agentx}", "--host.interval=100ms",
          "--snmp.root-oid=.1.3.6.1.4.1.99")
    write(sample.sysfs / "class/infiniband/mlx5_0/ports/1", DOWN)
    state = OIDS["ibwPortState"].replace(ROOT_OID, "1.3.6.1.4.1.99")
    wait_until(lambda: snmpd.walk(state, version=["-v2c", "-cWRITER"]).get(f"{state}.{MLX5_0}")
               == "1", "the port to be down")


def test_it_starts_before_snmpd_and_survives_its_restart(folder, started, serve, sample):
    daemon = serve(sample, f"--snmp.agentx={folder}/agentx")
    daemon.wait_for_log("no AgentX master")
    for _ in range(2):
        with Snmpd(folder) as snmpd:
            snmpd.wait_for_agent()
        assert daemon.scrape().get("infiniband_devices") == 3
    assert daemon.log.count("no AgentX master") == 1


def test_a_frozen_snmpd_does_not_hold_up_the_exit(snmpd, connect, sample):
    daemon = connect(sample)
    snmpd.process.send_signal(signal.SIGSTOP)
    assert daemon.scrape().get("infiniband_devices") == 3
    assert daemon.stop() == 0


def test_a_second_agent_at_the_same_root_is_told_so(connect, sample):
    connect(sample)
    connect(sample).wait_for_log("another AgentX subagent already serves")


def test_a_socket_that_keeps_us_out_is_named(folder, started, snmpd, sample):
    snmpd.agentx.chmod(0)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    started(Process(folder, *unprivileged, PROGRAM, *host_flags(sample), "--web.listen-address=",
                    f"--snmp.agentx={snmpd.agentx}")).wait_for_log("see agentXPerms")


@pytest.mark.release_only
def test_snmp_exporter_with_the_shipped_module(folder, started, snmpd, fabric, watch):
    fabric.console('PerformanceSet "leaf02"[7] PortCounters.SymbolErrorCounter=5',
                   'PerformanceSet "node001"[1] PortCounters.PortRcvErrors=9')
    watch(fabric, f"--snmp.agentx={snmpd.agentx}", "--snmp.fabric-ports").scrape()
    snmpd.wait_for_agent()
    module = shutil.copy(ROOT / "snmp/templates/snmp_exporter.yml", folder)
    with open(module, "a") as file:
        file.write("  auth: {community: readers}\n")
    exporter = started(Process(folder, tool("prometheus-snmp-exporter"), f"--config.file={module}",
                               "--web.listen-address=127.0.0.1:0"))
    address = exporter.wait_for_log(r'msg="Listening on" address=(\S+)')
    with DIRECT.open(f"http://{address}/snmp?module=ibwatch&target={snmpd.address}") as response:
        metrics = Metrics(re.sub(r"(?m)^# TYPE.*\n", "", response.read().decode()))
    assert metrics.get("ibwPortReceiveErrors", device="ibsim0", port=1) == 9
    assert metrics.get("ibwFabricPortSymbolErrors", node="leaf02", port=7,
                       guid="0x" + fabric.guid("leaf02")[2:].upper()) == 5
    assert metrics.get("ibwSubnetLinksUp") == 32 and metrics.get("ibwHostDevices") == 1
