"""Debian's Prometheus and snmpd, private to one test."""

import json
import re
import urllib.parse
import urllib.request

from rig import PATIENCE, Process, run, tool, wait_until

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Prometheus(Process):
    def __init__(self, folder, target, interval="1s", **job):
        config = folder / "prometheus.yml"
        config.write_text(json.dumps({
            "global": {"scrape_interval": interval},
            "scrape_configs": [{"job_name": "ibwatch", "static_configs": [{"targets": [target]}],
                                **job}],
        }))
        super().__init__(folder, tool("prometheus"), f"--config.file={config}",
                         f"--storage.tsdb.path={folder}/tsdb", "--web.listen-address=127.0.0.1:0")
        self.address = self.wait_for_log(r'msg="Listening on" address=(\S+)')
        self.wait_for_log("ready to receive web requests")

    def query(self, expression):
        """A list of (labels, value)."""
        url = f"http://{self.address}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        with DIRECT.open(url, timeout=PATIENCE) as response:
            results = json.load(response)["data"]["result"]
        return [(result["metric"], float(result["value"][1])) for result in results]

    def wait_for(self, expression, patience=PATIENCE):
        return wait_until(lambda: self.query(expression), expression, patience)


class Snmpd(Process):
    """The master agent, on unix sockets only."""

    def __init__(self, folder):
        self.agentx = folder / "agentx"
        self.address = f"unix:{folder}/snmp"
        config = folder / "snmpd.conf"
        config.write_text(f"""
            master agentx
            agentXSocket {self.agentx}
            com2secunix anyone default public
            group all v2c anyone
            view everything included .1
            access all "" any noauth exact everything everything none
        """)
        super().__init__(folder, tool("snmpd"), "-f", "-Le", "-C", "-c", config, "-I",
                         "agentx,vacm_conf,system_mib", self.address,
                         env={"SNMP_PERSISTENT_DIR": str(folder / "snmpd-state")})
        self.wait_for_log("NET-SNMP version")

    def ask(self, program, *arguments, check=True):
        return run(tool(program), "-v2c", "-cpublic", "-On", "-t10", self.address, *arguments,
                   check=check)

    def walk(self, oid, program="snmpwalk"):
        """The value of each OID, as (type, text)."""
        lines = re.findall(r'^\.(\S+) = (\w+): "?(.*?)"?$', self.ask(program, oid).stdout, re.M)
        return {name: (kind, text) for name, kind, text in lines}
