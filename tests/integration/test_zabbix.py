"""The Zabbix template, against what a real snmpd serves."""

import json
import re
import uuid

import pytest
import yaml

from fabric_view import US
from phy_view import FAST, until
from rig import ROOT, Daemon, run, tool, wait_until
from sample_phy_parts import optical
from snmp import MIB, OIDS, ROOT_OID, Snmpd

TEXT = (ROOT / "snmp/templates/zabbix.yaml").read_text()
(TEMPLATE,) = yaml.safe_load(TEXT)["zabbix_export"]["templates"]
RULES = {rule["name"]: rule for rule in TEMPLATE["discovery_rules"]}
OF_A_HOST = {"Bonds", "Temperatures"}  # the simulator has neither
OF_OWN_CABLES = {"Modules", "Bit errors"}
OFTEN_MISSING = {"{#CABLE}", "{#CAUSE}", "{#JOBS}"}


def macros_of(rule):
    fields = re.split(", ?", re.fullmatch(r"discovery\[(.*)\]", rule["snmp_oid"])[1])
    return dict(zip(fields[::2], fields[1::2]))


def discover(rule, walk):
    """The macros of each row, as Zabbix finds them."""
    rows = {}
    for macro, column in macros_of(rule).items():
        for oid, value in walk.items():
            if oid.startswith(column + "."):
                index = oid.removeprefix(column + ".")
                rows.setdefault(index, {"{#SNMPINDEX}": index})[macro] = value
    return list(rows.values())


def expand(text, row):
    return re.sub(r"\{#\w+\}", lambda macro: row[macro[0]], text)


def preprocess(rule, row):
    """Node stands in for Zabbix's JavaScript."""
    for step in rule["preprocessing"]:
        script = f"console.log((function (value) {{ {step['parameters'][0]} }})(process.argv[1]))"
        (row,) = json.loads(run(tool("node"), "-e", script, json.dumps([row])).stdout)
    return row


def description_of(row):
    (item,) = RULES["Alerts"]["item_prototypes"]
    return expand(item["trigger_prototypes"][0]["description"], preprocess(RULES["Alerts"], row))


def assert_served(walk, rule_names):
    for item in TEMPLATE["items"]:
        assert item["type"] == "SNMP_TRAP" or item["snmp_oid"] in walk, item["name"]
    for name in rule_names:
        rows = discover(RULES[name], walk)
        wanted = macros_of(RULES[name]).keys() - OFTEN_MISSING
        assert rows and all(row.keys() > wanted for row in rows), name
        for item in RULES[name]["item_prototypes"]:
            assert any(expand(item["snmp_oid"], row) in walk for row in rows), item["name"]
            assert len({expand(item["key"], row) for row in rows}) == len(rows), item["key"]


@pytest.fixture
def snmpd(folder, started):
    return started(Snmpd(folder))


def test_a_host_serves_the_template_s_oids(snmpd, serve, sample):
    serve(sample, f"--snmp.agentx={snmpd.agentx}").scrape()
    snmpd.wait_for_agent()
    assert_served(snmpd.walk(ROOT_OID), OF_A_HOST | {"Host ports"})


def test_a_host_that_reads_its_cable_serves_those_oids(folder, started, snmpd, equip):
    fabric = equip()
    fabric.hardware.write(*fabric.hardware.replace_cable(US, 1, optical("MT0000FT00901")))
    daemon = started(Daemon(folder, *FAST, f"--snmp.agentx={snmpd.agentx}", env=fabric.env(US)))
    snmpd.wait_for_agent()
    wait_until(lambda: snmpd.walk(OIDS["ibwPhyFecWorstBin"]) and daemon.scrape(), "two readings")
    assert_served(snmpd.walk(ROOT_OID), OF_OWN_CABLES)


def test_a_fabric_serves_the_rest_and_names_a_pulled_cable(snmpd, equip, watch, slurmrestd):
    fabric = equip()
    slurmrestd.run(4711, "node[002-003]", user="physics", name="train")
    watcher = watch(fabric, *FAST, f"--snmp.agentx={snmpd.agentx}", "--snmp.fabric-ports",
                    "--alerts.hold=0s", "--alerts.disable=NoStandbySM,IPoIBGroupMismatch",
                    "--collector.routes", "--routes.interval=100ms", "--collector.partitions",
                    *slurmrestd.flags)
    snmpd.wait_for_agent()
    until(watcher, lambda view: view.find("infiniband_fabric_port_module_info", node="leaf02"))
    serial = fabric.hardware.port("leaf02", 1).module.serial
    fabric.console('Unlink "leaf02"[1]')

    def settled():
        names = snmpd.walk(OIDS["ibwAlertName"])
        return list(names.values()) == ["InfiniBandLinkDown"] and snmpd.walk(OIDS["ibwAlertJobs"])
    wait_until(settled, "the alert")
    watcher.scrape_until(lambda metrics: metrics.find("infiniband_fabric_unreachable_pairs") and
                         metrics.find("infiniband_fabric_pkeys_info"), "routes and P_Keys")
    walk = snmpd.walk(ROOT_OID)
    assert_served(walk, RULES.keys() - OF_A_HOST - OF_OWN_CABLES)

    (alert,) = watcher.alerts()
    (row,) = discover(RULES["Alerts"], walk)
    (item,) = RULES["Alerts"]["item_prototypes"]
    (trigger,) = item["trigger_prototypes"]
    assert row["{#SEVERITY}"] == alert["labels"]["severity"]
    assert expand(trigger["name"], row) == alert["annotations"]["summary"]
    assert walk[expand(item["snmp_oid"], row)] == alert["annotations"]["summary"]
    assert description_of(row).endswith(
        f"\nCable: MCP1650-H002E26, serial {serial}, 2 m\nJobs: 4711 (physics, train)")
    # Slurm has 16 hosts, and this fabric has 4.
    assert [snmpd.get(name) for name in ("ibwJobsRunning", "ibwJobsUnmatchedHosts")] == ["1", "12"]


def test_a_problem_names_only_the_notes_that_its_alert_has():
    assert description_of({"{#ADVICE}": "Look."}) == "Look."
    assert description_of({"{#ADVICE}": "Look.", "{#CAUSE}": "Heat."}) == "Look.\nCause: Heat."


def test_the_name_of_a_job_is_no_macro():
    row = {"{#ADVICE}": "Look.", "{#JOBS}": "7 (ana, {$SNMP_COMMUNITY}), 8 (ana, {HOST.IP})"}
    assert description_of(row) == "Look.\nJobs: 7 (ana, ($SNMP_COMMUNITY)), 8 (ana, (HOST.IP))"


def test_the_name_of_a_node_is_no_macro():
    names = [preprocess(rule, {"{#NODE}": "{$SNMP_COMMUNITY}"})["{#NODE}"]
             for rule in RULES.values() if "{#NODE}" in macros_of(rule)]
    assert set(names) == {"($SNMP_COMMUNITY)"}


def test_counters_and_nothing_else_become_rates():
    counters = {OIDS[name] for name in
                re.findall(r"(\w+) OBJECT-TYPE\s+SYNTAX Counter64", MIB.read_text())}
    for rule in RULES.values():
        for item in rule["item_prototypes"]:
            steps = [step["type"] for step in item["preprocessing"]]
            column = item["snmp_oid"].removesuffix(".{#SNMPINDEX}")
            assert ("CHANGE_PER_SECOND" in steps) == (column in counters), item["name"]


def test_the_trap_item_takes_just_the_mib_s_notifications():
    (key,) = (item["key"] for item in TEMPLATE["items"] if item["type"] == "SNMP_TRAP")
    pattern = re.fullmatch(r'snmptrap\["(.*)"\]', key)[1]
    published = re.findall(r"^(\.\S+) \w+ (\w+)", (MIB.parent / "published.txt").read_text(), re.M)
    taken = [oid for oid, _ in published if re.search(pattern, ROOT_OID + oid)]
    assert taken and taken == [oid for oid, kind in published if kind == "notification"]


def test_the_documented_sed_moves_every_oid():
    moved = TEXT.replace("8072.9999.9999.4391", "32473.1")
    assert not re.search(r"\b(8072|9999|4391)\b", moved)


def test_uuids_are_unique_and_of_version_4():
    uuids = re.findall(r"uuid: (\S+)", TEXT)
    assert uuids and len(set(uuids)) == len(uuids)
    assert all(uuid.UUID(text).version == 4 and uuid.UUID(text).hex == text for text in uuids)
