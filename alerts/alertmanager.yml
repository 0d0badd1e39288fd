# A sample for Alertmanager 0.22 or later. Give the two receivers somewhere to send to.
route:
  receiver: tickets
  # A storm of one kind, such as the hosts of a dead rack, becomes one notification.
  group_by: [alertname, cluster]
  group_wait: 1m
  routes:
    - matchers: ['severity="critical"']
      receiver: pager
    - matchers: ['severity="info"']
      receiver: nobody

# Keep alertmanager.tmpl beside this file. It words each alert with its cause, cable and advice:
#   slack_configs: [{channel: "#fabric", text: '{{ template "ibwatch.text" . }}'}]
templates: [alertmanager.tmpl]

receivers:
  - name: pager
  - name: tickets
  - name: nobody

inhibit_rules:
  # If both the agents and Prometheus send, the agent's alert mutes its twin. For a host's alerts
  # this needs the same `instance` from both.
  - source_matchers: ['sender="ibwatch"']
    target_matchers: ['sender=""', 'alertname=~"InfiniBand.*"']
    equal: [alertname, severity, instance, cable, guid, subnet, device, port, hop, sensor, bond,
            member, netdev, collector, file]

  # A lost switch stands for the ports of the hosts on it.
  - source_matchers: ['alertname="InfiniBandSwitchLost"']
    target_matchers: ['alertname="InfiniBandPortDown"']
    equal: [switch_guid]

  # A subnet without a master stands for each port that notices. Give separate fabrics their own
  # `cluster` label.
  - source_matchers: ['alertname="InfiniBandNoMasterSM"', 'scope="fabric"']
    target_matchers: ['alertname=~"InfiniBand(NoMasterSM|PortNoSubnetManager)"', 'subnet=""']
    equal: [cluster]

  # A bond has lost a member because that member's port, card or carrier has gone.
  - source_matchers: ['alertname=~"InfiniBand(PortDown|AdapterMissing|IPoIBDown)"']
    target_matchers: ['alertname="InfiniBandBondDegraded"', 'reason=""']
    equal: [instance]
