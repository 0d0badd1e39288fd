"""Debian's snmpd with the shipped fragment, snmptrapd, and the tools that ask them."""

import getpass
import grp
import os
import random
import re

from rig import ROOT, TOOLS, Process, run, tool, wait_until

ROOT_OID = "1.3.6.1.4.1.8072.9999.9999.4391"
MIB = ROOT / "snmp/mibs/IBWATCH-MIB.txt"
WITH_MIB = ["-M", f"{TOOLS}/mibs:{MIB.parent}", "-m", "IBWATCH-MIB"]
V2C = ["-v2c", "-c", "readers"]
V3 = "-v3 -u ibwatch -l authPriv -a SHA-256 -A AUTH-PASSPHRASE -x AES -X PRIV-PASSPHRASE".split()
OIDS = {name: ROOT_OID + oid
        for oid, name in re.findall(r"^\| `(\S+)` \| `(\w+)`", (ROOT / "docs/oids.md").read_text(),
                                    re.M)}


def own_address():
    """UDP cannot tell a free port afterwards, so each test takes one of loopback's addresses."""
    return "127." + ".".join(str(random.SystemRandom().randrange(1, 255)) for _ in range(3))


def text_index(text):
    return ".".join(map(str, [len(text), *text.encode()]))


class Snmpd(Process):
    """With `sink`, it sends both a v2c trap and a v3 inform for each notification."""

    def __init__(self, folder, sink=None, modules=""):
        self.agentx = folder / "agentx"
        self.address = f"{own_address()}:16161"
        text = re.sub(r"^#(\w)", r"\1", (ROOT / "snmp/templates/snmpd.conf").read_text(), 0, re.M)
        text = text.replace("/var/agentx/master", str(self.agentx)).replace(
            "root ibwatch", f"{getpass.getuser()} {grp.getgrgid(os.getgid()).gr_name}")
        if sink:
            text = text.replace("MANAGER:162", sink.address)
        else:
            text = re.sub(r"^trap.*", "", text, 0, re.M)
        config = folder / "snmpd.conf"
        config.write_text(text.replace("MANAGER", "127.0.0.0/8").replace("COMMUNITY", "readers") +
                          "rwcommunity WRITER 127.0.0.0/8\ndontLogTCPWrappersConnects yes\n")
        super().__init__(folder, tool("snmpd"), "-f", "-Le", "-C", "-c", config, "-I",
                         "agentx,vacm_conf,system_mib,usmConf" + modules, f"udp:{self.address}",
                         env={"SNMP_PERSISTENT_DIR": str(folder / "snmpd-state")})
        self.wait_for_log("NET-SNMP version")

    def ask(self, program, *arguments, flags=(*V2C, "-On", "-Ot"), check=True):
        return run(tool(program), *flags, "-t10", self.address, *arguments, check=check)

    def walk(self, *oids, program="snmpbulkwalk", version=V2C):
        """The value of each OID, as text."""
        output = self.ask(program, *oids, flags=[*version, "-On", "-Oq", "-Ot"]).stdout
        return {oid: re.sub(r"\\(.)", r"\1", value.strip('"'))
                for oid, value in re.findall(r"^\.(\S+) (?!No (?:more|Such))(.*)$", output, re.M)}

    def get(self, name, index=0):
        oid = f"{OIDS.get(name, name)}.{index}"
        return self.walk(oid, program="snmpget").get(oid)

    def wait_for_agent(self):
        wait_until(lambda: self.get("ibwAgentVersion"), "the subagent")


class Snmptrapd(Process):
    def __init__(self, folder):
        self.address = f"{own_address()}:16162"
        config = folder / "snmptrapd.conf"
        config.write_text("createUser ibwatch SHA-256 AUTH-PASSPHRASE AES PRIV-PASSPHRASE\n"
                          "authUser log ibwatch priv\nauthCommunity log readers\n")
        super().__init__(folder, tool("snmptrapd"), "-f", "-Le", "-C", "-c", config, "-X", "-n",
                         *WITH_MIB, "-OQsb", "-F", "%P\t%v\n", f"udp:{self.address}",
                         env={"SNMP_PERSISTENT_DIR": str(folder / "snmptrapd-state")})
        self.wait_for_log("NET-SNMP version")

    def heard(self, kind="TRAP2, SNMP v2c"):
        """Each of ibwatch's notifications: its name, its objects, and their index."""
        found = []
        for line in re.findall(f"^{kind}.*= ibwAlert.*(?=\n)", self.log, re.M):
            _, _, (_, name), *objects = (field.partition(" = ")[::2] for field in line.split("\t"))
            found.append({"": name, "index": objects[0][0].partition(".")[2],
                          **{oid.partition(".")[0]: value for oid, value in objects}})
        return found

    def wait_for(self, count, **options):
        wait_until(lambda: len(self.heard(**options)) >= count, f"{count} notifications")
        return self.heard(**options)
