"""A Kubernetes control plane without nodes, Helm, and what a kubelet would make of a pod."""

import contextlib
import json
import re
import secrets
import ssl

import yaml

from rig import ROOT, TOOLS, Process, run, tool, wait_until
from servers import certificate, reserve_port

PROGRAMS = TOOLS / "kubernetes/bin"
CHART = ROOT / "deploy/helm/ibwatch"
EXAMPLES = ROOT / "deploy/kubernetes"
NODE = "node001"
TEXT = {"type": "string"}
TEXTS = {"type": "object", "additionalProperties": TEXT}


def record(**fields):
    return {"type": "object", "properties": fields}


def list_of(item):
    return {"type": "array", "items": item}


# Stand-ins for the Prometheus operator's definitions, with only the fields that the chart uses.
OPERATOR_KINDS = {
    "PodMonitor": record(selector=record(matchLabels=TEXTS), podMetricsEndpoints=list_of(record(
        port=TEXT, scheme=TEXT, interval=TEXT, honorLabels={"type": "boolean"},
        tlsConfig=record(serverName=TEXT),
        relabelings=list_of(record(action=TEXT, sourceLabels=list_of(TEXT), targetLabel=TEXT,
                                   regex=TEXT, replacement=TEXT))))),
    "PrometheusRule": record(groups=list_of(record(name=TEXT, interval=TEXT, rules=list_of(record(
        alert=TEXT, record=TEXT, expr=TEXT, labels=TEXTS, annotations=TEXTS, **{"for": TEXT}))))),
}


def definition(kind, spec):
    plural = f"{kind.lower()}s"
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.monitoring.coreos.com"},
            "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced",
                     "names": {"kind": kind, "plural": plural},
                     "versions": [{"name": "v1", "served": True, "storage": True,
                                   "schema": {"openAPIV3Schema": record(spec=spec)}}]}}


def objects_in(text):
    return [found for found in yaml.load_all(text, yaml.CSafeLoader) if found]


def of_kind(objects, kind):
    return [found for found in objects if found["kind"] == kind]


def helm(folder, *arguments, values=None, **options):
    """Reaches no cluster but the one whose folder this is."""
    return run(PROGRAMS / "helm", *arguments, *(["--values=-"] if values else []),
               input=json.dumps(values), cwd=folder,
               env={"HOME": str(folder), "KUBECONFIG": str(folder / "kubeconfig")}, **options)


def render(folder, values, chart=CHART):
    return objects_in(helm(folder, "template", "site", chart, values=values).stdout)


class Cluster(contextlib.ExitStack):
    """etcd, kube-apiserver, and the controller that makes a StatefulSet's pods. None is run."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.start_server()
            self.start("kube-controller-manager", "--kubeconfig=kubeconfig", "--secure-port=0",
                       "--leader-elect=false", "--controllers=statefulset,serviceaccount")
            self.apply([definition(*kind) for kind in OPERATOR_KINDS.items()])
            self.kubectl("wait", "--for=condition=established", "--all", "crd")
            on_failure.pop_all()

    def start(self, name, *flags):
        return self.enter_context(Process(self.folder, PROGRAMS / name, *flags))

    def start_server(self):
        # etcd wants a host and a port, and makes of them the name of a socket in its folder.
        store, peer = "unix://store:0", "unix://peer:0"
        self.start("etcd", f"--listen-client-urls={store}", f"--advertise-client-urls={store}",
                   f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}",
                   f"--initial-cluster=default={peer}").wait_for_log("ready to serve client")

        port = self.enter_context(reserve_port()).getsockname()[1]
        url, token = f"https://127.0.0.1:{port}", secrets.token_hex(16)
        certificate(self.folder, "server")
        run(tool("openssl"), "genrsa", "-out", "accounts.key", cwd=self.folder)
        (self.folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
        (self.folder / "kubeconfig").touch(0o600)
        (self.folder / "kubeconfig").write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test",
                          "cluster": {"server": url, "certificate-authority": "server.pem"}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}))
        server = self.start(
            "kube-apiserver", f"--etcd-servers={store}", "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1", f"--secure-port={port}", "--permit-address-sharing",
            "--tls-cert-file=server.pem", "--tls-private-key-file=server.key",
            "--endpoint-reconciler-type=none", "--token-auth-file=tokens",
            "--authorization-mode=RBAC", "--allow-privileged", f"--service-account-issuer={url}",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key")

        def ready():
            assert server.process.poll() is None, server.log
            return self.kubectl("get", "--raw=/readyz", check=False).returncode == 0
        wait_until(ready, "kube-apiserver")

    def kubectl(self, *arguments, **options):
        return run(PROGRAMS / "kubectl", "--kubeconfig=kubeconfig", *arguments, cwd=self.folder,
                   env={"HOME": str(self.folder)}, **options)

    def apply(self, objects, *flags, **options):
        return self.kubectl("apply", "--validate=strict", "--filename=-", *flags,
                            input="\n".join(map(json.dumps, objects)), **options)

    def validate(self, objects, *flags, **options):
        return self.apply(objects, "--dry-run=server", "--warnings-as-errors", *flags, **options)

    def namespace(self, name, level):
        labels = {f"pod-security.kubernetes.io/{mode}": level for mode in ("enforce", "warn")}
        self.apply([{"apiVersion": "v1", "kind": "Namespace",
                     "metadata": {"name": name, "labels": labels}}])
        return f"--namespace={name}"

    def get(self, kind, *flags):
        return json.loads(self.kubectl("get", kind, "--output=json", *flags).stdout)["items"]


class Container:
    """A pod's container as a command for this machine, with folders in place of its volumes."""

    def __init__(self, folder, pod, name="ibwatch", node=NODE, volumes=None):
        spec = pod["spec"]
        (self.spec,) = [container for key in ("initContainers", "containers")
                        for container in spec.get(key, []) if container["name"] == name]
        self.mounts = {}
        for mount in self.spec["volumeMounts"]:
            place = (volumes or {}).get(mount["name"], folder / mount["name"])
            place.mkdir(parents=True, exist_ok=True)
            self.mounts[mount["mountPath"]] = place

        fields = {f"metadata.labels['{key}']": value
                  for key, value in pod.get("metadata", {}).get("labels", {}).items()}
        fields["spec.nodeName"] = node
        self.env = {}
        for variable in self.spec.get("env", []):
            self.env[variable["name"]] = (
                self.moved(self.expanded(variable["value"])) if "value" in variable
                else fields[variable["valueFrom"]["fieldRef"]["fieldPath"]])
        self.arguments = [self.moved(self.expanded(word)) for word in self.spec.get("args", [])]
        if address := self.env.get("IBWATCH_WEB_LISTEN_ADDRESS"):
            assert address == f":{self.spec['ports'][0]['containerPort']}"
            self.env["IBWATCH_WEB_LISTEN_ADDRESS"] = "127.0.0.1:0"
        if "/var/lib/ibwatch" in self.mounts:  # the default, which the pod does not name
            self.env["IBWATCH_PATH_STATE"] = str(self.mounts["/var/lib/ibwatch"])

    def expanded(self, text):
        return re.sub(r"\$\((\w+)\)", lambda found: self.env[found[1]], text)

    def moved(self, text):
        return re.sub(f"({'|'.join(self.mounts)})(?![^/,\\s])",
                      lambda found: str(self.mounts[found[1]]), text)

    def probe(self, daemon, name, authority=None):
        """Whether the daemon answers this probe as a kubelet wants."""
        asked = self.spec[name]["httpGet"]
        assert asked["port"] == self.spec["ports"][0]["name"]
        secure = asked.get("scheme") == "HTTPS"
        tls = ssl.create_default_context(cafile=authority) if secure else None
        return daemon.request(asked["path"], tls=tls).status == 200
