"""The subagent behind a real snmpd."""

import re
import signal

from rig import ROOT, wait_until
from sample_host import write
from servers import Snmpd

ROOT_OID = "1.3.6.1.4.1.8072.9999.9999.4391"
STATE_OF_MLX5_0 = f"{ROOT_OID}.1.4.1.5.6.109.108.120.53.95.48.1"


def index_of(labels):
    return ".".join(map(str, [len(labels["device"]), *labels["device"].encode(), labels["port"]]))


def expected_walk(metrics):
    """What docs/oids.md promises for this scrape."""
    expected = {}
    rows = re.findall(r"^\| `(\S+)` \| (.+?) \| (label )?`(\w+)`(.*) \|$",
                      (ROOT / "docs/oids.md").read_text(), re.M)
    for oid, kind, is_label, name, unit in rows:
        for sample in metrics.find("infiniband_port_info" if is_label else name):
            value = sample.labels.get(name) if is_label else int(sample.value)
            if value is not None:
                expected[f"{ROOT_OID}{oid}.{index_of(sample.labels)}"] = (
                    kind.replace("OCTET ", ""), str(value // 125000 if unit else value))
    return expected


def connect(folder, started, serve, host, *flags):
    snmpd = started(Snmpd(folder))
    daemon = serve(host, f"--snmp.agentx={snmpd.agentx}", *flags)
    daemon.scrape()
    return snmpd, daemon


def wait_for_state(snmpd, state, oid=STATE_OF_MLX5_0):
    wait_until(lambda: f"Gauge32: {state}" in snmpd.ask("snmpget", oid, check=False).stdout,
               f"state {state} by SNMP")


def test_a_walk_equals_the_scrape(folder, started, serve, sample):
    write(sample.add_adapter("mlx5_10", "800 Gb/sec (4X XDR)").port(),
          {"counters/port_rcv_data": 2 ** 50})
    write(sample.add_adapter("idle").port(), {"state": "1: DOWN"})
    snmpd, daemon = connect(folder, started, serve, sample)
    wait_for_state(snmpd, 4)
    walk = snmpd.walk(ROOT_OID)
    assert walk == expected_walk(daemon.scrape()) == snmpd.walk(ROOT_OID, "snmpbulkwalk")
    assert ("Counter64", str(2 ** 52)) in walk.values()
    assert ("Gauge32", "800000") in walk.values()

    assert "No Such Instance" in snmpd.ask("snmpget", STATE_OF_MLX5_0 + ".1").stdout
    assert "No Such Object" in snmpd.ask("snmpget", ROOT_OID + ".9.9").stdout
    assert "notWritable" in snmpd.ask("snmpset", STATE_OF_MLX5_0, "u", "1", check=False).stderr


def test_snmp_follows_the_host_without_any_scrape(folder, started, serve, sample):
    snmpd, _ = connect(folder, started, serve, sample, "--host.interval=100ms",
                       "--snmp.root-oid=.1.3.6.1.4.1.99")
    write(sample.sysfs, {"class/infiniband/mlx5_0/ports/1/state": "1: DOWN"})
    wait_for_state(snmpd, 1, STATE_OF_MLX5_0.replace(ROOT_OID, "1.3.6.1.4.1.99"))


def test_it_starts_before_snmpd_and_survives_its_restart(folder, started, serve, sample):
    daemon = serve(sample, f"--snmp.agentx={folder}/agentx")
    daemon.wait_for_log("no AgentX master")
    for _ in range(2):
        snmpd = started(Snmpd(folder))
        wait_for_state(snmpd, 4)
        snmpd.stop()
        assert daemon.scrape().get("infiniband_devices") == 3
    assert daemon.log.count("no AgentX master") == 1


def test_a_frozen_snmpd_holds_up_neither_scrapes_nor_the_exit(folder, started, serve, sample):
    snmpd, daemon = connect(folder, started, serve, sample)
    wait_for_state(snmpd, 4)
    snmpd.process.send_signal(signal.SIGSTOP)
    assert daemon.scrape().get("infiniband_devices") == 3
    assert daemon.stop() == 0


def test_a_second_agent_at_the_same_root_is_told_so(folder, started, serve, sample):
    snmpd, _ = connect(folder, started, serve, sample)
    wait_for_state(snmpd, 4)
    serve(sample, f"--snmp.agentx={snmpd.agentx}").wait_for_log("another agent already serves")
