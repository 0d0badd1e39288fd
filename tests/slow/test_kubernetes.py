"""The chart and the examples: what a real API server says, and their commands outside a pod."""

import json
import re
import tempfile
from pathlib import Path

import pytest
import yaml

from fabric_view import US, View
from kubernetes import (CHART, EXAMPLES, NODE, PROGRAMS, Cluster, Container, helm, objects_in,
                        of_kind, render)
from rig import PROGRAM, ROOT, Daemon, Process, run, tool, wait_until
from sample_host import DOWN, write
from sample_slurm import make_token
from servers import Prometheus, certificate
from snmp import OIDS, V3, own_address

pytestmark = pytest.mark.skipif(
    not PROGRAMS.exists(), reason="no build/tools/kubernetes: tests/run makes it with micromamba")

PLUGIN = {"access": "resource", "resource": "rdma/hca_shared", "group": 2000000}
FABRIC = {"enabled": True, "umad": PLUGIN}
PLACEMENT = {"nodeSelector": {"rdma": "true"}, "tolerations": [{"operator": "Exists"}],
             "priorityClassName": "system-node-critical"}
EVERYTHING = {
    "image": {"repository": "registry.example/ibwatch", "tag": "1", "pullSecrets": ["registry"]},
    "settings": {
        "alerts": {"labels": ["cluster=alpha"], "discards": 10000000,
                   "symbol-warning-ratio": 1e-13},
        "web": {"tls-cert-file": "/etc/ibwatch-secret/pod.pem",
                "tls-key-file": "/etc/ibwatch-secret/pod.key"}},
    "files": {"names": '0x0002c903007b78b0 "leaf01"\n'},
    "secretName": "keys",
    "hosts": {"hostNetwork": True, "umad": {"access": "privileged", "root": True}, **PLACEMENT,
              "statePath": "/var/lib/ibwatch",
              "settings": {"collector": {"hwmon": False}, "alerts": {"discards": 5}}},
    "fabric": {**FABRIC, **PLACEMENT, "shards": 3, "hostNetwork": True, "port": 10400,
               "persistence": {"storageClassName": "fast"},
               "settings": {"collector": {"phy": True},
                            "fabric": {"node-name-map": "/etc/ibwatch/names",
                                       "counters": ["*_bytes", "symbol_errors"]}}},
    "podMonitor": {"enabled": True, "labels": {"release": "prometheus"}, "endpoint": {
        "tlsConfig": {"serverName": "ibwatch"},
        "relabelings": [{"targetLabel": "cluster", "replacement": "alpha"}]}},
    "prometheusRule": {"enabled": True,
                       "files": ["alerts", "recording", "node_exporter", "infiniband_exporter"]},
    "dashboards": {"enabled": True},
}
CHOICES = {
    "defaults": ({}, "DaemonSet"),
    "everything": (EVERYTHING, "ConfigMap DaemonSet PodMonitor PrometheusRule Service StatefulSet"),
    "fabric alone": ({"hosts": {"enabled": False}, "podMonitor": {"enabled": True}, "fabric": {
        "enabled": True, "umad": {"access": "privileged", "group": 990},
        "persistence": {"enabled": False}}}, "PodMonitor Service StatefulSet"),
    "device plugin": ({"hosts": {"umad": {**PLUGIN, "group": 0, "root": True}, "resources": None},
                       "fabric": FABRIC}, "DaemonSet Service StatefulSet"),
}


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory(prefix="ibwatch-") as path, Cluster(Path(path)) as running:
        yield running


def pod_of(objects, kind):
    (workload,) = of_kind(objects, kind)
    pod = workload["spec"]["template"]
    pod.setdefault("metadata", {}).setdefault("labels", {})["apps.kubernetes.io/pod-index"] = "0"
    return pod


def each_group(rules):
    return [{"groups": [group]} for file in objects_in(rules) for group in file["groups"]]


def example(name):
    return objects_in((EXAMPLES / f"{name}.yaml").read_text())


def start(folder, container, **env):
    return Daemon(folder, *container.arguments, env={**container.env, **env})


@pytest.mark.parametrize("choice", CHOICES)
def test_the_api_server_accepts_the_chart(cluster, folder, choice):
    values, kinds = CHOICES[choice]
    helm(folder, "lint", CHART, values=values)
    objects = render(folder, values)
    assert {found["kind"] for found in objects} == set(kinds.split())
    cluster.validate(objects)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_the_api_server_accepts_the_example(cluster, path):
    objects = example(path.stem)
    cluster.validate(objects)
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    assert f"image: ibwatch:{version}\n" in path.read_text()
    assert version in run(PROGRAM, "--version").stdout.split()


@pytest.mark.parametrize("kind", ["DaemonSet", "PodMonitor"])
def test_the_api_server_would_notice_a_wrong_field(cluster, folder, kind):
    wrong = of_kind(render(folder, EVERYTHING), kind)[0]
    wrong["spec"]["selektor"] = {}
    assert 'unknown field "spec.selektor"' in cluster.validate([wrong], check=False).stderr


def test_by_default_the_hosts_sysfs_is_the_only_privilege(cluster, folder):
    namespace = cluster.namespace("strict", "restricted")
    objects = objects_in(helm(folder, "template", "site", CHART, namespace).stdout)
    complaint = cluster.validate(objects, check=False).stderr
    assert re.search(r'"restricted:latest": (.*)', complaint)[1] == (
        'restricted volume types (volume "sys" uses restricted volume type "hostPath")')


@pytest.mark.parametrize("values, complaint", [
    ({"fabric": {"enabled": True}}, "the fabric needs umad"),
    ({"fabric": {**FABRIC, "shards": 257}}, "shards"),
    ({"fabric": {**FABRIC, "hostNetwork": True}, "hosts": {"hostNetwork": True}}, "must differ"),
    ({"hosts": {"umad": {"access": "privileged"}}}, "either hosts.umad.group"),
    ({"hosts": {"umad": {**PLUGIN, "root": True}}}, "either hosts.umad.group"),
    ({"hosts": {"umad": {"access": "resource", "group": 990}}}, "set hosts.umad.resource"),
    ({"hosts": {"umad": {"group": 990}}}, "no effect"),
    ({"hosts": {"umad": {"access": "yes"}}}, "access"),
    ({"hosts": {"port": 99999}}, "port"),
    ({"podmonitor": {"enabled": True}}, "podmonitor"),
    ({"settings": {"host.interval": "30s"}}, "host.interval"),
    ({"settings": {"collector": {"fabric": True}}}, "use the value fabric.enabled"),
    ({"prometheusRule": {"files": ["alert"]}}, "files"),
    ({"prometheusRule": {"enabled": True, "alerts": "alerts.yml"}}, "output of `ibwatch rules`"),
])
def test_wrong_values_are_named(folder, values, complaint):
    done = helm(folder, "template", "site", CHART, values=values, check=False)
    assert done.returncode and complaint in done.stderr.split("Error:")[1]


def test_a_packaged_chart_has_the_rules_and_dashboards_unharmed(folder):
    helm(folder, "package", CHART)
    (package,) = folder.glob("*.tgz")
    objects = render(folder, {**EVERYTHING, "files": {}}, package)
    assert {name: text for found in of_kind(objects, "ConfigMap")
            for name, text in found["data"].items()} == {
        path.name: path.read_text() for path in (ROOT / "dashboards/json").iterdir()}

    rules = {found["metadata"]["name"]: found["spec"]
             for found in of_kind(objects, "PrometheusRule")}
    assert rules == {
        f"site-ibwatch-{path.stem}-{number}".replace("_", "-").removesuffix("-1"): spec
        for path in (ROOT / "alerts/prometheus").glob("*.yml")
        for number, spec in enumerate(each_group(path.read_text()), 1)}
    for name, groups in rules.items():
        (folder / name).write_text(yaml.dump(groups))
    run(tool("promtool"), "check", "rules", *rules, cwd=folder)


def test_each_object_fits_the_annotation_in_which_kubectl_apply_keeps_it(folder):
    """The YAML anchors of the alerts are written out there."""
    assert max(len(json.dumps(found)) for found in render(folder, EVERYTHING)) < 256 * 1024


def test_a_sites_own_alerts_replace_the_default_ones(folder):
    own = run(PROGRAM, "rules", "--alerts.discards=1234").stdout
    objects = render(folder, {"prometheusRule": {"enabled": True, "alerts": own}})
    assert [found["spec"] for found in of_kind(objects, "PrometheusRule")] == each_group(
        own + "---\n" + (ROOT / "alerts/prometheus/recording.yml").read_text())


def test_an_upgrade_rolls_the_pods_only_for_a_change(cluster):
    namespace = cluster.namespace("upgrades", "privileged")

    def generations(**changes):
        helm(cluster.folder, "upgrade", "--install", "site", CHART, namespace,
             values={**EVERYTHING, **changes})
        return [found["metadata"]["generation"] for found in cluster.get("ds,sts", namespace)]
    assert generations() == generations() == [1, 1]
    assert generations(files={"names": ""}) == [2, 2]
    assert generations(files={"names": ""}, settings={}) == [3, 3]
    helm(cluster.folder, "uninstall", "site", namespace)


@pytest.mark.parametrize("choice", CHOICES)
def test_ibwatch_takes_the_charts_settings_and_answers_its_probes(folder, fabric, sample, choice):
    values, kinds = CHOICES[choice]
    objects = render(folder, values)
    write(folder / "files", EVERYTHING["files"])
    certificate(folder, "pod")
    for kind in {"DaemonSet", "StatefulSet"} & set(kinds.split()):
        container = Container(folder, pod_of(objects, kind), volumes={
            "sys": sample.sysfs, "secret": folder, "state": folder / kind})
        with start(folder, container, **fabric.env(US)) as daemon:
            for probe in "livenessProbe", "readinessProbe":
                wait_until(lambda: container.probe(daemon, probe, folder / "pod.pem"), probe)
            wait_until(lambda: list((folder / kind).glob("*.json")), "the baseline")


def test_a_workloads_own_settings_win(folder):
    objects = render(folder, EVERYTHING)
    hosts, fabric = (Container(folder, pod_of(objects, kind)).env
                     for kind in ("DaemonSet", "StatefulSet"))
    assert [env["IBWATCH_ALERTS_DISCARDS"] for env in (hosts, fabric)] == ["5", "10000000"]
    assert (hosts["IBWATCH_COLLECTOR_HWMON"], hosts["IBWATCH_COLLECTOR_PMA"]) == ("false", "true")
    assert hosts["IBWATCH_ALERTS_LABELS"] == f"instance={NODE},cluster=alpha"
    assert fabric["IBWATCH_FABRIC_COUNTERS"] == "*_bytes,symbol_errors"
    assert fabric["IBWATCH_COLLECTOR_PHY"] == "true" and "IBWATCH_COLLECTOR_PHY" not in hosts


def test_two_shards_cover_the_fabric_exactly_once(cluster, folder, started, fabric):
    namespace = cluster.namespace("shards", "restricted")
    helm(cluster.folder, "install", "site", CHART, namespace, values={
        "hosts": {"enabled": False}, "fabric": {**FABRIC, "shards": 2},
        "settings": {"expect": {"ports": 8}, "alerts": {"hold": "0s"}}})
    wait_until(lambda: len(cluster.get("pods", namespace)) == 2, "the StatefulSet's pods")
    assert len(cluster.get("pvc", namespace)) == 2

    def series(view):
        return [(name, frozenset(sample.labels.items())) for name, samples in view.samples.items()
                for sample in samples if name.startswith("infiniband_")]
    shards = []
    for pod, node in zip(cluster.get("pods", namespace), [US, "node016"]):
        container = Container(folder / node, pod, node=node)
        daemon = started(start(folder, container, **fabric.env(node)))
        wait_until(lambda: container.probe(daemon, "readinessProbe"), "the first sweep")
        shards.append(series(daemon.scrape()))
        daemon.expect_alerts()  # what is expected of hosts is not a shard's to judge
    whole = View(fabric.run(US, PROGRAM, "dump", "--collector.fabric").stdout)
    assert len(whole.find("infiniband_fabric_port_info")) == 64
    expected = {found for found in series(whole) if found[0].startswith("infiniband_fabric_")}
    together = set().union(*shards)
    assert sum(map(len, shards)) == len(together)
    # Each shard has its own part of a switch's sums.
    of_shards = {("shard", "0/2"), ("shard", "1/2")}
    assert {(name, labels - of_shards if "_fabric_switch_" in name else labels)
            for name, labels in together} == expected
    assert all(len(shard) > len(expected) / 4 for shard in shards)


def test_a_command_in_the_pod_accepts_a_pulled_cable(folder, started, fabric):
    objects = render(folder, {"fabric": FABRIC, "settings": {"fabric": {"interval": "100ms"}}})
    container = Container(folder, pod_of(objects, "StatefulSet"))
    daemon = started(start(folder, container, **fabric.env(US)))

    def wait_for_state(state):
        daemon.scrape_until(lambda metrics: state == metrics.get(
            "infiniband_fabric_port_state", node="leaf02", port=3), f"state {state}")
    wait_for_state(4)
    fabric.console('Unlink "leaf02"[3]')
    wait_for_state(1)
    run(PROGRAM, "accept", env={**container.env, **fabric.env(US)}, cwd=folder)
    wait_for_state(None)


def test_a_pod_reads_slurms_token_from_the_secret(folder, started, fabric, slurmrestd):
    def renew(lifetime):
        slurmrestd.token = make_token(lifetime=lifetime)
        write(folder / "secret", {"jwt": f"SLURM_JWT={slurmrestd.token}"})
        slurmrestd.run(lifetime, "node001")
    renew(3600)
    objects = render(folder, {"secretName": "keys", "fabric": {**FABRIC, "settings": {"jobs": {
        "slurmrestd": slurmrestd.address, "token-file": "/etc/ibwatch-secret/jwt",
        "interval": "100ms"}}}})
    container = Container(folder, pod_of(objects, "StatefulSet"),
                          volumes={"secret": folder / "secret"})
    daemon = started(start(folder, container, **fabric.env(US)))
    daemon.scrape_until(lambda metrics: metrics.get("ibwatch_jobs_running") == 1, "the job")
    renew(7200)
    daemon.scrape_until(lambda metrics: metrics.get("ibwatch_jobs_running") == 2, "the new token")


def test_the_pod_monitor_names_the_node_and_keeps_our_labels(folder, started, fabric, watch):
    objects = render(folder, CHOICES["fabric alone"][0])
    (monitor,) = of_kind(objects, "PodMonitor")
    labels = pod_of(objects, "StatefulSet")["metadata"]["labels"]
    assert monitor["spec"]["selector"]["matchLabels"].items() <= labels.items()

    # The operator turns these fields into Prometheus's own, which differ only in spelling.
    (endpoint,) = json.loads(re.sub("Label", "_label", json.dumps(
        monitor["spec"]["podMetricsEndpoints"])))
    address = watch(fabric).address
    target = {"__meta_kubernetes_pod_node_name": NODE, "pod": "a", "node": NODE, "port": "metrics"}
    prometheus = started(Prometheus(
        folder, address, honor_labels=endpoint["honor_labels"],
        relabel_configs=endpoint["relabelings"],
        static_configs=[{"targets": [address], "labels": target}]))
    ((found, _),) = prometheus.wait_for('infiniband_fabric_port_state{node="leaf02",port="3"}')
    assert (found["job"], found["instance"]) == ("site-ibwatch-fabric", NODE)
    assert "pod" not in found


def test_the_sidecar_of_a_workload_serves_the_hosts_counters(folder, started, sample):
    container = Container(folder, pod_of(example("workload-sidecar"), "Job"),
                          volumes={"sys": sample.sysfs})
    daemon = started(start(folder, container))
    assert container.probe(daemon, "livenessProbe")
    assert daemon.scrape().get("infiniband_port_symbol_errors_total", device="mlx5_1") == 12


def test_the_sidecar_of_snmpd_is_reached_through_it(folder, started, sample):
    objects = example("snmpd-sidecar")
    snmpd, ibwatch = (Container(folder, pod_of(objects, "DaemonSet"), name,
                                volumes={"sys": sample.sysfs}) for name in ("snmpd", "ibwatch"))
    user = re.search("createUser[^']*", (EXAMPLES / "snmpd-sidecar.yaml").read_text())[0]
    write(snmpd.mounts["/etc/snmp"], {
        "snmpd.conf": snmpd.moved(of_kind(objects, "ConfigMap")[0]["data"]["snmpd.conf"]),
        "user.conf": user})
    *flags, listener = snmpd.arguments
    address = listener.replace(":", f":{own_address()}:")
    started(Process(folder, tool("snmpd"), *flags, "-I", "agentx,vacm_conf,system_mib,usmConf",
                    address, env=snmpd.env)).wait_for_log("NET-SNMP version")
    started(Process(folder, PROGRAM, *ibwatch.arguments, env=ibwatch.env))
    wait_until(lambda: len(re.findall("INTEGER", run(
        tool("snmpwalk"), *V3, address, OIDS["ibwPortState"]).stdout)) == 3, "the host's ports")


@pytest.mark.parametrize("fault, code, words", [
    ({}, 0, "OK"),
    ({"counters/link_downed": 255}, 0, "info InfiniBandCounterSaturated"),
    ({"rate": "100 Gb/sec (4X EDR)"}, 1, f"WARNING: {NODE} mlx5_1 port 1 runs at"),
    (DOWN, 2, "CRITICAL"),
    (None, 2, "lacks the adapter"),
])
def test_the_init_container_stops_a_pod_for_what_would_harm_it(folder, host, fault, code, words):
    host.add_adapter("mlx5_0")
    if fault is not None:
        write(host.add_adapter("mlx5_1").port(), fault)
    container = Container(folder, pod_of(example("check-init-container"), "Job"),
                          volumes={"sys": host.sysfs})
    done = run(PROGRAM, *container.arguments, env=container.env, check=False)
    assert done.returncode == code and words in done.stdout, done.stdout
