# No public registry has the image: build it, and push it to your own.
image:
  repository: ibwatch
  tag: ""  # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []  # names

# ibwatch's settings for all pods, grouped as in its file. A change rolls the pods.
#   alerts: {alertmanager: ["http://alertmanager.monitoring:9093"], labels: [cluster=alpha]}
# A pod has no /dev/log, so alerts.syslog needs udp://HOST.
settings: {}
# Names and contents of files to put into /etc/ibwatch. A change rolls the pods.
files: {}
# A Secret of yours to mount at /etc/ibwatch-secret, for keys, passwords and Slack's URL:
#   settings: {alerts: {slack-url-file: /etc/ibwatch-secret/slack-url}}
secretName: ""

# An agent on every node, for its own adapters.
hosts:
  enabled: true
  settings: {}  # these win over the common ones
  # Needed for the ethtool collector, and for umad where RDMA is in exclusive namespace mode.
  # The port is then open on all of the node's addresses.
  hostNetwork: false
  port: 10315
  # For the pma and sm collectors, and for phy if `settings` turns that collector on.
  # Whoever has umad can reconfigure a fabric that has no M_Key.
  # While a pod has umad open, its node cannot unload ib_umad, which `openibd restart` needs to do.
  umad:
    # none, resource (from an RDMA device plugin), or privileged (all of the node's devices).
    access: none
    resource: ""  # such as rdma/hca_shared
    # The number of the group that may write to umad on the nodes. Or else set root.
    group: 0
    root: false
  # A folder on every node for the baseline, which must exist and belong to 65534:65534, with mode
  # 0770. Without one, a pod that is replaced forgets which ports were up.
  statePath: ""
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 128Mi}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""

# The agents that sweep the fabric, each on a node of its own. They need umad.
fabric:
  enabled: false
  shards: 1
  # To read every cable, and each switch's fans and supplies: {collector: {phy: true}}
  # To give Prometheus ten series for each link end of a large fabric: {fabric: {series: compact}}
  # To know Slurm's jobs: {jobs: {slurmrestd: "https://HOST:6820", token-file: /etc/ibwatch-secret/jwt}}
  settings:
    journal: {max-size: 512MiB}  # half of the volume below
  hostNetwork: false
  port: 10315
  umad:
    access: none
    resource: ""
    group: 0
    root: false
  # A volume for each shard's baseline. Without it, a pod that is replaced forgets dead cables.
  persistence:
    enabled: true
    storageClassName: ""  # the cluster's default
    size: 1Gi
  resources:
    requests: {cpu: 250m, memory: 128Mi}
    limits: {memory: 512Mi}
  nodeSelector: {}  # choose nodes that are attached to the fabric
  tolerations: []
  priorityClassName: ""

# The next two need the Prometheus operator. Its Prometheus may select them by their labels.
podMonitor:
  enabled: false
  labels: {}
  # Any fields of the endpoint, such as tlsConfig and basicAuth.
  endpoint:
    interval: 15s

prometheusRule:
  enabled: false
  labels: {}
  files: [alerts, recording]  # there are also node_exporter and infiniband_exporter
  # The output of `ibwatch rules` with your own thresholds, in place of the default alerts.
  alerts: ""

# A ConfigMap for each dashboard, for the sidecar of Grafana's chart.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
