"""Asks the program for its public names.

A name is a pair of an owner and a member, such as ("metric infiniband_port_state", "device").
The owner's own name has the member "".
"""

import json
import re
from collections import defaultdict

import yaml

from fabric_view import US
from rig import PROGRAM, ROOT, run, wait_until

HEADER = """\
# The public names of ibwatch, as KIND NAME: MEMBER... None may go, as users depend on them.
# tests/golden/update adds new ones. The OIDs are in snmp/mibs/published.txt.
"""


def named(owner, members=()):
    return {(owner, member) for member in ("", *members)}


def parse_names(text):
    lines = [line.partition(": ") for line in text.splitlines() if line and line[0] != "#"]
    return {name for owner, _, members in lines for name in named(owner, members.split())}


def format_names(names):
    members = defaultdict(list)
    for owner, member in sorted(names):
        members[owner] += [member] if member else []
    return "".join(f"{owner}: {' '.join(words)}\n" if words else f"{owner}\n"
                   for owner, words in members.items())


def choices(placeholder):
    return placeholder.split("|") if re.fullmatch(r"[a-z]+(\|[a-z]+)+", placeholder) else []


def commands():
    usage, rest = run(PROGRAM, "--help").stdout.split("\nCommands:\n")
    names = {(f"flag {flag}", "") for flag in re.findall(r" (--[a-z]+)", usage)}
    for command, synopsis in re.findall(r"^  ([a-z-]+)(.*(?:\n    \[.*)*)", rest.split("\n\n")[0],
                                        re.M):
        names |= named(f"command {command}")
        for flag, placeholder in re.findall(r"\[(--[a-z-]+) ?(.*?)\]", synopsis):
            names |= named(f"flag {command} {flag}", choices(placeholder))
    return names


def settings():
    names = set()
    for negation, setting, placeholder in re.findall(r"^  --(\[no-\])?([a-z0-9.-]+)=?(\S*)",
                                                     run(PROGRAM, "--help").stdout, re.M):
        names |= named(f"setting {setting}", [
            f"--{setting}", *([f"--no-{setting}"] if negation else []), *choices(placeholder),
            *variable_of(setting)])
    return names


def variable_of(setting):
    """As a list, which is empty unless the program shows that it has read the variable."""
    variable = "IBWATCH_" + re.sub(r"[.-]", "_", setting).upper()
    # No setting takes a value this long, and the refusal starts with where it came from.
    done = run(PROGRAM, "config", env={variable: "x" * 10_000}, check=False)
    return [variable] if f"{variable}: " in done.stderr else []


def metrics(folder):
    """From the program's tables, as no one scrape has every series."""
    for name in "docs", "deploy", "alerts/prometheus", "snmp/mibs", "snmp/templates":
        (folder / name).mkdir(parents=True)
    run(PROGRAM.with_name("ibwatch-reference"), folder)
    names = set()
    for section in (folder / "docs/metrics.md").read_text().split("\n## "):
        keys = "".join(re.findall(r"^Labels: .*", section, re.M))
        for metric, kind, meaning in re.findall(r"^\| `(\w+)` \| (\w+) \| (.*)", section, re.M):
            labels = re.findall(r"`(\w+)`", keys + meaning.partition(" Adds ")[2])
            names |= named(f"metric {metric} ({kind})", labels)
    return names


def recorded_metrics():
    """Those that are meant for users. Those named ibwatch:* only serve other rules."""
    files = "recording.yml", "node_exporter.yml", "infiniband_exporter.yml"
    return {(f"recorded {metric}", "") for name in files
            for metric in re.findall(r"record: (?!ibwatch:)(\S+)",
                                     (ROOT / "alerts/prometheus" / name).read_text())}


def alert_names(labels):
    return named(f"alert {labels['alertname']} ({labels['scope']})",
                 [*labels.keys() - {"alertname"},
                  *([f"reason={labels['reason']}"] if "reason" in labels else [])])


def alerts(fired):
    """The rule file shows only fixed labels, so the rest come from alerts that have fired."""
    ruled = [{"alertname": rule["alert"], **rule["labels"]}
             for group in yaml.safe_load(run(PROGRAM, "rules").stdout)["groups"]
             for rule in group["rules"] if "alert" in rule]
    return {name for labels in ruled + fired for name in alert_names(labels)}


def fields(owner, value, path=""):
    if isinstance(value, list):
        return {name for item in value for name in fields(owner, item, path + "[]")}
    if not isinstance(value, dict):
        return set()
    # An alert's labels are listed with that alert.
    inner = [fields(owner, item, f"{path}.{key}") for key, item in value.items() if key != "labels"]
    return named(f"{owner} {path or '.'}", value).union(*inner)


def json_fields(source, value):
    return fields(f"json {source}", value)


NEEDED = {"/api/v1/trace": "?from=node003&to=node007",
          "/api/v1/explain": "?target=node[003-007]"}


def routes(daemon):
    """The program has no list of its routes, so each one in the manual is tried."""
    manual = (ROOT / "docs/http.md").read_text()
    return {(f"route {path}", "") for path in re.findall(r"^\| `(/[^`?]*)", manual, re.M)
            if daemon.request(path + NEEDED.get(path, "")).status == 200}


def parameters(daemon):
    """A parameter exists if a right value is taken and a wrong one is refused."""
    tried = {"/metrics": {"collect[]": "ports", "exclude[]": "ports"},
             "/api/v1/events": {"since": "1h", "until": "1h", "kind": "errors", "after": "1",
                                "limit": "1", "order": "newest"},
             "/api/v1/jobs": {"search": "a", "id": "1", "since": "1h", "until": "1h", "limit": "1"},
             "/api/v1/inventory": {"readings": "false"},
             "/api/v1/links": {"scope": "host", "sort": "errors", "filter": "leaf",
                               "errors-only": "true", "limit": "1"}}
    return {(f"route {path}", name) for path, values in tried.items()
            for name, right in values.items()
            if [daemon.request(f"{path}?{name}={value}").status
                for value in (right, "x" * 500)] == [200, 400]}


def fields_of_routes(daemon):
    def get(path):
        return wait_until(lambda: (reply := daemon.request(path)).status == 200 and reply, path)
    paths = ["/api/v1/alerts", "/api/v1/status", "/api/v1/topology", "/api/v1/links?scope=host",
             "/api/v1/links?scope=fabric", "/api/v1/trace", "/api/v1/explain", "/api/v1/jobs"]
    names = {name for path in paths for name in json_fields(path, json.loads(
        get(path + NEEDED.get(path, "")).body))}
    # Whether an explanation has these depends on the moment.
    return {(owner, member) for owner, member in names if "/explain" not in owner or not (
        "spans" in owner or member in ("end", "earlier", "ongoing", "alert") or
        "places" in owner and member == "peer_port")}


def fields_of_commands(fabric, *flags):
    def output(*arguments):
        return json.loads(fabric.run(US, PROGRAM, *arguments, check=False).stdout)
    return (json_fields("check", output("check", "--json", "--collector.fabric", *flags)) |
            json_fields("topology", output("topology", "--format", "json")))
