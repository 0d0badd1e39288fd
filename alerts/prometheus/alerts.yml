# Written by `ibwatch rules`, which takes a site's own alerts.* settings.
groups:
  - name: ibwatch-states
    rules:
      - record: ibwatch:state_alerts:unseen
        expr: |-
          (ALERTS{alertname=~"InfiniBand.*", alertstate="firing", scope="host"} and on (job, instance) up == 0)
          or (ALERTS{alertname=~"InfiniBand.*", alertstate="firing", cable!=""}
          and on (job, cable) (
            infiniband_fabric_port_info{side="a"} unless on (job, cable) (
              infiniband_fabric_port_info and on (job, instance, guid, port) infiniband_fabric_port_state)))
          or (ALERTS{alertname=~"InfiniBand.*", alertstate="firing", scope="fabric", guid!="", cable=""}
          and on (job, guid) (
            infiniband_fabric_node_info{kind="switch"}
            unless on (job, guid) (infiniband_fabric_node_responsive or infiniband_fabric_node_lost)))
          or (ALERTS{alertname=~"InfiniBand.*", alertstate="firing", scope="fabric"}
          and on (job) (
            ibwatch_collector_success{collector="fabric"} == 0
            or ibwatch_collector_runs_total{collector="fabric"} == 0
            or up == 0 and on (job, instance) last_over_time(ibwatch_collector_success{collector="fabric"}[1d]))
          unless on (job, cable) infiniband_fabric_port_info{side="a"}
          unless on (job, guid, cable) infiniband_fabric_node_info
          unless on (job, subnet) infiniband_fabric_info)

      - record: ibwatch:infiniband_host:silenced
        expr: |-
          (infiniband_silenced or last_over_time(infiniband_silenced[10m]) and on (job, instance) up == 0)

      - record: ibwatch:infiniband_port:silenced
        expr: |-
          group by (port_guid, alert) (
            (infiniband_fabric_port_silenced or last_over_time(infiniband_fabric_port_silenced[10m]) and on (job, instance) up == 0)
            * on (guid, port) group_left (port_guid) topk by (guid, port) (1,
              last_over_time(infiniband_fabric_port_info{port_guid!=""}[10m])))
          * on (port_guid) group_left (job, instance, device, port) topk by (port_guid) (1,
            last_over_time(infiniband_port_info{port_guid!=""}[10m])
            or last_over_time(ibwatch:infiniband_port:silenced{port_guid!=""}[10m]))
          or infiniband_port_silenced

      - record: ibwatch:infiniband_port:adapter_silenced
        expr: |-
          group by (port_guid, alert) (
            (infiniband_fabric_port_silenced or last_over_time(infiniband_fabric_port_silenced[10m]) and on (job, instance) up == 0)
            * on (guid, port) group_left (port_guid) topk by (guid, port) (1,
              last_over_time(infiniband_fabric_port_info{port_guid!=""}[10m]))
            and on (guid, alert) (infiniband_fabric_node_silenced or last_over_time(infiniband_fabric_node_silenced[10m]) and on (job, instance) up == 0))
          * on (port_guid) group_left (job, instance, device, port) topk by (port_guid) (1,
            last_over_time(infiniband_port_info{port_guid!=""}[10m])
            or last_over_time(ibwatch:infiniband_port:adapter_silenced[10m]))

      - alert: InfiniBandPortDown
        expr: |-
          (
            (infiniband_port_state == 1 and infiniband_port_expected_up
            unless infiniband_port_wrong_link_layer unless (infiniband_port_state == 1 and infiniband_port_physical_state == 5
              and on (job, instance, device, port) infiniband_port_info{link_layer="InfiniBand"}))
            * on (job, instance, device, port) group_left (switch_guid) topk by (job, instance, device, port) (1,
              label_replace(infiniband_port_info, "switch_guid", "$1", "peer_guid", "(.*)"))
            unless on (switch_guid)
              label_replace(infiniband_fabric_node_lost, "switch_guid", "$1", "guid", "(.*)")
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|PortDown"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandPortDown", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPortDown", severity="critical", scope="host", reason=""})
        for: 30s
        labels:
          severity: critical
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} is down{{ end }}
          description: |-
            Reseat the cable and check the far end. If it was removed on purpose, run ibwatch accept {{ $labels.device }}:{{ $labels.port }}.
          cable: &cable_of_port |-
            {{ $ends := printf "({__name__=~%%q, instance=%q, device=%q, port=%q})" $labels.instance $labels.device $labels.port }}{{ range $i, $_ := query (printf "max by (part, serial) (max by (job, instance, device, port, part, serial) %[1]s * on (job, instance, device, port) group_left () max by (job, instance, device, port) %[2]s or 0 * max by (part, serial) %[1]s)" (printf $ends "infiniband_port_(last_)?module_info") (printf $ends "infiniband_port_(last_)?module_length_meters")) | sortByLabel "serial" }}{{ if $i }}; {{ end }}{{ .Labels.part }}, serial {{ .Labels.serial }}{{ with .Value }}, {{ . }} m{{ end }}{{ end }}
          cause: &cause_of_port |-
            {{ $ends := printf "({__name__=~%%q, instance=%q, device=%q, port=%q})" $labels.instance $labels.device $labels.port }}{{ range $i, $_ := query (print "max by (guid, node, port, cause) " (printf $ends "infiniband_port_phy_cause_info")) | sortByLabel "guid" }}{{ if $i }} {{ end }}{{ .Labels.cause }}{{ end }}
          jobs: &jobs_of_port |-
            {{ $jobs := printf "infiniband_fabric_host_job_info{host=%q}" (reReplaceAll "[.:].*" "" $labels.instance | toLower) }}{{ range $i, $_ := query (printf "max by (job_id, user) (%s)" $jobs) | sortByLabel "job_id" }}{{ if lt $i 5 }}{{ if $i }}, {{ end }}{{ .Labels.job_id }}{{ with .Labels.user }} ({{ . }}){{ end }}{{ else if eq $i 5 }} and more{{ end }}{{ end }}

      - alert: InfiniBandPortDown
        expr: |-
          (
            infiniband_expected_ports_down > 0
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|PortDown"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|PortDown"})
            unless on (job, instance) ALERTS{alertname="InfiniBandPortDown", alertstate="firing"})
          or on (job, instance) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPortDown", severity="critical", scope="host", reason="count"})
        for: 30s
        labels:
          severity: critical
          scope: host
          reason: count
        annotations:
          summary: |-
            {{ $at := printf "{instance=%q}" $labels.instance }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} lacks a link on {{ printf "%.0f" $value }} of its {{ with query (print "infiniband_expected_ports" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }} expected ports{{ end }}
          description: |-
            Find the ports that are down with ibstat, and reseat their cables. If fewer ports are in use now, change expect.ports.

      - alert: InfiniBandPortDown
        expr: |-
          (
            infiniband_ports_without_link
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|PortDown"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|PortDown"})
            unless on (job, instance) ALERTS{alertname="InfiniBandPortDown", alertstate="firing"})
          or on (job, instance) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPortDown", severity="warning", scope="host", reason="all"})
        for: 30s
        labels:
          severity: warning
          scope: host
          reason: all
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} is not on its network: every port for it is down{{ end }}
          description: |-
            Check the cables, and that the far end has power. If these ports are not meant to be cabled, run ibwatch accept --scope host.

      - alert: InfiniBandAdapterMissing
        expr: |-
          (
            infiniband_device_missing unless on (job, instance, device) (
              label_replace(infiniband_device_missing{pci_address=~".*[.][1-7]"},
                "pci_address", "$1.0", "pci_address", "(.*)[.].")
              and on (job, instance, pci_address) infiniband_device_missing)
            and infiniband_device_driverless
          )
          unless on (job, instance, device) (
            (infiniband_device_silenced{alert=~"|AdapterMissing"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|AdapterMissing"})
            unless on (job, instance, device) ALERTS{alertname="InfiniBandAdapterMissing", alertstate="firing"})
          or on (job, instance, device) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandAdapterMissing", severity="critical", scope="host", reason="driver"})
        for: 30s
        labels:
          severity: critical
          scope: host
          reason: driver
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} has no adapter {{ $labels.device }}: the card is there, but its RDMA driver is not{{ end }}
          description: |-
            Look in dmesg for why mlx5_core or mlx5_ib did not load, and load it again. If the card is meant to be unused, run ibwatch accept {{ $labels.device }}.
          jobs: *jobs_of_port

      - alert: InfiniBandAdapterMissing
        expr: |-
          (
            infiniband_device_missing unless on (job, instance, device) (
              label_replace(infiniband_device_missing{pci_address=~".*[.][1-7]"},
                "pci_address", "$1.0", "pci_address", "(.*)[.].")
              and on (job, instance, pci_address) infiniband_device_missing)
          )
          unless on (job, instance, device) (
            infiniband_device_missing unless on (job, instance, device) (
              label_replace(infiniband_device_missing{pci_address=~".*[.][1-7]"},
                "pci_address", "$1.0", "pci_address", "(.*)[.].")
              and on (job, instance, pci_address) infiniband_device_missing)
            and infiniband_device_driverless
          )
          unless on (job, instance, device) (
            (infiniband_device_silenced{alert=~"|AdapterMissing"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|AdapterMissing"})
            unless on (job, instance, device) ALERTS{alertname="InfiniBandAdapterMissing", alertstate="firing"})
          or on (job, instance, device) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandAdapterMissing", severity="critical", scope="host", reason=""})
        for: 30s
        labels:
          severity: critical
          scope: host
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} has no adapter {{ $labels.device }}{{ end }}
          description: |-
            Look for the card in lspci and for driver errors in dmesg. If it was removed, run ibwatch accept {{ $labels.device }}.
          jobs: *jobs_of_port

      - alert: InfiniBandAdapterMissing
        expr: |-
          (
            infiniband_expected_ports_missing > 0
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|AdapterMissing"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|AdapterMissing"})
            unless on (job, instance) ALERTS{alertname="InfiniBandAdapterMissing", alertstate="firing"})
          or on (job, instance) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandAdapterMissing", severity="critical", scope="host", reason="count"})
        for: 30s
        labels:
          severity: critical
          scope: host
          reason: count
        annotations:
          summary: |-
            {{ $at := printf "{instance=%q}" $labels.instance }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} lacks the adapter for {{ printf "%.0f" $value }} of its {{ with query (print "infiniband_expected_ports" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }} expected ports{{ end }}
          description: |-
            Look for the card in lspci and for driver errors in dmesg. Check with ibstat that no InfiniBand port has come back in Ethernet mode.

      - alert: InfiniBandWrongLinkLayer
        expr: |-
          (
            infiniband_port_wrong_link_layer
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|WrongLinkLayer"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandWrongLinkLayer", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandWrongLinkLayer", severity="critical", scope="host", reason=""})
        for: 30s
        labels:
          severity: critical
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }} is in {{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ .Labels.link_layer }}{{ end }}{{ end }} mode, expected {{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ .Labels.expected_link_layer }}{{ end }}{{ end }}{{ end }}
          description: |-
            Set the port's LINK_TYPE with mlxconfig, whose changes take effect only at a reboot. If the mode is intended, run ibwatch accept {{ $labels.device }}:{{ $labels.port }} or change expect.link-layer.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandPortNoSubnetManager
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_unconfigured
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|PortNoSubnetManager"})
            unless on (guid, port) ALERTS{alertname="InfiniBandPortNoSubnetManager", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPortNoSubnetManager", severity="critical", scope="fabric", reason=""})
        for: 2m
        labels:
          severity: critical
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} is LinkUp but does not become Active: no subnet manager activates it{{ end }}
          description: |-
            Check with sminfo that a subnet manager runs, and read its log.
          cable: &cable_of_cable |-
            {{ $ends := printf "({__name__=~%%[1]q, guid=%q, port=%q} or {__name__=~%%[1]q, guid=%q, port=%q})" $labels.guid $labels.port $labels.peer_guid $labels.peer_port }}{{ range $i, $_ := query (printf "max by (part, serial) (max by (job, instance, guid, port, part, serial) %[1]s * on (job, instance, guid, port) group_left () max by (job, instance, guid, port) %[2]s or 0 * max by (part, serial) %[1]s)" (printf $ends "infiniband_fabric_port_(last_)?module_info") (printf $ends "infiniband_fabric_port_(last_)?module_length_meters")) | sortByLabel "serial" }}{{ if $i }}; {{ end }}{{ .Labels.part }}, serial {{ .Labels.serial }}{{ with .Value }}, {{ . }} m{{ end }}{{ end }}
          cause: &cause_of_cable |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $ends := printf "({__name__=~%%[1]q, guid=%q, port=%q} or {__name__=~%%[1]q, guid=%q, port=%q})" $labels.guid $labels.port $labels.peer_guid $labels.peer_port }}{{ range $i, $_ := query (print "max by (guid, node, port, cause) " (printf $ends "infiniband_fabric_port_phy_cause_info")) | sortByLabel "guid" }}{{ if $i }} {{ end }}At {{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}: {{ .Labels.cause }}{{ end }}
          jobs: &jobs_of_cable |-
            {{ $jobs := "vector(0) > 0" }}{{ range query (printf "infiniband_fabric_node_host_info{guid=%q} or infiniband_fabric_node_host_info{guid=%q}" $labels.guid (or $labels.peer_guid $labels.guid)) }}{{ $jobs = printf "%s or infiniband_fabric_host_job_info{host=%q}" $jobs .Labels.host }}{{ end }}{{ range $i, $_ := query (printf "max by (job_id, user) (%s)" $jobs) | sortByLabel "job_id" }}{{ if lt $i 5 }}{{ if $i }}, {{ end }}{{ .Labels.job_id }}{{ with .Labels.user }} ({{ . }}){{ end }}{{ else if eq $i 5 }} and more{{ end }}{{ end }}

      - alert: InfiniBandPortNoSubnetManager
        expr: |-
          (
            (infiniband_port_state == 2 or infiniband_port_state == 3 or (infiniband_port_state == 1 and infiniband_port_physical_state == 5
              and on (job, instance, device, port) infiniband_port_info{link_layer="InfiniBand"}))
            and on (job, instance, device, port) infiniband_port_info{link_layer="InfiniBand"}
            unless infiniband_port_wrong_link_layer
            and on (job, instance, device) infiniband_device_info{function="virtual"}
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|PortNoSubnetManager"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandPortNoSubnetManager", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPortNoSubnetManager", severity="critical", scope="host", reason="virtual"})
        for: 2m
        labels:
          severity: critical
          scope: host
          reason: virtual
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} is a virtual function that is LinkUp but does not become Active{{ end }}
          description: |-
            On the machine that has the physical function, give this function a node GUID and a port GUID, and set its link policy to follow. The subnet manager needs virtualization turned on.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandPortNoSubnetManager
        expr: |-
          (
            (infiniband_port_state == 2 or infiniband_port_state == 3 or (infiniband_port_state == 1 and infiniband_port_physical_state == 5
              and on (job, instance, device, port) infiniband_port_info{link_layer="InfiniBand"}))
            and on (job, instance, device, port) infiniband_port_info{link_layer="InfiniBand"}
            unless infiniband_port_wrong_link_layer
          )
          unless on (job, instance, device, port) (
            (infiniband_port_state == 2 or infiniband_port_state == 3 or (infiniband_port_state == 1 and infiniband_port_physical_state == 5
              and on (job, instance, device, port) infiniband_port_info{link_layer="InfiniBand"}))
            and on (job, instance, device, port) infiniband_port_info{link_layer="InfiniBand"}
            unless infiniband_port_wrong_link_layer
            and on (job, instance, device) infiniband_device_info{function="virtual"}
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_state))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|PortNoSubnetManager"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandPortNoSubnetManager", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPortNoSubnetManager", severity="critical", scope="host", reason=""})
        for: 2m
        labels:
          severity: critical
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} is LinkUp but does not become Active: no subnet manager activates it{{ end }}
          description: |-
            Check with sminfo that a subnet manager runs, and read its log.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandPortNoSubnetManager
        expr: |-
          (
            infiniband_nvswitch_ports_inactive
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|PortNoSubnetManager"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|PortNoSubnetManager"})
            unless on (job, instance) ALERTS{alertname="InfiniBandPortNoSubnetManager", alertstate="firing"})
          or on (job, instance) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPortNoSubnetManager", severity="critical", scope="host", reason="nvswitch"})
        for: 2m
        labels:
          severity: critical
          scope: host
          reason: nvswitch
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} cannot be seen at present, so this alert is held{{ else }}the NVSwitch bridge of {{ reReplaceAll ":[0-9]+$" "" $labels.instance }} does not become Active: NVIDIA's NVSwitch fabric manager has not set it up{{ end }}
          description: |-
            Start the service nvidia-fabricmanager, and read its log. The cluster's subnet manager has no part in this.

      - alert: InfiniBandLinkDown
        expr: |-
          (
            max by (job, cable) (
              max by (job, instance, guid, port) (
                (infiniband_fabric_port_info{side="a", peer_kind="switch"}
                  unless on (job, guid) infiniband_fabric_node_info{kind!="switch"})
                and on (job, instance, guid, port) (
                  infiniband_fabric_port_state == 1 unless infiniband_fabric_port_switch_lost
                  unless (infiniband_fabric_port_cabling_changed unless infiniband_fabric_port_displaced))
              )
              * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
            )
            * on (job, cable) group_right ()
            max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
              infiniband_fabric_port_info{side="a"})
            or (
              max by (job, cable) (
                max by (job, instance, guid, port) (
                  (infiniband_fabric_port_info{side="a", peer_kind="switch"}
                    unless on (job, guid) infiniband_fabric_node_info{kind!="switch"})
                  and on (job, instance, guid, port) infiniband_fabric_port_switch_lost
                )
                * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
              )
              * on (job, cable) group_right ()
              max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
                infiniband_fabric_port_info{side="a"})
              and on (job, cable) ALERTS{alertname="InfiniBandLinkDown", alertstate="firing"}
            )
          )
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|LinkDown"})
            unless on (guid, port) ALERTS{alertname="InfiniBandLinkDown", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandLinkDown", severity="critical", scope="fabric", reason="switches"})
        for: 1m
        labels:
          severity: critical
          scope: fabric
          reason: switches
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{guid=%q,port=%q}" $labels.guid $labels.port }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} is down{{ with query (print "infiniband_fabric_port_lost_routes" $at) }}{{ with first . }}; routes that used the link: {{ printf "%.0f" .Value }}{{ end }}{{ end }}{{ end }}
          description: |-
            Check that both ends have power, then reseat or replace the cable. If it was removed, run ibwatch accept {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandLinkDown
        expr: |-
          (
            max by (job, cable) (
              max by (job, instance, guid, port) (
                infiniband_fabric_port_info{side="a"} unless (infiniband_fabric_port_info{side="a", peer_kind="switch"}
                  unless on (job, guid) infiniband_fabric_node_info{kind!="switch"})
                and on (job, instance, guid, port) (
                  infiniband_fabric_port_state == 1 unless infiniband_fabric_port_switch_lost
                  unless (infiniband_fabric_port_cabling_changed unless infiniband_fabric_port_displaced))
                unless on (cable) (
                  infiniband_fabric_port_info{port_guid!=""} and on (port_guid) (
                    infiniband_port_info and on (job, instance, device, port) (
                      infiniband_port_state == 1 and infiniband_port_expected_up
                unless infiniband_port_wrong_link_layer unless (infiniband_port_state == 1 and infiniband_port_physical_state == 5
                  and on (job, instance, device, port) infiniband_port_info{link_layer="InfiniBand"}))))
              )
              * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
            )
            * on (job, cable) group_right ()
            max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
              infiniband_fabric_port_info{side="a"})
            or (
              max by (job, cable) (
                max by (job, instance, guid, port) (
                  infiniband_fabric_port_info{side="a"} unless (infiniband_fabric_port_info{side="a", peer_kind="switch"}
                    unless on (job, guid) infiniband_fabric_node_info{kind!="switch"})
                  and on (job, instance, guid, port) infiniband_fabric_port_switch_lost
                )
                * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
              )
              * on (job, cable) group_right ()
              max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
                infiniband_fabric_port_info{side="a"})
              and on (job, cable) ALERTS{alertname="InfiniBandLinkDown", alertstate="firing"}
            )
          )
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|LinkDown"})
            unless on (guid, port) ALERTS{alertname="InfiniBandLinkDown", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandLinkDown", severity="warning", scope="fabric", reason="host"})
        for: 1m
        labels:
          severity: warning
          scope: fabric
          reason: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} is down{{ end }}
          description: |-
            Check that both ends have power, then reseat or replace the cable. If it was removed, run ibwatch accept {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandSwitchLost
        expr: |-
          max by (job, cluster, guid, node, switch_guid) (
            label_replace(infiniband_fabric_node_lost, "switch_guid", "$1", "guid", "(.*)")
          )
          unless on (guid) (
            (infiniband_fabric_node_silenced{alert=~"|SwitchLost"})
            unless on (guid) ALERTS{alertname="InfiniBandSwitchLost", alertstate="firing"})
          or on (job, guid) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandSwitchLost", severity="critical", scope="fabric", reason=""})
        for: 30s
        labels:
          severity: critical
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{guid=%q}" $labels.guid }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }} cannot be seen at present, so this alert is held{{ else }}switch {{ template "node" (args $labels.node $labels.guid) }} is lost, with all its links{{ with query (print "infiniband_fabric_node_hosts_cut_off" $at " > 0") }}, and has cut off {{ first . | value | printf "%.0f" }}{{ if eq (first . | value) 1.0 }} host{{ else }} hosts{{ end }}{{ end }}{{ end }}
          description: |-
            Check the switch's power and fans. If it was removed, run ibwatch accept {{ $labels.guid }}.
          jobs: *jobs_of_cable

      - alert: InfiniBandNodeUnresponsive
        expr: |-
          (
            max by (job, cluster, guid, node, switch_guid) (
              infiniband_fabric_node_responsive == 0
              unless on (job, guid) infiniband_fabric_routing_unrouted
            )
            or (
              max by (job, cluster, guid, node, switch_guid) (
                infiniband_fabric_node_responsive == 0
              )
              and on (job, guid) ALERTS{alertname="InfiniBandNodeUnresponsive", alertstate="firing"}
            )
          )
          unless on (guid) (
            (infiniband_fabric_node_silenced{alert=~"|NodeUnresponsive"})
            unless on (guid) ALERTS{alertname="InfiniBandNodeUnresponsive", alertstate="firing"})
          or on (job, guid) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandNodeUnresponsive", severity="warning", scope="fabric", reason=""})
        for: 2m
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }} has a link but does not answer{{ end }}
          description: |-
            See whether the host hangs or its driver is loaded; a switch may need a restart.
          jobs: *jobs_of_cable

      - alert: InfiniBandNodeUnresponsive
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_peer_unresponsive
              and on (job, instance, guid, port) infiniband_fabric_port_info{peer_guid=""}
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|NodeUnresponsive"})
            unless on (guid, port) ALERTS{alertname="InfiniBandNodeUnresponsive", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandNodeUnresponsive", severity="warning", scope="fabric", reason="unknown"})
        for: 2m
        labels:
          severity: warning
          scope: fabric
          reason: unknown
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}the node on {{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} has a link but has never answered{{ end }}
          description: |-
            See whether the host hangs or its driver is loaded; a switch may need a restart.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandCableUnsuitable
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_phy_finding{finding="ethernet"} and on (job, instance, guid, port) infiniband_fabric_port_state > 1
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|CableUnsuitable"})
            unless on (guid, port) ALERTS{alertname="InfiniBandCableUnsuitable", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandCableUnsuitable", severity="warning", scope="fabric", reason="ethernet"})
        for: 30s
        labels:
          severity: warning
          scope: fabric
          reason: ethernet
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} has a cable that is not made for InfiniBand{{ end }}
          description: |-
            Replace the cable with one that is made for InfiniBand. Ethernet cables have the same plugs.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandCableUnsuitable
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_phy_finding{finding="slow"}
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|CableUnsuitable"})
            unless on (guid, port) ALERTS{alertname="InfiniBandCableUnsuitable", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandCableUnsuitable", severity="warning", scope="fabric", reason="speed"})
        for: 30s
        labels:
          severity: warning
          scope: fabric
          reason: speed
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{guid=%q,port=%q}" $labels.guid $labels.port }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} runs at {{ with query (print "infiniband_fabric_port_info" $at) }}{{ with first . }}{{ if match "DR" .Labels.speed }}{{ with query (print "infiniband_fabric_port_lanes" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }}X {{ .Labels.speed }} ({{ with query (print "infiniband_fabric_port_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s){{ else }}{{ with query (print "infiniband_fabric_port_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s{{ end }}{{ end }}{{ end }}, expected {{ with query (print "infiniband_fabric_port_info" $at) }}{{ with first . }}{{ if match "DR" .Labels.expected_link }}{{ .Labels.expected_link }} ({{ with query (print "infiniband_fabric_port_expected_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s){{ else }}{{ with query (print "infiniband_fabric_port_expected_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s{{ end }}{{ end }}{{ end }}, because its cable allows no more{{ end }}
          description: |-
            Fit a cable that is made for the expected speed. If the rate is intended, run ibwatch accept {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandCableUnsuitable
        expr: |-
          max by (job, cluster, guid, node, port) (
            infiniband_fabric_port_phy_finding{finding="ethernet_unlinked"}
          )
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|CableUnsuitable"})
            unless on (guid, port) ALERTS{alertname="InfiniBandCableUnsuitable", alertstate="firing"})
          or on (job, guid, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandCableUnsuitable", severity="warning", scope="fabric", reason="unlinked"})
        for: 30s
        labels:
          severity: warning
          scope: fabric
          reason: unlinked
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} gets no link, because its cable is not made for InfiniBand{{ end }}
          description: |-
            Replace the cable with one that is made for InfiniBand. Ethernet cables have the same plugs.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandCableUnsuitable
        expr: |-
          (
            max without (finding, quantity, unit, bound) (infiniband_port_phy_finding{finding="ethernet"})
            unless on (job, instance, device, port) (infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_module_info))
            unless on (job, instance, device, port) (infiniband_port_state == 1 and infiniband_port_expected_up
            unless infiniband_port_wrong_link_layer unless (infiniband_port_state == 1 and infiniband_port_physical_state == 5
              and on (job, instance, device, port) infiniband_port_info{link_layer="InfiniBand"}))
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|CableUnsuitable"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandCableUnsuitable", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandCableUnsuitable", severity="warning", scope="host", reason="ethernet"})
        for: 30s
        labels:
          severity: warning
          scope: host
          reason: ethernet
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} has a cable that is not made for InfiniBand{{ end }}
          description: |-
            Replace the cable with one that is made for InfiniBand. Ethernet cables have the same plugs.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandCableUnsuitable
        expr: |-
          (
            max without (finding, quantity, unit, bound) (infiniband_port_phy_finding{finding="slow"})
            unless on (job, instance, device, port) (infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_module_info))
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|CableUnsuitable"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandCableUnsuitable", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandCableUnsuitable", severity="warning", scope="host", reason="speed"})
        for: 30s
        labels:
          severity: warning
          scope: host
          reason: speed
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} runs at {{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if match "DR" .Labels.speed }}{{ with query (print "infiniband_port_lanes" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }}X {{ .Labels.speed }} ({{ with query (print "infiniband_port_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s){{ else }}{{ with query (print "infiniband_port_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s{{ end }}{{ end }}{{ end }}, expected {{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if match "DR" .Labels.expected_link }}{{ .Labels.expected_link }} ({{ with query (print "infiniband_port_expected_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s){{ else }}{{ with query (print "infiniband_port_expected_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s{{ end }}{{ end }}{{ end }}, because its cable allows no more{{ end }}
          description: |-
            Fit a cable that is made for the expected speed. If the rate is intended, run ibwatch accept {{ $labels.device }}:{{ $labels.port }}.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandLinkDegraded
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_rate_bytes_per_second < infiniband_fabric_port_expected_rate_bytes_per_second
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (job, cable) last_over_time(ALERTS{alertname="InfiniBandCableUnsuitable", alertstate="firing"}[3m])
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|LinkDegraded"})
            unless on (guid, port) ALERTS{alertname="InfiniBandLinkDegraded", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandLinkDegraded", severity="warning", scope="fabric", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{guid=%q,port=%q}" $labels.guid $labels.port }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} runs at {{ with query (print "infiniband_fabric_port_info" $at) }}{{ with first . }}{{ if match "DR" .Labels.speed }}{{ with query (print "infiniband_fabric_port_lanes" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }}X {{ .Labels.speed }} ({{ with query (print "infiniband_fabric_port_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s){{ else }}{{ with query (print "infiniband_fabric_port_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s{{ end }}{{ end }}{{ end }}, expected {{ with query (print "infiniband_fabric_port_info" $at) }}{{ with first . }}{{ if match "DR" .Labels.expected_link }}{{ .Labels.expected_link }} ({{ with query (print "infiniband_fabric_port_expected_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s){{ else }}{{ with query (print "infiniband_fabric_port_expected_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s{{ end }}{{ end }}{{ end }}{{ end }}
          description: |-
            Reseat both ends, then replace the cable. If the rate is intended, run ibwatch accept {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandLinkDegraded
        expr: |-
          (
            infiniband_port_rate_bytes_per_second < infiniband_port_expected_rate_bytes_per_second
            unless on (job, instance, device, port) (infiniband_port_info and on (job, instance, netdev) label_replace(
              infiniband_bond_member_speed_bytes_per_second
              < infiniband_bond_member_expected_speed_bytes_per_second,
              "netdev", "$1", "member", "(.*)"))
          )
          unless on (job, instance, device, port) last_over_time(ALERTS{alertname="InfiniBandCableUnsuitable", alertstate="firing"}[3m])
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_rate_bytes_per_second < infiniband_fabric_port_expected_rate_bytes_per_second))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|LinkDegraded"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandLinkDegraded", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandLinkDegraded", severity="warning", scope="host", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} runs at {{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if match "DR" .Labels.speed }}{{ with query (print "infiniband_port_lanes" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }}X {{ .Labels.speed }} ({{ with query (print "infiniband_port_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s){{ else }}{{ with query (print "infiniband_port_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s{{ end }}{{ end }}{{ end }}, expected {{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if match "DR" .Labels.expected_link }}{{ .Labels.expected_link }} ({{ with query (print "infiniband_port_expected_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s){{ else }}{{ with query (print "infiniband_port_expected_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s{{ end }}{{ end }}{{ end }}{{ end }}
          description: |-
            Reseat both ends, then replace the cable. If the rate is intended, run ibwatch accept {{ $labels.device }}:{{ $labels.port }}.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandLinkUnderused
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_underused
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|LinkUnderused"})
            unless on (guid, port) ALERTS{alertname="InfiniBandLinkUnderused", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandLinkUnderused", severity="info", scope="fabric", reason=""})
        for: 5m
        labels:
          severity: info
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{guid=%q,port=%q}" $labels.guid $labels.port }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} runs at {{ with query (print "infiniband_fabric_port_info" $at) }}{{ with first . }}{{ if match "DR" .Labels.speed }}{{ with query (print "infiniband_fabric_port_lanes" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }}X {{ .Labels.speed }} ({{ with query (print "infiniband_fabric_port_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s){{ else }}{{ with query (print "infiniband_fabric_port_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s{{ end }}{{ end }}{{ end }}, though both ports could run at {{ with query (print "infiniband_fabric_port_info" $at) }}{{ with first . }}{{ .Labels.possible_link }}{{ end }}{{ end }}{{ end }}
          description: |-
            The cable is probably of an older generation. Fit a faster cable, or run ibwatch accept {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandOpticsFailing
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_phy_finding{finding="module"}
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (job, cable) last_over_time(ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"}[3m])
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|OpticsFailing"})
            unless on (guid, port) ALERTS{alertname="InfiniBandOpticsFailing", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandOpticsFailing", severity="warning", scope="fabric", reason="module"})
        for: 1m
        labels:
          severity: warning
          scope: fabric
          reason: module
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} has a failing module: {{ with query (printf `infiniband_fabric_port_phy_finding{finding="module"} and on (job, instance, guid, port) infiniband_fabric_port_info{cable=%q}` $labels.cable) }}{{ with first . }}at {{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}, {{ .Labels.quantity }} is {{ printf "%.4g" .Value }}{{ with .Labels.unit }} {{ . }}{{ end }}, {{ .Labels.bound }}{{ end }}{{ end }}{{ end }}
          description: |-
            Replace the module in the port that the summary names, or the whole cable if its modules are fixed to it.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandOpticsFailing
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_phy_finding{finding="fibre"}
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (job, cable) last_over_time(ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"}[3m])
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|OpticsFailing"})
            unless on (guid, port) ALERTS{alertname="InfiniBandOpticsFailing", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandOpticsFailing", severity="warning", scope="fabric", reason="fibre"})
        for: 1m
        labels:
          severity: warning
          scope: fabric
          reason: fibre
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} loses light in its fibre, although the far end sends well: {{ with query (printf `infiniband_fabric_port_phy_finding{finding="fibre"} and on (job, instance, guid, port) infiniband_fabric_port_info{cable=%q}` $labels.cable) }}{{ with first . }}at {{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}, {{ .Labels.quantity }} is {{ printf "%.4g" .Value }}{{ with .Labels.unit }} {{ . }}{{ end }}, {{ .Labels.bound }}{{ end }}{{ end }}{{ end }}
          description: |-
            Clean the fibre's connectors at both ends, and look for a tight bend. If that does not help, or the fibre is fixed to its modules, replace the cable.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandOpticsFailing
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_phy_finding{finding="light"}
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (job, cable) last_over_time(ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"}[3m])
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|OpticsFailing"})
            unless on (guid, port) ALERTS{alertname="InfiniBandOpticsFailing", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandOpticsFailing", severity="warning", scope="fabric", reason="light"})
        for: 1m
        labels:
          severity: warning
          scope: fabric
          reason: light
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} has a light level that is out of bounds: {{ with query (printf `infiniband_fabric_port_phy_finding{finding="light"} and on (job, instance, guid, port) infiniband_fabric_port_info{cable=%q}` $labels.cable) }}{{ with first . }}at {{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}, {{ .Labels.quantity }} is {{ printf "%.4g" .Value }}{{ with .Labels.unit }} {{ . }}{{ end }}, {{ .Labels.bound }}{{ end }}{{ end }}{{ end }}
          description: |-
            Clean the fibre's connectors at both ends, and check the module at the far end. If the change is intended, run ibwatch accept {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandOpticsFailing
        expr: |-
          (
            max without (finding, quantity, unit, bound) (infiniband_port_phy_finding{finding="module"})
            unless on (job, instance, device, port) (infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_module_info))
          )
          unless on (job, instance, device, port) last_over_time(ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"}[3m])
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|OpticsFailing"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandOpticsFailing", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandOpticsFailing", severity="warning", scope="host", reason="module"})
        for: 1m
        labels:
          severity: warning
          scope: host
          reason: module
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} has a failing module: {{ with query (print `infiniband_port_phy_finding{finding="module"} and on (job, instance, device, port) infiniband_port_info` $at) }}{{ with first . }}{{ .Labels.quantity }} is {{ printf "%.4g" .Value }}{{ with .Labels.unit }} {{ . }}{{ end }}, {{ .Labels.bound }}{{ end }}{{ end }}{{ end }}
          description: |-
            Replace the module in the port that the summary names, or the whole cable if its modules are fixed to it.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandOpticsFailing
        expr: |-
          (
            max without (finding, quantity, unit, bound) (infiniband_port_phy_finding{finding="light"})
            unless on (job, instance, device, port) (infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_module_info))
          )
          unless on (job, instance, device, port) last_over_time(ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"}[3m])
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|OpticsFailing"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandOpticsFailing", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandOpticsFailing", severity="warning", scope="host", reason="light"})
        for: 1m
        labels:
          severity: warning
          scope: host
          reason: light
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} has a light level that is out of bounds: {{ with query (print `infiniband_port_phy_finding{finding="light"} and on (job, instance, device, port) infiniband_port_info` $at) }}{{ with first . }}{{ .Labels.quantity }} is {{ printf "%.4g" .Value }}{{ with .Labels.unit }} {{ . }}{{ end }}, {{ .Labels.bound }}{{ end }}{{ end }}{{ end }}
          description: |-
            Clean the fibre's connectors at both ends, and check the module at the far end. If the change is intended, run ibwatch accept {{ $labels.device }}:{{ $labels.port }}.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandModuleHot
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_phy_finding{finding="heat"}
              unless on (job, guid) ((infiniband_fabric_node_temperature_celsius >= infiniband_fabric_node_temperature_max_celsius
                or infiniband_fabric_node_temperature_celsius{sensor="chip"}
                >= infiniband_fabric_node_temperature_max_celsius - 10)
              and on (job, guid) infiniband_fabric_node_info{kind="switch"})
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|ModuleHot"})
            unless on (guid, port) ALERTS{alertname="InfiniBandModuleHot", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandModuleHot", severity="warning", scope="fabric", reason=""})
        for: 2m
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} has a hot module: {{ with query (printf `infiniband_fabric_port_phy_finding{finding="heat"} and on (job, instance, guid, port) infiniband_fabric_port_info{cable=%q}` $labels.cable) }}{{ with first . }}at {{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}, {{ .Labels.quantity }} is {{ printf "%.4g" .Value }}{{ with .Labels.unit }} {{ . }}{{ end }}, {{ .Labels.bound }}{{ end }}{{ end }}{{ end }}
          description: |-
            Check the airflow over the port. If the neighbouring modules are cool, replace this module.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandModuleHot
        expr: |-
          (
            max without (finding, quantity, unit, bound) (infiniband_port_phy_finding{finding="heat"})
            unless on (job, instance, device, port) (infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_module_info))
            unless on (job, instance, device) infiniband_temperature_celsius{sensor=~"(?i)module.*"}
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|ModuleHot"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandModuleHot", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandModuleHot", severity="warning", scope="host", reason=""})
        for: 2m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} has a hot module: {{ with query (print `infiniband_port_phy_finding{finding="heat"} and on (job, instance, device, port) infiniband_port_info` $at) }}{{ with first . }}{{ .Labels.quantity }} is {{ printf "%.4g" .Value }}{{ with .Labels.unit }} {{ . }}{{ end }}, {{ .Labels.bound }}{{ end }}{{ end }}{{ end }}
          description: |-
            Check the airflow over the port. If the neighbouring modules are cool, replace this module.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandLinkMarginal
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_phy_finding{finding="margin"}
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (job, cable) last_over_time(ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"}[3m])
          unless on (job, cable) last_over_time(ALERTS{alertname="InfiniBandOpticsFailing", alertstate="firing"}[3m])
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|LinkMarginal"})
            unless on (guid, port) ALERTS{alertname="InfiniBandLinkMarginal", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandLinkMarginal", severity="warning", scope="fabric", reason=""})
        for: 2m
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} is losing its FEC margin: {{ with query (printf `infiniband_fabric_port_phy_finding{finding="margin"} and on (job, instance, guid, port) infiniband_fabric_port_info{cable=%q}` $labels.cable) }}{{ with first . }}at {{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}, {{ .Labels.quantity }} is {{ printf "%.4g" .Value }}{{ with .Labels.unit }} {{ . }}{{ end }}, {{ .Labels.bound }}{{ end }}{{ end }}{{ end }}
          description: |-
            At the next chance, clean and reseat both ends. If the ratio stays high, replace the cable.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandLinkMarginal
        expr: |-
          (
            max without (finding, quantity, unit, bound) (infiniband_port_phy_finding{finding="margin"})
            unless on (job, instance, device, port) (infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_module_info))
          )
          unless on (job, instance, device, port) last_over_time(ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"}[3m])
          unless on (job, instance, device, port) last_over_time(ALERTS{alertname="InfiniBandOpticsFailing", alertstate="firing"}[3m])
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|LinkMarginal"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandLinkMarginal", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandLinkMarginal", severity="warning", scope="host", reason=""})
        for: 2m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} is losing its FEC margin: {{ with query (print `infiniband_port_phy_finding{finding="margin"} and on (job, instance, device, port) infiniband_port_info` $at) }}{{ with first . }}{{ .Labels.quantity }} is {{ printf "%.4g" .Value }}{{ with .Labels.unit }} {{ . }}{{ end }}, {{ .Labels.bound }}{{ end }}{{ end }}{{ end }}
          description: |-
            At the next chance, clean and reseat both ends. If the ratio stays high, replace the cable.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandSlowReceiver
        expr: |-
          (
            max by (job, cable) (
              max by (job, instance, guid, port) (
                max by (job, instance, guid, port) (infiniband_fabric_port_stalled_ratio >= 0.5)
                  >= 4 * max by (job, instance, guid, port) (infiniband_fabric_congestion_root_sending_ratio)
                and on (job, instance, guid, port) infiniband_fabric_congestion_root_info{kind="slow_receiver"}
                unless on (job, instance, guid, port) infiniband_fabric_port_peer_unresponsive
              )
              * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
            )
            * on (job, cable) group_right ()
            max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
              infiniband_fabric_port_info{side="a"})
            or (
              max by (job, cable) (
                max by (job, instance, guid, port) (
                  (infiniband_fabric_port_state unless infiniband_fabric_port_stalled_ratio
                    or infiniband_fabric_port_peer_unresponsive
                    or (sum_over_time(ibwatch:infiniband_fabric_port_discards:increase1m[15m])
                    unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                      max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_discards:increase1m)[15m:1m])))) >= 100)
                  and on (job, instance, guid, port) infiniband_fabric_port_info{side="a"}
                  unless on (job, instance, guid, port) infiniband_fabric_port_state == 1
                )
                * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
              )
              * on (job, cable) group_right ()
              max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
                infiniband_fabric_port_info{side="a"})
              and on (job, cable) ALERTS{alertname="InfiniBandSlowReceiver", alertstate="firing"}
            )
          )
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|SlowReceiver"})
            unless on (guid, port) ALERTS{alertname="InfiniBandSlowReceiver", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandSlowReceiver", severity="warning", scope="fabric", reason=""})
        for: 2m
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ $labels.peer_node }} takes packets slowly and holds up traffic on {{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }}; check the adapter's PCIe link{{ end }}
          description: |-
            Run ibwatch check on that host, and look at its adapter's PCIe link, at the IOMMU and at what loads its memory.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandCounterSaturated
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              max without (counter) (infiniband_fabric_port_counter_saturated{counter=~"excessive_buffer_overrun_errors|fec_uncorrectable_blocks|link_downed|link_error_recoveries|local_link_integrity_errors|receive_errors|symbol_errors|transmit_discards"})
              unless infiniband_fabric_port_state == 1
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|CounterSaturated"})
            unless on (guid, port) ALERTS{alertname="InfiniBandCounterSaturated", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandCounterSaturated", severity="warning", scope="fabric", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot count new errors, as counters are full: {{ range $i, $_ := query (printf `max by (counter, side, guid, node, port) (infiniband_fabric_port_counter_saturated{counter=~"excessive_buffer_overrun_errors|fec_uncorrectable_blocks|link_downed|link_error_recoveries|local_link_integrity_errors|receive_errors|symbol_errors|transmit_discards"} * on (job, instance, guid, port) group_left (side) infiniband_fabric_port_info{cable=%q})` $labels.cable) | sortByLabel "side" | sortByLabel "counter" }}{{ if $i }}, {{ end }}{{ .Labels.counter }} at {{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}{{ end }}{{ end }}
          description: |-
            Clear the port's counters with perfquery -R, and watch whether they rise again.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandCounterSaturated
        expr: |-
          (
            max without (counter) (infiniband_port_counter_saturated{counter=~"excessive_buffer_overrun_errors|fec_uncorrectable_blocks|link_downed|link_error_recoveries|local_link_integrity_errors|receive_errors|symbol_errors|transmit_discards"})
            unless infiniband_port_state == 1
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_symbol_errors_total))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|CounterSaturated"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandCounterSaturated", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandCounterSaturated", severity="warning", scope="host", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot count new errors, as counters are full: {{ range $i, $_ := query (print `infiniband_port_counter_saturated{counter=~"excessive_buffer_overrun_errors|fec_uncorrectable_blocks|link_downed|link_error_recoveries|local_link_integrity_errors|receive_errors|symbol_errors|transmit_discards"} and on (job, instance, device, port) infiniband_port_info` $at) | sortByLabel "counter" }}{{ if $i }}, {{ end }}{{ .Labels.counter }}{{ end }}{{ end }}
          description: |-
            Clear the port's counters with perfquery -R, and watch whether they rise again.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandCablingChanged
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_cabling_changed and infiniband_fabric_port_state > 1
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|CablingChanged"})
            unless on (guid, port) ALERTS{alertname="InfiniBandCablingChanged", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandCablingChanged", severity="warning", scope="fabric", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}the cabling has changed at {{ with query (printf `infiniband_fabric_port_info{cable=%q, expected_peer_guid!=""}` $labels.cable) | sortByLabel "side" }}{{ with first . }}{{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}: expected {{ template "node" (args .Labels.expected_peer_node .Labels.expected_peer_guid) }}{{ with .Labels.expected_peer_port }} port {{ . }}{{ end }}, found {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }}
          description: |-
            Put the cable back. If the change is intended, run ibwatch accept {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandCablingChanged
        expr: |-
          (
            infiniband_port_cabling_changed and infiniband_port_state > 1
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_state))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|CablingChanged"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandCablingChanged", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandCablingChanged", severity="warning", scope="host", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}the cabling has changed at {{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}: expected {{ template "node" (args .Labels.expected_peer_node .Labels.expected_peer_guid) }}{{ with .Labels.expected_peer_port }} port {{ . }}{{ end }}, found {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }}
          description: |-
            Put the cable back. If the change is intended, run ibwatch accept {{ $labels.device }}:{{ $labels.port }}.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandDuplicateAddress
        expr: |-
          max by (job, cluster, guid, node, switch_guid) (
            infiniband_fabric_node_duplicate_guid
          )
          unless on (guid) (
            (infiniband_fabric_node_silenced{alert=~"|DuplicateAddress"})
            unless on (guid) ALERTS{alertname="InfiniBandDuplicateAddress", alertstate="firing"})
          or on (job, guid) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandDuplicateAddress", severity="critical", scope="fabric", reason="guid"})
        for: 1m
        labels:
          severity: critical
          scope: fabric
          reason: guid
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }} cannot be seen at present, so this alert is held{{ else }}GUID {{ $labels.guid }} of {{ template "node" (args $labels.node $labels.guid) }} is on the fabric twice; see {{ range $i, $_ := query (printf `max by (guid, node, port, subnet) (infiniband_fabric_port_peer_duplicate == 1 and on (job, instance, guid, port) infiniband_fabric_port_info{peer_guid=%q})` $labels.guid) | sortByLabel "guid" }}{{ if lt $i 8 }}{{ if $i }}, {{ end }}{{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}{{ else if eq $i 8 }}, and more{{ end }}{{ end }}{{ end }}
          description: |-
            Give one node another GUID; for a LID, look for a second subnet manager and restart the master.
          jobs: *jobs_of_cable

      - alert: InfiniBandDuplicateAddress
        expr: |-
          max by (job, cluster, subnet) (
            infiniband_fabric_node_duplicate_lid
            * on (job, instance, guid) group_left (subnet) topk by (job, instance, guid) (1, infiniband_fabric_node_info)
          )
          unless on (subnet) (
            (infiniband_fabric_silenced{alert=~"|DuplicateAddress"})
            unless on (subnet) ALERTS{alertname="InfiniBandDuplicateAddress", alertstate="firing"})
          or on (job, subnet) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandDuplicateAddress", severity="critical", scope="fabric", reason="lid"})
        for: 1m
        labels:
          severity: critical
          scope: fabric
          reason: lid
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} cannot be seen at present, so this alert is held{{ else }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} has given out a LID twice, among {{ range $i, $_ := query (printf `max by (guid, node, port, subnet) (infiniband_fabric_node_duplicate_lid == 1 and on (job, instance, guid) infiniband_fabric_node_info{subnet=%q})` $labels.subnet) | sortByLabel "guid" }}{{ if lt $i 8 }}{{ if $i }}, {{ end }}{{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}{{ else if eq $i 8 }}, and more{{ end }}{{ end }}{{ end }}
          description: |-
            Give one node another GUID; for a LID, look for a second subnet manager and restart the master.

      - alert: InfiniBandNoMasterSM
        expr: |-
          max by (job, cluster, subnet) (
            infiniband_fabric_master_sms == 0
          )
          unless on (subnet) (
            (infiniband_fabric_silenced{alert=~"|NoMasterSM"})
            unless on (subnet) ALERTS{alertname="InfiniBandNoMasterSM", alertstate="firing"})
          or on (job, subnet) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandNoMasterSM", severity="critical", scope="fabric", reason=""})
        for: 2m
        labels:
          severity: critical
          scope: fabric
        annotations:
          summary: |-
            {{ $at := printf "{subnet=%q}" $labels.subnet }}{{ if lt $value -1e300 }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} cannot be seen at present, so this alert is held{{ else }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} has no master subnet manager{{ with query (print "infiniband_fabric_links_inactive" $at " > 0") }}; links that wait to be activated: {{ first . | value | printf "%.0f" }}{{ end }}{{ with query (print "infiniband_fabric_nodes_unreachable" $at " > 0") }}; nodes that have no route: {{ first . | value | printf "%.0f" }}{{ end }}{{ end }}
          description: |-
            Start the subnet manager. Until then no link can come up and no route can change.

      - alert: InfiniBandNoMasterSM
        expr: |-
          (
            infiniband_sm_up == 0 and infiniband_port_state == 4
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_state))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|NoMasterSM"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandNoMasterSM", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandNoMasterSM", severity="critical", scope="host", reason=""})
        for: 2m
        labels:
          severity: critical
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}the subnet manager of {{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }} does not answer as the master{{ end }}
          description: |-
            Start the subnet manager. Until then no link can come up and no route can change.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandMultipleMasterSMs
        expr: |-
          max by (job, cluster, subnet) (
            infiniband_fabric_master_sms > 1
          )
          unless on (subnet) (
            (infiniband_fabric_silenced{alert=~"|MultipleMasterSMs"})
            unless on (subnet) ALERTS{alertname="InfiniBandMultipleMasterSMs", alertstate="firing"})
          or on (job, subnet) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandMultipleMasterSMs", severity="critical", scope="fabric", reason=""})
        for: 1m
        labels:
          severity: critical
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} cannot be seen at present, so this alert is held{{ else }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} has {{ printf "%.0f" $value }} master subnet managers, on {{ range $i, $_ := query (printf `max by (guid, node, port, subnet) (infiniband_fabric_sm_state == 3 and on (job, instance, subnet, guid, port) infiniband_fabric_sm_info{subnet=%q})` $labels.subnet) | sortByLabel "guid" }}{{ if lt $i 8 }}{{ if $i }}, {{ end }}{{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}{{ else if eq $i 8 }}, and more{{ end }}{{ end }}{{ end }}
          description: |-
            Stop the one that should not run, or give both the same sm_key.

      - alert: InfiniBandSMFailover
        expr: |-
          max by (job, cluster, subnet) (
            increase(infiniband_fabric_master_changes_total[15m]) > 0
            and infiniband_fabric_master_sms > 0
          )
          unless on (subnet) (
            (infiniband_fabric_silenced{alert=~"|SMFailover"})
            unless on (subnet) ALERTS{alertname="InfiniBandSMFailover", alertstate="firing"})
          or on (job, subnet) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandSMFailover", severity="warning", scope="fabric", reason=""})
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} cannot be seen at present, so this alert is held{{ else }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} has a new master subnet manager, on {{ range $i, $_ := query (printf `max by (guid, node, port, subnet) (infiniband_fabric_sm_state == 3 and on (job, instance, subnet, guid, port) infiniband_fabric_sm_info{subnet=%q})` $labels.subnet) | sortByLabel "guid" }}{{ if lt $i 8 }}{{ if $i }}, {{ end }}{{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}{{ else if eq $i 8 }}, and more{{ end }}{{ end }}{{ end }}
          description: |-
            Find out why the former master stopped, and start it again.

      - alert: InfiniBandNoStandbySM
        expr: |-
          max by (job, cluster, subnet) (
            infiniband_fabric_standby_sms == 0 and infiniband_fabric_master_sms == 1
            and infiniband_fabric_standby_sm_known == 1
            unless increase(infiniband_fabric_master_changes_total[15m]) > 0
          )
          unless on (subnet) (
            (infiniband_fabric_silenced{alert=~"|NoStandbySM"})
            unless on (subnet) ALERTS{alertname="InfiniBandNoStandbySM", alertstate="firing"})
          or on (job, subnet) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandNoStandbySM", severity="warning", scope="fabric", reason="lost"})
        for: 5m
        labels:
          severity: warning
          scope: fabric
          reason: lost
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} cannot be seen at present, so this alert is held{{ else }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} has lost its standby subnet manager; only {{ range $i, $_ := query (printf `max by (guid, node, port, subnet) (infiniband_fabric_sm_state == 3 and on (job, instance, subnet, guid, port) infiniband_fabric_sm_info{subnet=%q})` $labels.subnet) | sortByLabel "guid" }}{{ if lt $i 8 }}{{ if $i }}, {{ end }}{{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}{{ else if eq $i 8 }}, and more{{ end }}{{ end }} is left{{ end }}
          description: |-
            Start a second subnet manager with a lower priority. If one was retired, run ibwatch accept with the name of its host.

      - alert: InfiniBandNoStandbySM
        expr: |-
          max by (job, cluster, subnet) (
            infiniband_fabric_standby_sms == 0 and infiniband_fabric_master_sms == 1
          )
          unless on (job, subnet) max by (job, cluster, subnet) (
            infiniband_fabric_standby_sms == 0 and infiniband_fabric_master_sms == 1
            and infiniband_fabric_standby_sm_known == 1
            unless increase(infiniband_fabric_master_changes_total[15m]) > 0
          )
          unless on (subnet) (
            (infiniband_fabric_silenced{alert=~"|NoStandbySM"})
            unless on (subnet) ALERTS{alertname="InfiniBandNoStandbySM", alertstate="firing"})
          or on (job, subnet) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandNoStandbySM", severity="info", scope="fabric", reason=""})
        for: 5m
        labels:
          severity: info
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} cannot be seen at present, so this alert is held{{ else }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} has no standby for the subnet manager on {{ range $i, $_ := query (printf `max by (guid, node, port, subnet) (infiniband_fabric_sm_state == 3 and on (job, instance, subnet, guid, port) infiniband_fabric_sm_info{subnet=%q})` $labels.subnet) | sortByLabel "guid" }}{{ if lt $i 8 }}{{ if $i }}, {{ end }}{{ template "node" (args .Labels.node .Labels.guid) }}{{ with .Labels.port }} port {{ . }}{{ end }}{{ else if eq $i 8 }}, and more{{ end }}{{ end }}{{ end }}
          description: |-
            Start a second subnet manager with a lower priority. If one was retired, run ibwatch accept with the name of its host.

      - alert: InfiniBandRouteBroken
        expr: |-
          (
            max by (job, cluster, guid, node) (
              infiniband_fabric_routing_pairs_cut > 0
            )
            or (
              max by (job, cluster, guid, node) (
                (last_over_time(infiniband_fabric_routing_pairs_cut[1d]) > 0 or infiniband_fabric_routing_info * 0)
                and on (job, instance, guid) infiniband_fabric_routing_info unless on (job, instance, guid) infiniband_fabric_routing_pairs_cut
              )
              and on (job, guid) ALERTS{alertname="InfiniBandRouteBroken", alertstate="firing"}
            )
          )
          unless on (guid) (
            (infiniband_fabric_node_silenced{alert=~"|RouteBroken"})
            unless on (guid) ALERTS{alertname="InfiniBandRouteBroken", alertstate="firing"})
          or on (job, guid) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandRouteBroken", severity="critical", scope="fabric", reason=""})
        for: 1m
        labels:
          severity: critical
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{guid=%q}" $labels.guid }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }} cannot be seen at present, so this alert is held{{ else }}switch {{ template "node" (args $labels.node $labels.guid) }} {{ with query (print "infiniband_fabric_routing_info" $at) }}{{ with first . }}{{ .Labels.finding }}{{ end }}{{ end }}; pairs of hosts cut: {{ printf "%.0f" $value }}{{ end }}
          description: |-
            Read the subnet manager's log, and have it route again; OpenSM does so on SIGHUP. If the table stays wrong, restart the switch.
          jobs: *jobs_of_cable

      - alert: InfiniBandCreditLoop
        expr: |-
          (
            max by (job, cluster, subnet) (
              infiniband_fabric_credit_loop_ports > 0
            )
            or (
              max by (job, cluster, subnet) (
                (last_over_time(infiniband_fabric_credit_loop_ports[1d]) > 0 or infiniband_fabric_credit_loop_info * 0)
                and on (job, instance, subnet) infiniband_fabric_credit_loop_info unless on (job, instance, subnet) infiniband_fabric_credit_loop_ports
              )
              and on (job, subnet) ALERTS{alertname="InfiniBandCreditLoop", alertstate="firing"}
            )
          )
          unless on (subnet) (
            (infiniband_fabric_silenced{alert=~"|CreditLoop"})
            unless on (subnet) ALERTS{alertname="InfiniBandCreditLoop", alertstate="firing"})
          or on (job, subnet) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandCreditLoop", severity="warning", scope="fabric", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ $at := printf "{subnet=%q}" $labels.subnet }}{{ if lt $value -1e300 }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} cannot be seen at present, so this alert is held{{ else }}subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} has a possible credit loop: {{ with query (print "infiniband_fabric_credit_loop_info" $at) }}{{ with first . }}{{ .Labels.cycle }}{{ end }}{{ end }}{{ end }}
          description: |-
            See in the subnet manager's log whether its routing engine has fallen back to minhop, and choose an engine that fits the topology, such as updn.

      - alert: InfiniBandRoutesUnbalanced
        expr: |-
          (
            max by (job, cluster, guid, node) (
              infiniband_fabric_routing_excess_routes > 0
            )
            or (
              max by (job, cluster, guid, node) (
                (last_over_time(infiniband_fabric_routing_excess_routes[1d]) > 0 or infiniband_fabric_routing_info * 0)
                and on (job, instance, guid) infiniband_fabric_routing_info unless on (job, instance, guid) infiniband_fabric_routing_excess_routes
              )
              and on (job, guid) ALERTS{alertname="InfiniBandRoutesUnbalanced", alertstate="firing"}
            )
          )
          unless on (guid) (
            (infiniband_fabric_node_silenced{alert=~"|RoutesUnbalanced"})
            unless on (guid) ALERTS{alertname="InfiniBandRoutesUnbalanced", alertstate="firing"})
          or on (job, guid) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandRoutesUnbalanced", severity="info", scope="fabric", reason=""})
        for: 5m
        labels:
          severity: info
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{guid=%q}" $labels.guid }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }} cannot be seen at present, so this alert is held{{ else }}switch {{ template "node" (args $labels.node $labels.guid) }} {{ with query (print "infiniband_fabric_routing_info" $at) }}{{ with first . }}{{ .Labels.imbalance }}{{ end }}{{ end }}{{ end }}
          description: |-
            Have the subnet manager route from scratch, or use an engine that balances this topology.
          jobs: *jobs_of_cable

      - alert: InfiniBandPartitionMismatch
        expr: |-
          (
            max by (job, cluster, guid, node, port) (
              infiniband_fabric_port_pkeys_mismatch unless infiniband_fabric_port_pkeys_covered
            )
            or (
              max by (job, cluster, guid, node, port) (
                infiniband_fabric_port_pkeys_unknown or infiniband_fabric_port_pkeys_covered
              )
              and on (job, guid, port) ALERTS{alertname="InfiniBandPartitionMismatch", alertstate="firing"}
            )
          )
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|PartitionMismatch"})
            unless on (guid, port) ALERTS{alertname="InfiniBandPartitionMismatch", alertstate="firing"})
          or on (job, guid, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPartitionMismatch", severity="warning", scope="fabric", reason="port"})
        for: 2m
        labels:
          severity: warning
          scope: fabric
          reason: port
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{guid=%q,port=%q}" $labels.guid $labels.port }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} has P_Keys that are not as {{ with query (print "infiniband_fabric_port_pkeys_info" $at) }}{{ with first . }}{{ .Labels.reference }}{{ end }}{{ end }}: {{ with query (print "infiniband_fabric_port_pkeys_info" $at) }}{{ with first . }}{{ .Labels.problem }}{{ end }}{{ end }}{{ end }}
          description: |-
            Check the port's GUID in the subnet manager's partition file, and have the subnet manager read the file again. If remembered keys were changed on purpose, run ibwatch accept {{ $labels.guid }}:{{ $labels.port }}.
          jobs: *jobs_of_cable

      - alert: InfiniBandPartitionMismatch
        expr: |-
          (
            max by (job, cluster, subnet) (
              infiniband_fabric_pkeys_mismatch
            )
            or (
              max by (job, cluster, subnet) (
                infiniband_fabric_pkeys_unknown
              )
              and on (job, subnet) ALERTS{alertname="InfiniBandPartitionMismatch", alertstate="firing"}
            )
          )
          unless on (subnet) (
            (infiniband_fabric_silenced{alert=~"|PartitionMismatch"})
            unless on (subnet) ALERTS{alertname="InfiniBandPartitionMismatch", alertstate="firing"})
          or on (job, subnet) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPartitionMismatch", severity="warning", scope="fabric", reason="subnet"})
        for: 2m
        labels:
          severity: warning
          scope: fabric
          reason: subnet
        annotations:
          summary: |-
            {{ $at := printf "{subnet=%q}" $labels.subnet }}{{ if lt $value -1e300 }}the P_Keys of subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ with query (print "infiniband_fabric_pkeys_mismatched_ports" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }} ports in subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} have P_Keys that are not as {{ with query (print "infiniband_fabric_pkeys_info" $at) }}{{ with first . }}{{ .Labels.reference }}{{ end }}{{ end }}: {{ with query (print "infiniband_fabric_pkeys_info" $at) }}{{ with first . }}{{ .Labels.problem }}{{ end }}{{ end }}{{ end }}
          description: |-
            Look in the master subnet manager's log for an error in its partition file, and have the subnet manager read the file again. If remembered keys were changed on purpose, run ibwatch accept.

      - alert: InfiniBandIPoIBGroupMismatch
        expr: |-
          (
            max by (job, cluster, guid, node, port) (
              infiniband_fabric_port_ipoib_group_mismatch unless infiniband_fabric_port_ipoib_group_covered
            )
            or (
              max by (job, cluster, guid, node, port) (
                infiniband_fabric_port_ipoib_group_unknown or infiniband_fabric_port_ipoib_group_covered
              )
              and on (job, guid, port) ALERTS{alertname="InfiniBandIPoIBGroupMismatch", alertstate="firing"}
            )
          )
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|IPoIBGroupMismatch"})
            unless on (guid, port) ALERTS{alertname="InfiniBandIPoIBGroupMismatch", alertstate="firing"})
          or on (job, guid, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandIPoIBGroupMismatch", severity="warning", scope="fabric", reason="port"})
        for: 2m
        labels:
          severity: warning
          scope: fabric
          reason: port
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{guid=%q,port=%q}" $labels.guid $labels.port }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot join the IPoIB broadcast group of partition {{ with query (print "infiniband_fabric_port_ipoib_group_info" $at) }}{{ with first . }}{{ .Labels.problem }}{{ end }}{{ end }}{{ end }}
          description: |-
            Mend the link, or lower the group's rate or MTU in the subnet manager's partition file.
          jobs: *jobs_of_cable

      - alert: InfiniBandIPoIBGroupMismatch
        expr: |-
          max by (job, cluster, subnet, pkey) (
            infiniband_fabric_ipoib_group_mismatch or infiniband_fabric_ipoib_group_unknown and on (job, subnet, pkey)
              ALERTS{alertname="InfiniBandIPoIBGroupMismatch", alertstate="firing", reason="group"}
          )
          unless on (subnet) (
            (infiniband_fabric_silenced{alert=~"|IPoIBGroupMismatch"})
            unless on (subnet) ALERTS{alertname="InfiniBandIPoIBGroupMismatch", alertstate="firing"})
          or on (job, subnet, pkey) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandIPoIBGroupMismatch", severity="warning", scope="fabric", reason="group"})
        for: 2m
        labels:
          severity: warning
          scope: fabric
          reason: group
        annotations:
          summary: |-
            {{ $at := printf "{subnet=%q,pkey=%q}" $labels.subnet $labels.pkey }}{{ if lt $value -1e300 }}the broadcast group of partition {{ $labels.pkey }} in subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} cannot be seen at present, so this alert is held{{ else }}the IPoIB broadcast group of partition {{ $labels.pkey }} in subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} shuts out {{ with query (print "infiniband_fabric_ipoib_group_info" $at) }}{{ with first . }}{{ .Labels.problem }}{{ end }}{{ end }}{{ end }}
          description: |-
            Lower the group's rate or MTU in the subnet manager's partition file, and restart the subnet manager.

      - alert: InfiniBandIPoIBGroupMismatch
        expr: |-
          max by (job, cluster, subnet, pkey) (
            infiniband_fabric_ipoib_group_suboptimal or infiniband_fabric_ipoib_group_unknown and on (job, subnet, pkey)
              ALERTS{alertname="InfiniBandIPoIBGroupMismatch", alertstate="firing", reason="suboptimal"}
          )
          unless on (subnet) (
            (infiniband_fabric_silenced{alert=~"|IPoIBGroupMismatch"})
            unless on (subnet) ALERTS{alertname="InfiniBandIPoIBGroupMismatch", alertstate="firing"})
          or on (job, subnet, pkey) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandIPoIBGroupMismatch", severity="info", scope="fabric", reason="suboptimal"})
        for: 2m
        labels:
          severity: info
          scope: fabric
          reason: suboptimal
        annotations:
          summary: |-
            {{ $at := printf "{subnet=%q,pkey=%q}" $labels.subnet $labels.pkey }}{{ if lt $value -1e300 }}the broadcast group of partition {{ $labels.pkey }} in subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} cannot be seen at present, so this alert is held{{ else }}the IPoIB broadcast group of partition {{ $labels.pkey }} in subnet {{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=""}` $labels.subnet) }}{{ first . | label "alias" }}{{ else }}{{ $labels.subnet }}{{ end }} runs at {{ with query (print "infiniband_fabric_ipoib_group_rate_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s, though {{ with query (print "infiniband_fabric_ipoib_group_info" $at) }}{{ with first . }}{{ .Labels.problem }}{{ end }}{{ end }}{{ end }}
          description: |-
            Nothing is broken: the rate bounds only multicast and broadcast traffic. A higher rate would shut out any slower port that is added later.

      - alert: InfiniBandPCIeDegraded
        expr: |-
          (
            (infiniband_pcie_hop_lanes < infiniband_pcie_hop_expected_lanes
              or infiniband_pcie_hop_speed_transfers_per_second
              < infiniband_pcie_hop_expected_speed_transfers_per_second)
            unless on (job, instance, device) (
              label_replace(infiniband_pcie_hop_lanes{hop="0", pci_address!~".*[.]0"},
                "pci_address", "$1.0", "pci_address", "(.*)[.].")
              and on (job, instance, pci_address) infiniband_pcie_hop_lanes{hop="0"})
          )
          unless on (job, instance, device) (
            (infiniband_device_silenced{alert=~"|PCIeDegraded"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|PCIeDegraded"})
            unless on (job, instance, device) ALERTS{alertname="InfiniBandPCIeDegraded", alertstate="firing"})
          or on (job, instance, device, hop, pci_address) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPCIeDegraded", severity="warning", scope="host", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ $at := printf "{instance=%q,device=%q,hop=%q}" $labels.instance $labels.device $labels.hop }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} PCIe hop {{ $labels.hop }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} has PCIe x{{ with query (print "infiniband_pcie_hop_lanes" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }} at {{ with query (print "infiniband_pcie_hop_speed_transfers_per_second" $at " * 1e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} GT/s on {{ $labels.pci_address }}, expected x{{ with query (print "infiniband_pcie_hop_expected_lanes" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }} at {{ with query (print "infiniband_pcie_hop_expected_speed_transfers_per_second" $at " * 1e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} GT/s{{ end }}
          description: |-
            Reseat the card and its riser, and check the slot's settings in the firmware.
          jobs: *jobs_of_port

      - alert: InfiniBandPCIeBottleneck
        expr: |-
          (
            ((max by (job, instance, device) (infiniband_port_rate_bytes_per_second unless infiniband_port_secondary)
              >= on (job, instance, device) group_right () 1.1 * infiniband_pcie_slot_bandwidth_bytes_per_second) * 8 / 1e9
              and infiniband_pcie_max_bandwidth_bytes_per_second >= 1.1 * infiniband_pcie_slot_bandwidth_bytes_per_second)
            unless on (job, instance, device) (
              ((max by (job, instance, device) (infiniband_port_rate_bytes_per_second unless infiniband_port_secondary)
              >= on (job, instance, device) group_right () 1.1 * infiniband_pcie_slot_bandwidth_bytes_per_second) * 8 / 1e9
              and infiniband_pcie_max_bandwidth_bytes_per_second >= 1.1 * infiniband_pcie_slot_bandwidth_bytes_per_second)
              * on (job, instance, device) group_left (first_device)
              topk by (job, instance, device) (1, infiniband_device_info{first_device!=""})
              and on (job, instance, first_device) label_replace(
              (max by (job, instance, device) (infiniband_port_rate_bytes_per_second unless infiniband_port_secondary)
              >= on (job, instance, device) group_right () 1.1 * infiniband_pcie_slot_bandwidth_bytes_per_second) * 8 / 1e9
              and infiniband_pcie_max_bandwidth_bytes_per_second >= 1.1 * infiniband_pcie_slot_bandwidth_bytes_per_second,
              "first_device", "$1", "device", "(.*)"))
            unless on (job, instance) infiniband_device_auxiliary
          )
          unless on (job, instance, device) (
            (infiniband_device_silenced{alert=~"|PCIeBottleneck"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|PCIeBottleneck"})
            unless on (job, instance, device) ALERTS{alertname="InfiniBandPCIeBottleneck", alertstate="firing"})
          or on (job, instance, device) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPCIeBottleneck", severity="warning", scope="host", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ $at := printf "{instance=%q,device=%q}" $labels.instance $labels.device }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} has a {{ printf "%.0f" $value }} Gb/s port behind PCIe that carries {{ with query (print "infiniband_pcie_slot_bandwidth_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s{{ end }}
          description: |-
            Move the card to a wider or newer slot. On a Socket Direct card, check the auxiliary card.
          jobs: *jobs_of_port

      - alert: InfiniBandAdapterHot
        expr: |-
          (
            (infiniband_temperature_celsius >= infiniband_temperature_max_celsius
              or infiniband_temperature_celsius >= infiniband_temperature_critical_celsius
              or infiniband_temperature_celsius{sensor!~"(?i)module.*"}
              >= infiniband_temperature_critical_celsius - 10)
            unless on (job, instance, device, sensor) (
              (infiniband_temperature_celsius >= infiniband_temperature_max_celsius
              or infiniband_temperature_celsius >= infiniband_temperature_critical_celsius
              or infiniband_temperature_celsius{sensor!~"(?i)module.*"}
              >= infiniband_temperature_critical_celsius - 10)
              * on (job, instance, device) group_left (first_device)
              topk by (job, instance, device) (1, infiniband_device_info{first_device!=""})
              and on (job, instance, first_device, sensor) label_replace(
              infiniband_temperature_celsius >= infiniband_temperature_max_celsius
              or infiniband_temperature_celsius >= infiniband_temperature_critical_celsius
              or infiniband_temperature_celsius{sensor!~"(?i)module.*"}
              >= infiniband_temperature_critical_celsius - 10,
              "first_device", "$1", "device", "(.*)"))
          )
          unless on (job, instance, device) (
            (infiniband_device_silenced{alert=~"|AdapterHot"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|AdapterHot"})
            unless on (job, instance, device) ALERTS{alertname="InfiniBandAdapterHot", alertstate="firing"})
          or on (job, instance, device, sensor) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandAdapterHot", severity="warning", scope="host", reason=""})
        for: 2m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} sensor {{ $labels.sensor }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} is at {{ printf "%.0f" $value }} C on sensor {{ $labels.sensor }}, near its limit{{ end }}
          description: |-
            Check the fans and the airflow over the card.
          jobs: *jobs_of_port

      - alert: InfiniBandSwitchHot
        expr: |-
          max by (job, cluster, guid, node, switch_guid) (
            (infiniband_fabric_node_temperature_celsius >= infiniband_fabric_node_temperature_max_celsius
              or infiniband_fabric_node_temperature_celsius{sensor="chip"}
              >= infiniband_fabric_node_temperature_max_celsius - 10)
            and on (job, guid) infiniband_fabric_node_info{kind="switch"}
          )
          unless on (guid) (
            (infiniband_fabric_node_silenced{alert=~"|SwitchHot"})
            unless on (guid) ALERTS{alertname="InfiniBandSwitchHot", alertstate="firing"})
          or on (job, guid) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandSwitchHot", severity="warning", scope="fabric", reason=""})
        for: 2m
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }} cannot be seen at present, so this alert is held{{ else }}switch {{ template "node" (args $labels.node $labels.guid) }} is at {{ printf "%.0f" $value }} C, near its limit{{ end }}
          description: |-
            Check the switch's fans, the direction of its airflow, and the temperature of the aisle.
          jobs: *jobs_of_cable

      - alert: InfiniBandFanFailed
        expr: |-
          max by (job, cluster, guid, node, switch_guid) (
            infiniband_fabric_node_fan_up == 0
          )
          unless on (guid) (
            (infiniband_fabric_node_silenced{alert=~"|FanFailed"})
            unless on (guid) ALERTS{alertname="InfiniBandFanFailed", alertstate="firing"})
          or on (job, guid) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandFanFailed", severity="warning", scope="fabric", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }} cannot be seen at present, so this alert is held{{ else }}switch {{ template "node" (args $labels.node $labels.guid) }} has a fan that is stopped or too slow: fan {{ range $i, $_ := query (printf `max by (guid, node, port, fan) (infiniband_fabric_node_fan_up{guid=%q} == 0)` $labels.guid) | sortByLabel "fan" }}{{ if lt $i 8 }}{{ if $i }}, {{ end }}{{ .Labels.fan }}{{ else if eq $i 8 }}, and more{{ end }}{{ end }}{{ end }}
          description: |-
            Reseat the fan unit whose lamp shows a fault, and then replace it. One unit can hold two fans.
          jobs: *jobs_of_cable

      - alert: InfiniBandPowerSupplyFailed
        expr: |-
          max by (job, cluster, guid, node, switch_guid) (
            infiniband_fabric_node_power_supply_up == 0
          )
          unless on (guid) (
            (infiniband_fabric_node_silenced{alert=~"|PowerSupplyFailed"})
            unless on (guid) ALERTS{alertname="InfiniBandPowerSupplyFailed", alertstate="firing"})
          or on (job, guid) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandPowerSupplyFailed", severity="warning", scope="fabric", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }} cannot be seen at present, so this alert is held{{ else }}switch {{ template "node" (args $labels.node $labels.guid) }} gets no power from supply {{ range $i, $_ := query (printf `max by (guid, node, port, supply) (infiniband_fabric_node_power_supply_up{guid=%q} == 0)` $labels.guid) | sortByLabel "supply" }}{{ if lt $i 8 }}{{ if $i }}, {{ end }}{{ .Labels.supply }}{{ else if eq $i 8 }}, and more{{ end }}{{ end }}{{ end }}
          description: |-
            Check that supply's cord and its feed, and then replace the supply.
          jobs: *jobs_of_cable

      - alert: InfiniBandBondDegraded
        expr: |-
          (
            infiniband_bond_members_up < infiniband_bond_members
            unless (infiniband_bond_up == 0 or infiniband_bond_members_up == 0 or infiniband_bond_stuck)
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|BondDegraded"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|BondDegraded"})
            unless on (job, instance) ALERTS{alertname="InfiniBandBondDegraded", alertstate="firing"})
          or on (job, instance, bond) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandBondDegraded", severity="warning", scope="host", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ $at := printf "{instance=%q,bond=%q}" $labels.instance $labels.bond }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.bond }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.bond }} runs on {{ printf "%.0f" $value }} of {{ with query (print "infiniband_bond_members" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }} members, without {{ range $i, $_ := query (printf `max by (guid, node, port, member) (infiniband_bond_member_up == 0 and on (job, instance, bond, member) infiniband_bond_member_info{bond=%q, instance=%q})` $labels.bond $labels.instance) | sortByLabel "member" }}{{ if lt $i 8 }}{{ if $i }}, {{ end }}{{ .Labels.member }}{{ else if eq $i 8 }}, and more{{ end }}{{ end }}{{ end }}
          description: |-
            Check that member's cable and, under LACP, the switch's side of the aggregate.
          jobs: *jobs_of_port

      - alert: InfiniBandBondDegraded
        expr: |-
          (
            infiniband_bond_member_speed_bytes_per_second
              < infiniband_bond_member_expected_speed_bytes_per_second
            unless infiniband_bond_member_up == 0
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|BondDegraded"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|BondDegraded"})
            unless on (job, instance) ALERTS{alertname="InfiniBandBondDegraded", alertstate="firing"})
          or on (job, instance, bond, member) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandBondDegraded", severity="warning", scope="host", reason="speed"})
        for: 1m
        labels:
          severity: warning
          scope: host
          reason: speed
        annotations:
          summary: |-
            {{ $at := printf "{instance=%q,bond=%q,member=%q}" $labels.instance $labels.bond $labels.member }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.bond }} member {{ $labels.member }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.bond }} member {{ $labels.member }} runs at {{ with query (print "infiniband_bond_member_speed_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s, expected {{ with query (print "infiniband_bond_member_expected_speed_bytes_per_second" $at " * 8e-9") }}{{ first . | value | printf "%.4g" }}{{ end }} Gb/s{{ end }}
          description: |-
            Reseat both ends of that member's cable, then replace the cable. Check the speed of the switch's port.
          jobs: *jobs_of_port

      - alert: InfiniBandBondDegraded
        expr: |-
          (
            infiniband_bond_member_has_address == 1
          )
          unless on (job, instance, bond, member) (
            infiniband_bond_member_speed_bytes_per_second
              < infiniband_bond_member_expected_speed_bytes_per_second
            unless infiniband_bond_member_up == 0
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|BondDegraded"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|BondDegraded"})
            unless on (job, instance) ALERTS{alertname="InfiniBandBondDegraded", alertstate="firing"})
          or on (job, instance, bond, member) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandBondDegraded", severity="warning", scope="host", reason="address"})
        for: 1m
        labels:
          severity: warning
          scope: host
          reason: address
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.bond }} member {{ $labels.member }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.bond }} has an IP address left on its member {{ $labels.member }}{{ end }}
          description: |-
            Move the address to the bond. Traffic that is routed through a member does not fail over.
          jobs: *jobs_of_port

      - alert: InfiniBandBondDown
        expr: |-
          (
            (infiniband_bond_up == 0 or infiniband_bond_members_up == 0)
            and infiniband_bond_members > 0
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|BondDown"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|BondDown"})
            unless on (job, instance) ALERTS{alertname="InfiniBandBondDown", alertstate="firing"})
          or on (job, instance, bond) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandBondDown", severity="critical", scope="host", reason=""})
        for: 30s
        labels:
          severity: critical
          scope: host
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.bond }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.bond }} is down{{ end }}
          description: |-
            Check the members' links and the bond's min_links.
          jobs: *jobs_of_port

      - alert: InfiniBandBondDown
        expr: |-
          (
            infiniband_bond_stuck
          )
          unless on (job, instance, bond) (
            (infiniband_bond_up == 0 or infiniband_bond_members_up == 0)
            and infiniband_bond_members > 0
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|BondDown"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|BondDown"})
            unless on (job, instance) ALERTS{alertname="InfiniBandBondDown", alertstate="firing"})
          or on (job, instance, bond) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandBondDown", severity="critical", scope="host", reason="unmonitored"})
        for: 30s
        labels:
          severity: critical
          scope: host
          reason: unmonitored
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.bond }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.bond }} cannot fail over from its dead member {{ range $i, $_ := query (printf `max by (guid, node, port, member) (infiniband_bond_member_up == 0 and on (job, instance, bond, member) infiniband_bond_member_info{bond=%q, instance=%q})` $labels.bond $labels.instance) | sortByLabel "member" }}{{ if lt $i 8 }}{{ if $i }}, {{ end }}{{ .Labels.member }}{{ else if eq $i 8 }}, and more{{ end }}{{ end }}, as miimon is 0{{ end }}
          description: |-
            Set miimon, to 100 for example, in the bond's configuration. Then check that member's cable.
          jobs: *jobs_of_port

      - alert: InfiniBandIPoIBDown
        expr: |-
          (
            infiniband_ipoib_carrier == 0 and infiniband_ipoib_enabled == 1
            and on (job, instance, device, port) (infiniband_port_state == 4 unless infiniband_sm_up == 0)
            unless on (job, instance, netdev) (infiniband_ipoib_info and on (job, instance, parent) label_replace(
              infiniband_ipoib_carrier == 0 and infiniband_ipoib_enabled == 1, "parent", "$1", "netdev", "(.*)"))
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|IPoIBDown"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandIPoIBDown", alertstate="firing"})
          or on (job, instance, netdev) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandIPoIBDown", severity="warning", scope="host", reason=""})
        for: 2m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ $at := printf "{instance=%q,netdev=%q}" $labels.instance $labels.netdev }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.netdev }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.netdev }} has no carrier on an Active port: it cannot join the broadcast group of partition {{ with query (print "infiniband_ipoib_info" $at) }}{{ with first . }}{{ .Labels.pkey }}{{ end }}{{ end }}{{ with query (print "infiniband_ipoib_pkey_missing" $at) }}{{ with first . }}, whose P_Key is missing from the port{{ end }}{{ end }}{{ end }}
          description: |-
            In the subnet manager's partition file, check that the port is a member of this partition, and that the partition has an IPoIB broadcast group whose rate and MTU the port can meet.
          jobs: *jobs_of_port

      - alert: InfiniBandIPoIBMisconfigured
        expr: |-
          (
            infiniband_ipoib_connected_mode != infiniband_ipoib_expected_connected_mode
            unless infiniband_ipoib_enabled == 0
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|IPoIBMisconfigured"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandIPoIBMisconfigured", alertstate="firing"})
          or on (job, instance, netdev) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandIPoIBMisconfigured", severity="warning", scope="host", reason="mode"})
        for: 5m
        labels:
          severity: warning
          scope: host
          reason: mode
        annotations:
          summary: |-
            {{ $at := printf "{instance=%q,netdev=%q}" $labels.instance $labels.netdev }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.netdev }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.netdev }} is in {{ with query (print "infiniband_ipoib_info" $at) }}{{ with first . }}{{ .Labels.mode }}{{ end }}{{ end }} mode, which is not the expected one{{ end }}
          description: |-
            Set the mode first and then the MTU, 65520 in connected mode, in the interface's configuration.
          jobs: *jobs_of_port

      - alert: InfiniBandIPoIBMisconfigured
        expr: |-
          (
            infiniband_ipoib_mtu_bytes != infiniband_ipoib_expected_mtu_bytes
            unless infiniband_ipoib_connected_mode != infiniband_ipoib_expected_connected_mode
            unless infiniband_ipoib_enabled == 0
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|IPoIBMisconfigured"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandIPoIBMisconfigured", alertstate="firing"})
          or on (job, instance, netdev) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandIPoIBMisconfigured", severity="warning", scope="host", reason="mtu"})
        for: 5m
        labels:
          severity: warning
          scope: host
          reason: mtu
        annotations:
          summary: |-
            {{ $at := printf "{instance=%q,netdev=%q}" $labels.instance $labels.netdev }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.netdev }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.netdev }} has MTU {{ with query (print "infiniband_ipoib_mtu_bytes" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }}, expected {{ with query (print "infiniband_ipoib_expected_mtu_bytes" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }}{{ end }}
          description: |-
            Set the mode first and then the MTU, 65520 in connected mode, in the interface's configuration.
          jobs: *jobs_of_port

      - alert: InfiniBandIPoIBMisconfigured
        expr: |-
          (
            infiniband_ipoib_mtu_bytes <= 4092 and infiniband_ipoib_connected_mode == 1
            unless infiniband_ipoib_expected_mtu_bytes
            unless infiniband_ipoib_connected_mode != infiniband_ipoib_expected_connected_mode
            unless infiniband_ipoib_enabled == 0
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|IPoIBMisconfigured"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandIPoIBMisconfigured", alertstate="firing"})
          or on (job, instance, netdev) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandIPoIBMisconfigured", severity="warning", scope="host", reason="datagram_mtu"})
        for: 5m
        labels:
          severity: warning
          scope: host
          reason: datagram_mtu
        annotations:
          summary: |-
            {{ $at := printf "{instance=%q,netdev=%q}" $labels.instance $labels.netdev }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.netdev }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.netdev }} is in connected mode but left at MTU {{ with query (print "infiniband_ipoib_mtu_bytes" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }}{{ end }}
          description: |-
            Set the mode first and then the MTU, 65520 in connected mode, in the interface's configuration.
          jobs: *jobs_of_port

      - alert: InfiniBandIPoIBMisconfigured
        expr: |-
          (
            (infiniband_tcp_receive_buffer_max_bytes < infiniband_tcp_transmit_buffer_max_bytes
              or infiniband_tcp_transmit_buffer_max_bytes) < infiniband_tcp_expected_buffer_max_bytes
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|IPoIBMisconfigured"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|IPoIBMisconfigured"})
            unless on (job, instance) ALERTS{alertname="InfiniBandIPoIBMisconfigured", alertstate="firing"})
          or on (job, instance) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandIPoIBMisconfigured", severity="warning", scope="host", reason="tcp_buffer"})
        for: 5m
        labels:
          severity: warning
          scope: host
          reason: tcp_buffer
        annotations:
          summary: |-
            {{ $at := printf "{instance=%q}" $labels.instance }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} TCP cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} limits TCP's buffers to {{ printf "%.0f" $value }} bytes, expected at least {{ with query (print "infiniband_tcp_expected_buffer_max_bytes" $at "") }}{{ first . | value | printf "%.0f" }}{{ end }}{{ end }}
          description: |-
            Raise net.core.rmem_max and net.core.wmem_max with sysctl, and keep them in /etc/sysctl.d.

      - alert: InfiniBandCollectorFailing
        expr: |-
          (
            ibwatch_collector_success == 0
            unless (ibwatch_collector_success{collector="fabric"}
              and on (job, instance) ibwatch_fabric_own_cable_down)
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|CollectorFailing"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|CollectorFailing"})
            unless on (job, instance) ALERTS{alertname="InfiniBandCollectorFailing", alertstate="firing"})
          or on (job, instance, collector) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandCollectorFailing", severity="warning", scope="host", reason=""})
        for: 5m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} collector {{ $labels.collector }} cannot be seen at present, so this alert is held{{ else }}ibwatch on {{ reReplaceAll ":[0-9]+$" "" $labels.instance }} cannot read the data of its {{ $labels.collector }} collector{{ range $i, $_ := query (printf `max by (guid, node, port, part) (ibwatch_collector_part_failing{collector=%q, instance=%q} == 1)` $labels.collector $labels.instance) | sortByLabel "part" }}{{ if not $i }} on {{ end }}{{ if lt $i 8 }}{{ if $i }}, {{ end }}{{ .Labels.part }}{{ else if eq $i 8 }}, and more{{ end }}{{ end }}{{ end }}
          description: |-
            Its log names the cause. Until that is mended, the alerts of this collector may be out of date.

      - alert: InfiniBandLimitedMember
        expr: |-
          (
            ibwatch_fabric_limited_member_ignoring_nodes > 0
          )
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|LimitedMember"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandLimitedMember", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandLimitedMember", severity="warning", scope="host", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }} is a limited member of the default partition, so {{ printf "%.0f" $value }} of the fabric's nodes give it no counters{{ end }}
          description: |-
            Make this port a full member of the default partition in the subnet manager's partition file.

      - alert: InfiniBandStateFileUnusable
        expr: |-
          (
            ibwatch_state_lost
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|StateFileUnusable"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|StateFileUnusable"})
            unless on (job, instance) ALERTS{alertname="InfiniBandStateFileUnusable", alertstate="firing"})
          or on (job, instance, file) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandStateFileUnusable", severity="warning", scope="host", reason="read"})
        for: 1m
        labels:
          severity: warning
          scope: host
          reason: read
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} state file {{ $labels.file }} cannot be seen at present, so this alert is held{{ else }}ibwatch on {{ reReplaceAll ":[0-9]+$" "" $labels.instance }} cannot read its state file {{ $labels.file }}{{ end }}
          description: |-
            The log of ibwatch names the cause. Restore a damaged file, or remove it once you have checked the network by other means.

      - alert: InfiniBandStateFileUnusable
        expr: |-
          (
            ibwatch_state_unwritable
            unless (ibwatch_state_unwritable{file="journal.db"} and on (job, instance) ibwatch_state_unwritable{file!~"journal.db|alerts.json"})
            unless (ibwatch_state_unwritable{file="alerts.json"} and on (job, instance) (
              ibwatch_state_unwritable{file="journal.db"} unless on (job, instance) ibwatch_state_unwritable{file!~"journal.db|alerts.json"}))
          )
          unless on (job, instance, file) (
            ibwatch_state_lost
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|StateFileUnusable"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|StateFileUnusable"})
            unless on (job, instance) ALERTS{alertname="InfiniBandStateFileUnusable", alertstate="firing"})
          or on (job, instance, file) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandStateFileUnusable", severity="warning", scope="host", reason="write"})
        for: 1m
        labels:
          severity: warning
          scope: host
          reason: write
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} state file {{ $labels.file }} cannot be seen at present, so this alert is held{{ else }}ibwatch on {{ reReplaceAll ":[0-9]+$" "" $labels.instance }} cannot write its state file {{ $labels.file }}{{ end }}
          description: |-
            The log of ibwatch names the cause. Restore a damaged file, or remove it once you have checked the network by other means.

      - alert: InfiniBandTopologyFileMismatch
        expr: |-
          (
            ibwatch_fabric_topology_file_foreign
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|TopologyFileMismatch"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|TopologyFileMismatch"})
            unless on (job, instance) ALERTS{alertname="InfiniBandTopologyFileMismatch", alertstate="firing"})
          or on (job, instance, file) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandTopologyFileMismatch", severity="warning", scope="host", reason=""})
        for: 1m
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} topology file {{ $labels.file }} cannot be seen at present, so this alert is held{{ else }}the topology file {{ $labels.file }} on {{ reReplaceAll ":[0-9]+$" "" $labels.instance }} describes another fabric{{ end }}
          description: |-
            Name the right file in fabric.topology, or save a new one with ibwatch topology.

      - alert: InfiniBandTopologyFileMismatch
        expr: |-
          max by (job, cluster, file) (
            ibwatch_fabric_plan_unmatched_cables
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|TopologyFileMismatch"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|TopologyFileMismatch"})
            unless on (job, instance) ALERTS{alertname="InfiniBandTopologyFileMismatch", alertstate="firing"})
          or on (job, file) -Inf * max without (alertstate) (
            ibwatch:state_alerts:unseen{alertname="InfiniBandTopologyFileMismatch", severity="warning", scope="fabric", reason="unmatched"})
        for: 1m
        labels:
          severity: warning
          scope: fabric
          reason: unmatched
        annotations:
          summary: |-
            {{ if lt $value -1e300 }}cabling plan {{ $labels.file }} cannot be seen at present, so this alert is held{{ else }}the fabric lacks {{ printf "%.0f" $value }} of the cables in the plan {{ $labels.file }}, or their names are ambiguous{{ end }}
          description: |-
            Run ibwatch verify on the plan to list them. Then connect the nodes, or correct the plan.

      - alert: InfiniBandExporterDown
        expr: |-
          (
            (
              up{job=~".*ibwatch.*"} == 0
              or up == 0 and on (job, instance) last_over_time(ibwatch_build_info[1h])
            )
            or (
              (
                up == 0
              )
              and on (job, instance) ALERTS{alertname="InfiniBandExporterDown", alertstate="firing"}
            )
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|ExporterDown"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|ExporterDown"})
            unless on (job, instance) ALERTS{alertname="InfiniBandExporterDown", alertstate="firing"})
        for: 5m
        labels:
          severity: warning
          scope: fleet
        annotations:
          summary: |-
            ibwatch on {{ reReplaceAll ":[0-9]+$" "" $labels.instance }} cannot be scraped
          description: |-
            Check that the host is up and ibwatch runs; Prometheus's target page gives the error.

      - alert: InfiniBandIPoIBMismatch
        expr: |-
          (
            round(1000 * (
              (infiniband_ipoib_mtu_bytes + infiniband_ipoib_connected_mode / 10
                unless infiniband_ipoib_enabled == 0)
              * on (job, instance, netdev) group_left (mode, pkey)
              topk by (job, instance, netdev) (1, infiniband_ipoib_info))) / 1000
            != on (job, cluster, pkey) group_left () round(1000 * quantile by (job, cluster, pkey) (0.5,
              (infiniband_ipoib_mtu_bytes + infiniband_ipoib_connected_mode / 10
                unless infiniband_ipoib_enabled == 0)
              * on (job, instance, netdev) group_left (mode, pkey)
              topk by (job, instance, netdev) (1, infiniband_ipoib_info))) / 1000
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|IPoIBMismatch"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandIPoIBMismatch", alertstate="firing"})
        for: 15m
        labels:
          severity: warning
          scope: fleet
        annotations:
          summary: |-
            {{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.netdev }} is in {{ $labels.mode }} mode at MTU {{ printf "%.0f" $value }}, unlike others in partition {{ $labels.pkey }}
          description: |-
            Give every host of the partition the same mode and MTU.

      - alert: InfiniBandFirmwareDrift
        expr: |-
          (
            count by (job, cluster, board_id) (
              count by (job, cluster, board_id, firmware_version) (
                infiniband_device_info{board_id!="", firmware_version!=""})) > 1
          )
          unless on (job, instance) (
            (ibwatch:infiniband_host:silenced{alert=~"|FirmwareDrift"} or ibwatch:infiniband_port:adapter_silenced{alert=~"|FirmwareDrift"})
            unless on (job, instance) ALERTS{alertname="InfiniBandFirmwareDrift", alertstate="firing"})
        for: 1h
        labels:
          severity: info
          scope: fleet
        annotations:
          summary: |-
            cards with board ID {{ $labels.board_id }} run {{ printf "%.0f" $value }} firmware versions
          description: |-
            Bring them to one version.

      - record: ibwatch:infiniband_sm:master
        expr: |-
          group by (job, cluster, instance, device, port, guid, peer_guid) (
            topk by (job, cluster, instance, device, port) (1, infiniband_sm_info{guid!=""}
              and on (job, cluster, instance, device, port) (infiniband_sm_state == 3 unless infiniband_port_secondary))
            * on (job, cluster, instance, device, port) group_left (peer_guid)
            topk by (job, cluster, instance, device, port) (1, infiniband_port_info or on (job, cluster, instance, device, port) infiniband_sm_state))

      - record: ibwatch:infiniband_sm:former_subnet
        expr: |-
          topk by (job, cluster, instance, device, port) (1, last_over_time(ibwatch:infiniband_sm:subnet[1h]))
          and on (job, instance) (up or infiniband_sm_up)
          unless on (job, cluster, instance, device, port) (ibwatch:infiniband_sm:master{peer_guid!=""}
            unless on (job, cluster, instance, device, port, peer_guid) topk by (job, cluster, instance, device, port) (1, last_over_time(ibwatch:infiniband_sm:subnet[1h])))

      - record: ibwatch:infiniband_sm:subnet_masters
        expr: |-
          group by (job, cluster, subnet, guid) (
            ibwatch:infiniband_sm:master * on (job, cluster, instance, device, port) group_left (subnet) ibwatch:infiniband_sm:former_subnet)

      - record: ibwatch:infiniband_sm:subnet
        expr: |-
          time() * group by (job, cluster, instance, device, port, peer_guid, subnet) (
            label_replace(ibwatch:infiniband_sm:former_subnet
              * on (job, cluster, subnet) group_left (guid) (ibwatch:infiniband_sm:subnet_masters
              and on (job, cluster, subnet) count by (job, cluster, subnet) (ibwatch:infiniband_sm:subnet_masters) == 1), "subnet", "$1", "guid", "(.*)")
            or on (job, cluster, instance, device, port) ibwatch:infiniband_sm:former_subnet
            or on (job, cluster, instance, device, port) label_replace(ibwatch:infiniband_sm:master, "subnet", "$1", "guid", "(.*)"))

      - alert: InfiniBandSubnetSplit
        expr: |-
          (
            max by (job, cluster, device, port) (
              group by (job, cluster, instance, device, port, subnet) (ibwatch:infiniband_sm:subnet and on (job, cluster, instance, device, port) ibwatch:infiniband_sm:master
                unless on (job, cluster, instance, device, port, subnet) label_replace(ibwatch:infiniband_sm:master, "subnet", "$1", "guid", "(.*)"))
              * on (job, cluster, subnet) group_left () count by (job, cluster, subnet) (ibwatch:infiniband_sm:subnet_masters)) > 1
          )
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|SubnetSplit"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandSubnetSplit", alertstate="firing"})
        for: 15m
        labels:
          severity: critical
          scope: fleet
        annotations:
          summary: |-
            hosts see {{ printf "%.0f" $value }} different master subnet managers on {{ $labels.device }} port {{ $labels.port }}
          description: |-
            Look for dead links between switches, and compare sminfo on a host of each side.

  - name: ibwatch-counters
    # The alerts add up one minute's increases, so this must stay as it is.
    interval: 1m
    rules:
      - record: ibwatch:counter_alerts:unseen
        expr: |-
          (ALERTS{alertname=~"InfiniBand.*", alertstate="firing", scope="host"} and on (job, instance) up == 0)
          or (ALERTS{alertname=~"InfiniBand.*", alertstate="firing", cable!=""}
          and on (job, cable) (
            infiniband_fabric_port_info{side="a"} unless on (job, cable) (
              infiniband_fabric_port_info and on (job, instance, guid, port) infiniband_fabric_port_state)))
          or (ALERTS{alertname=~"InfiniBand.*", alertstate="firing", scope="fabric", guid!="", cable=""}
          and on (job, guid) (
            infiniband_fabric_node_info{kind="switch"}
            unless on (job, guid) (infiniband_fabric_node_responsive or infiniband_fabric_node_lost)))
          or (ALERTS{alertname=~"InfiniBand.*", alertstate="firing", scope="fabric"}
          and on (job) (
            ibwatch_collector_success{collector="fabric"} == 0
            or ibwatch_collector_runs_total{collector="fabric"} == 0
            or up == 0 and on (job, instance) last_over_time(ibwatch_collector_success{collector="fabric"}[1d]))
          unless on (job, cable) infiniband_fabric_port_info{side="a"}
          unless on (job, guid, cable) infiniband_fabric_node_info
          unless on (job, subnet) infiniband_fabric_info)
      - record: ibwatch:infiniband_fabric_port_unsteady:3m
        expr: |-
          min_over_time(infiniband_fabric_port_state[3m]) < 4
          or (infiniband_fabric_port_state unless on (job, instance, guid, port) infiniband_fabric_port_state offset 3m)
          or changes(infiniband_fabric_port_link_downed_total[3m]) > 0
      - record: ibwatch:infiniband_fabric_port_symbol_errors:increase1m
        expr: |-
          max without (counter, node, netdev) (
            (infiniband_fabric_port_counter_accumulated_total{counter=~"symbol_errors"} offset 30s
              - last_over_time(infiniband_fabric_port_counter_accumulated_total{counter=~"symbol_errors"}[3m] offset 90s) > 0)
            or (
            label_replace(
              infiniband_fabric_port_symbol_errors_total offset 30s
              - last_over_time(infiniband_fabric_port_symbol_errors_total[3m] offset 90s) > 0,
              "counter", "symbol_errors", "", "")
          ) unless infiniband_fabric_port_counter_saturated offset 90s)
          unless on (job, instance, guid, port) ibwatch:infiniband_fabric_port_unsteady:3m
          unless on (guid, port) (
            last_over_time(infiniband_fabric_port_silenced{alert=~"|SymbolErrors"}[2m])
            unless on (guid, port) (infiniband_fabric_port_info and on (job, cable)
              ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"}))
      - record: ibwatch:infiniband_fabric_port_bad_packets:increase1m
        expr: |-
          max without (counter, node, netdev) (
            (infiniband_fabric_port_counter_accumulated_total{counter=~"receive_errors|fec_uncorrectable_blocks"} offset 30s
              - last_over_time(infiniband_fabric_port_counter_accumulated_total{counter=~"receive_errors|fec_uncorrectable_blocks"}[3m] offset 90s) > 0)
            or (
            label_replace(
              infiniband_fabric_port_receive_errors_total offset 30s
              - last_over_time(infiniband_fabric_port_receive_errors_total[3m] offset 90s) > 0,
              "counter", "receive_errors", "", "")
            or label_replace(
              infiniband_fabric_port_fec_uncorrectable_blocks_total offset 30s
              - last_over_time(infiniband_fabric_port_fec_uncorrectable_blocks_total[3m] offset 90s) > 0,
              "counter", "fec_uncorrectable_blocks", "", "")
          ) unless infiniband_fabric_port_counter_saturated offset 90s)
          unless on (job, instance, guid, port) ibwatch:infiniband_fabric_port_unsteady:3m
          unless on (guid, port) (
            last_over_time(infiniband_fabric_port_silenced{alert=~"|LinkErrors"}[2m])
            unless on (guid, port) (infiniband_fabric_port_info and on (job, cable)
              ALERTS{alertname="InfiniBandLinkErrors", alertstate="firing"}))
      - record: ibwatch:infiniband_fabric_port_link_faults:increase1m
        expr: |-
          max without (counter, node, netdev) (
            (infiniband_fabric_port_counter_accumulated_total{counter=~"link_error_recoveries|local_link_integrity_errors|excessive_buffer_overrun_errors"} offset 30s
              - last_over_time(infiniband_fabric_port_counter_accumulated_total{counter=~"link_error_recoveries|local_link_integrity_errors|excessive_buffer_overrun_errors"}[3m] offset 90s) > 0)
            or (
            label_replace(
              infiniband_fabric_port_link_error_recoveries_total offset 30s
              - last_over_time(infiniband_fabric_port_link_error_recoveries_total[3m] offset 90s) > 0,
              "counter", "link_error_recoveries", "", "")
            or label_replace(
              infiniband_fabric_port_local_link_integrity_errors_total offset 30s
              - last_over_time(infiniband_fabric_port_local_link_integrity_errors_total[3m] offset 90s) > 0,
              "counter", "local_link_integrity_errors", "", "")
            or label_replace(
              infiniband_fabric_port_excessive_buffer_overrun_errors_total offset 30s
              - last_over_time(infiniband_fabric_port_excessive_buffer_overrun_errors_total[3m] offset 90s) > 0,
              "counter", "excessive_buffer_overrun_errors", "", "")
          ) unless infiniband_fabric_port_counter_saturated offset 90s)
          unless on (job, instance, guid, port) ibwatch:infiniband_fabric_port_unsteady:3m
          unless on (guid, port) (
            last_over_time(infiniband_fabric_port_silenced{alert=~"|LinkErrors"}[2m])
            unless on (guid, port) (infiniband_fabric_port_info and on (job, cable)
              ALERTS{alertname="InfiniBandLinkErrors", alertstate="firing"}))
      - record: ibwatch:infiniband_fabric_port_discards:increase1m
        expr: |-
          max without (counter, node, netdev) (
            (infiniband_fabric_port_counter_accumulated_total{counter=~"transmit_discards"} offset 30s
              - last_over_time(infiniband_fabric_port_counter_accumulated_total{counter=~"transmit_discards"}[3m] offset 90s) > 0)
            or (
            label_replace(
              infiniband_fabric_port_transmit_discards_total offset 30s
              - last_over_time(infiniband_fabric_port_transmit_discards_total[3m] offset 90s) > 0,
              "counter", "transmit_discards", "", "")
          ) unless infiniband_fabric_port_counter_saturated offset 90s)
          unless on (job, instance, guid, port) ibwatch:infiniband_fabric_port_unsteady:3m
          unless on (guid, port) (
            last_over_time(infiniband_fabric_port_silenced{alert=~"|Congestion"}[2m])
            unless on (guid, port) (infiniband_fabric_port_info and on (job, cable)
              ALERTS{alertname="InfiniBandCongestion", alertstate="firing"}))
      - record: ibwatch:infiniband_fabric_port_downs:increase1m
        expr: |-
          max without (counter, node, netdev) (
            (infiniband_fabric_port_counter_accumulated_total{counter=~"link_downed"} offset 30s
              - last_over_time(infiniband_fabric_port_counter_accumulated_total{counter=~"link_downed"}[3m] offset 90s) > 0)
            or (
            label_replace(
              infiniband_fabric_port_link_downed_total offset 30s
              - last_over_time(infiniband_fabric_port_link_downed_total[3m] offset 90s) > 0,
              "counter", "link_downed", "", "")
          ) unless infiniband_fabric_port_counter_saturated offset 90s)
          unless on (job, instance, guid, port) max_over_time(infiniband_fabric_port_switch_lost[3m])
          unless on (guid, port) (
            last_over_time(infiniband_fabric_port_silenced{alert=~"|LinkFlapping"}[2m])
            unless on (guid, port) (infiniband_fabric_port_info and on (job, cable)
              ALERTS{alertname="InfiniBandLinkFlapping", alertstate="firing"}))
      - record: ibwatch:infiniband_fabric_port_seen_down:increase1m
        expr: |-
          max without (counter, node, netdev) ((
            infiniband_fabric_port_state offset 30s == 1
            and infiniband_fabric_port_state offset 90s > 1
          ) unless infiniband_fabric_port_counter_saturated offset 90s)
          unless on (job, instance, guid, port) max_over_time(infiniband_fabric_port_switch_lost[3m])
          unless on (guid, port) (
            last_over_time(infiniband_fabric_port_silenced{alert=~"|LinkFlapping"}[2m])
            unless on (guid, port) (infiniband_fabric_port_info and on (job, cable)
              ALERTS{alertname="InfiniBandLinkFlapping", alertstate="firing"}))
      - record: ibwatch:infiniband_fabric_port_drops:increase1m
        expr: |-
          (sum_over_time(ibwatch:infiniband_fabric_port_downs:increase1m[90s])
            or sum_over_time(ibwatch:infiniband_fabric_port_seen_down:increase1m[90s]))
          and on (job, instance, guid, port) infiniband_fabric_port_state offset 30s == 4
          and on (job, instance, guid, port) infiniband_fabric_port_state offset 150s == 4
          unless on (job, instance, guid, port) (infiniband_fabric_port_state offset 45s < 4
            and infiniband_fabric_port_state offset 105s < 4)
          unless on (job, instance, guid, port) (infiniband_fabric_port_state offset 60s < 4
            and infiniband_fabric_port_state offset 120s < 4)
          unless on (job, instance, guid, port) (infiniband_fabric_port_state offset 75s < 4
            and infiniband_fabric_port_state offset 135s < 4)
          unless on (job, instance, guid, port) (infiniband_fabric_port_info and on (job, cable)
            last_over_time(ALERTS{alertname="InfiniBandLinkDown", alertstate="firing"}[3m]))
      - record: ibwatch:infiniband_fabric_port_bit_errors:ratio
        expr: |-
          (sum_over_time(ibwatch:infiniband_fabric_port_symbol_errors:increase1m[1h])
            unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
              max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_symbol_errors:increase1m)[1h:1m]))))
          / on (job, instance, guid, port) group_left () (
            max by (job, instance, guid, port) (
              infiniband_fabric_port_rate_bytes_per_second or infiniband_fabric_port_expected_rate_bytes_per_second) * 8
            * max by (job, instance, guid, port) (
              infiniband_fabric_port_info{speed="SDR"} * 1.25
              or infiniband_fabric_port_info{speed="DDR"} * 1.25
              or infiniband_fabric_port_info{speed="QDR"} * 1.25
              or infiniband_fabric_port_info{speed="FDR10"} * 1.03125
              or infiniband_fabric_port_info{speed="FDR"} * 1.03125
              or infiniband_fabric_port_info{speed="EDR"} * 1.03125
              or infiniband_fabric_port_info * 1.0625)
          ) / 3600
      - record: ibwatch:infiniband_port_unsteady:3m
        expr: |-
          min_over_time(infiniband_port_state[3m]) < 4
          or (infiniband_port_state unless on (job, instance, device, port) infiniband_port_state offset 3m)
          or changes(infiniband_port_link_downed_total[3m]) > 0
          or changes(infiniband_ethernet_link_downed_total[3m]) > 0
      - record: ibwatch:infiniband_port_symbol_errors:increase1m
        expr: |-
          max without (counter, node, netdev) ((
            label_replace(
              infiniband_port_symbol_errors_total offset 30s
              - last_over_time(infiniband_port_symbol_errors_total[3m] offset 90s) > 0,
              "counter", "symbol_errors", "", "")
            or label_replace(
              infiniband_ethernet_pcs_symbol_errors_total offset 30s
              - last_over_time(infiniband_ethernet_pcs_symbol_errors_total[3m] offset 90s) > 0,
              "counter", "pcs_symbol_errors", "", "")
          ) unless infiniband_port_counter_saturated offset 90s)
          unless on (job, instance, device, port) ibwatch:infiniband_port_unsteady:3m
          unless on (job, instance, device, port) (
            last_over_time(ibwatch:infiniband_port:silenced{alert=~"|SymbolErrors"}[2m])
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"})
      - record: ibwatch:infiniband_port_bad_packets:increase1m
        expr: |-
          max without (counter, node, netdev) ((
            label_replace(
              infiniband_port_receive_errors_total offset 30s
              - last_over_time(infiniband_port_receive_errors_total[3m] offset 90s) > 0,
              "counter", "receive_errors", "", "")
            or label_replace(
              infiniband_ethernet_crc_errors_total offset 30s
              - last_over_time(infiniband_ethernet_crc_errors_total[3m] offset 90s) > 0,
              "counter", "crc_errors", "", "")
            or label_replace(
              infiniband_ethernet_symbol_errors_total offset 30s
              - last_over_time(infiniband_ethernet_symbol_errors_total[3m] offset 90s) > 0,
              "counter", "symbol_errors", "", "")
            or label_replace(
              infiniband_ethernet_fec_uncorrectable_blocks_total offset 30s
              - last_over_time(infiniband_ethernet_fec_uncorrectable_blocks_total[3m] offset 90s) > 0,
              "counter", "fec_uncorrectable_blocks", "", "")
          ) unless infiniband_port_counter_saturated offset 90s)
          unless on (job, instance, device, port) ibwatch:infiniband_port_unsteady:3m
          unless on (job, instance, device, port) (
            last_over_time(ibwatch:infiniband_port:silenced{alert=~"|LinkErrors"}[2m])
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandLinkErrors", alertstate="firing"})
      - record: ibwatch:infiniband_port_link_faults:increase1m
        expr: |-
          max without (counter, node, netdev) ((
            label_replace(
              infiniband_port_link_error_recoveries_total offset 30s
              - last_over_time(infiniband_port_link_error_recoveries_total[3m] offset 90s) > 0,
              "counter", "link_error_recoveries", "", "")
            or label_replace(
              infiniband_port_local_link_integrity_errors_total offset 30s
              - last_over_time(infiniband_port_local_link_integrity_errors_total[3m] offset 90s) > 0,
              "counter", "local_link_integrity_errors", "", "")
            or label_replace(
              infiniband_port_excessive_buffer_overrun_errors_total offset 30s
              - last_over_time(infiniband_port_excessive_buffer_overrun_errors_total[3m] offset 90s) > 0,
              "counter", "excessive_buffer_overrun_errors", "", "")
          ) unless infiniband_port_counter_saturated offset 90s)
          unless on (job, instance, device, port) ibwatch:infiniband_port_unsteady:3m
          unless on (job, instance, device, port) (
            last_over_time(ibwatch:infiniband_port:silenced{alert=~"|LinkErrors"}[2m])
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandLinkErrors", alertstate="firing"})
      - record: ibwatch:infiniband_port_discards:increase1m
        expr: |-
          max without (counter, node, netdev) ((
            label_replace(
              infiniband_port_transmit_discards_total offset 30s
              - last_over_time(infiniband_port_transmit_discards_total[3m] offset 90s) > 0,
              "counter", "transmit_discards", "", "")
            or label_replace(
              infiniband_ethernet_receive_discards_total offset 30s
              - last_over_time(infiniband_ethernet_receive_discards_total[3m] offset 90s) > 0,
              "counter", "receive_discards", "", "")
            or label_replace(
              infiniband_ethernet_transmit_discards_total offset 30s
              - last_over_time(infiniband_ethernet_transmit_discards_total[3m] offset 90s) > 0,
              "counter", "transmit_discards", "", "")
          ) unless infiniband_port_counter_saturated offset 90s)
          unless on (job, instance, device, port) ibwatch:infiniband_port_unsteady:3m
          unless on (job, instance, device, port) (
            last_over_time(ibwatch:infiniband_port:silenced{alert=~"|Congestion"}[2m])
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandCongestion", alertstate="firing"})
      - record: ibwatch:infiniband_port_downs:increase1m
        expr: |-
          max without (counter, node, netdev) ((
            label_replace(
              infiniband_port_link_downed_total offset 30s
              - last_over_time(infiniband_port_link_downed_total[3m] offset 90s) > 0,
              "counter", "link_downed", "", "")
            or label_replace(
              infiniband_ethernet_link_downed_total offset 30s
              - last_over_time(infiniband_ethernet_link_downed_total[3m] offset 90s) > 0,
              "counter", "link_downed", "", "")
          ) unless infiniband_port_counter_saturated offset 90s)
          unless on (job, instance, device, port) (
            last_over_time(ibwatch:infiniband_port:silenced{alert=~"|LinkFlapping"}[2m])
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandLinkFlapping", alertstate="firing"})
      - record: ibwatch:infiniband_port_seen_down:increase1m
        expr: |-
          max without (counter, node, netdev) ((
            infiniband_port_state offset 30s == 1
            and infiniband_port_state offset 90s > 1
          ) unless infiniband_port_counter_saturated offset 90s)
          unless on (job, instance, device, port) (
            last_over_time(ibwatch:infiniband_port:silenced{alert=~"|LinkFlapping"}[2m])
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandLinkFlapping", alertstate="firing"})
      - record: ibwatch:infiniband_port_drops:increase1m
        expr: |-
          (sum_over_time(ibwatch:infiniband_port_downs:increase1m[90s])
            or sum_over_time(ibwatch:infiniband_port_seen_down:increase1m[90s]))
          and on (job, instance, device, port) infiniband_port_state offset 30s == 4
          and on (job, instance, device, port) infiniband_port_state offset 150s == 4
          unless on (job, instance, device, port) (infiniband_port_state offset 45s < 4
            and infiniband_port_state offset 105s < 4)
          unless on (job, instance, device, port) (infiniband_port_state offset 60s < 4
            and infiniband_port_state offset 120s < 4)
          unless on (job, instance, device, port) (infiniband_port_state offset 75s < 4
            and infiniband_port_state offset 135s < 4)
          unless on (job, instance, device, port) (infiniband_ethernet_link_downed_total
            unless infiniband_ethernet_speed_bytes_per_second)
          unless on (job, instance, device, port)
            last_over_time(ALERTS{alertname="InfiniBandPortDown", alertstate="firing"}[3m])
      - record: ibwatch:infiniband_port_bit_errors:ratio
        expr: |-
          (sum_over_time(ibwatch:infiniband_port_symbol_errors:increase1m[1h])
            unless on (job, instance, device, port) (infiniband_port_repaired_timestamp_seconds + 150 > on (job, instance, device, port)
              max by (job, instance, device, port) (max_over_time(timestamp(ibwatch:infiniband_port_symbol_errors:increase1m)[1h:1m]))))
          / on (job, instance, device, port) group_left () (
            max by (job, instance, device, port) (
              infiniband_port_rate_bytes_per_second or infiniband_port_expected_rate_bytes_per_second) * 8
            * max by (job, instance, device, port) (
              infiniband_port_info{speed="SDR"} * 1.25
              or infiniband_port_info{speed="DDR"} * 1.25
              or infiniband_port_info{speed="QDR"} * 1.25
              or infiniband_port_info{speed="FDR10"} * 1.03125
              or infiniband_port_info{speed="FDR"} * 1.03125
              or infiniband_port_info{speed="EDR"} * 1.03125
              or infiniband_port_info * 1.0625)
          ) / 3600

      - alert: InfiniBandSymbolErrors
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              (sum_over_time(ibwatch:infiniband_fabric_port_symbol_errors:increase1m[1h])
                unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                  max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_symbol_errors:increase1m)[1h:1m]))))
              and ibwatch:infiniband_fabric_port_bit_errors:ratio > 1e-12
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|SymbolErrors"})
            unless on (guid, port) ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandSymbolErrors", severity="critical", scope="fabric", reason=""})
        labels:
          severity: critical
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} had {{ printf "%.0f" $value }} symbol errors in the last 1h{{ end }}
          description: |-
            Clean and reseat both ends, then replace the cable. Afterwards, run ibwatch repaired {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandSymbolErrors
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              (sum_over_time(ibwatch:infiniband_fabric_port_symbol_errors:increase1m[1h])
                unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                  max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_symbol_errors:increase1m)[1h:1m])))) >= 10
              and ibwatch:infiniband_fabric_port_bit_errors:ratio > 1e-14
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (job, cable) max by (job, cable) (
            max by (job, instance, guid, port) (
              (sum_over_time(ibwatch:infiniband_fabric_port_symbol_errors:increase1m[1h])
                unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                  max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_symbol_errors:increase1m)[1h:1m]))))
              and ibwatch:infiniband_fabric_port_bit_errors:ratio > 1e-12
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|SymbolErrors"})
            unless on (guid, port) ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandSymbolErrors", severity="warning", scope="fabric", reason=""})
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} had {{ printf "%.0f" $value }} symbol errors in the last 1h{{ end }}
          description: |-
            Clean and reseat both ends, then replace the cable. Afterwards, run ibwatch repaired {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandSymbolErrors
        expr: |-
          (
            (sum_over_time(ibwatch:infiniband_port_symbol_errors:increase1m[1h])
              unless on (job, instance, device, port) (infiniband_port_repaired_timestamp_seconds + 150 > on (job, instance, device, port)
                max by (job, instance, device, port) (max_over_time(timestamp(ibwatch:infiniband_port_symbol_errors:increase1m)[1h:1m]))))
            and ibwatch:infiniband_port_bit_errors:ratio > 1e-12
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_symbol_errors_total))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|SymbolErrors"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandSymbolErrors", severity="critical", scope="host", reason=""})
        labels:
          severity: critical
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} had {{ printf "%.0f" $value }} symbol errors in the last 1h{{ end }}
          description: |-
            Clean and reseat both ends, then replace the cable. Afterwards, run ibwatch repaired {{ $labels.device }}:{{ $labels.port }}.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandSymbolErrors
        expr: |-
          (
            (sum_over_time(ibwatch:infiniband_port_symbol_errors:increase1m[1h])
              unless on (job, instance, device, port) (infiniband_port_repaired_timestamp_seconds + 150 > on (job, instance, device, port)
                max by (job, instance, device, port) (max_over_time(timestamp(ibwatch:infiniband_port_symbol_errors:increase1m)[1h:1m])))) >= 10
            and ibwatch:infiniband_port_bit_errors:ratio > 1e-14
          )
          unless on (job, instance, device, port) (
            (sum_over_time(ibwatch:infiniband_port_symbol_errors:increase1m[1h])
              unless on (job, instance, device, port) (infiniband_port_repaired_timestamp_seconds + 150 > on (job, instance, device, port)
                max by (job, instance, device, port) (max_over_time(timestamp(ibwatch:infiniband_port_symbol_errors:increase1m)[1h:1m]))))
            and ibwatch:infiniband_port_bit_errors:ratio > 1e-12
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_symbol_errors_total))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|SymbolErrors"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandSymbolErrors", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandSymbolErrors", severity="warning", scope="host", reason=""})
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} had {{ printf "%.0f" $value }} symbol errors in the last 1h{{ end }}
          description: |-
            Clean and reseat both ends, then replace the cable. Afterwards, run ibwatch repaired {{ $labels.device }}:{{ $labels.port }}.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandLinkErrors
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              (sum_over_time(ibwatch:infiniband_fabric_port_bad_packets:increase1m[15m])
                unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                  max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_bad_packets:increase1m)[15m:1m])))) >= 10
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|LinkErrors"})
            unless on (guid, port) ALERTS{alertname="InfiniBandLinkErrors", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandLinkErrors", severity="warning", scope="fabric", reason="packets"})
        labels:
          severity: warning
          scope: fabric
          reason: packets
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} had {{ printf "%.0f" $value }} receive or uncorrectable FEC errors in the last 15m{{ end }}
          description: |-
            Clean and reseat both ends, then replace the cable. Afterwards, run ibwatch repaired {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandLinkErrors
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              (sum_over_time(ibwatch:infiniband_fabric_port_link_faults:increase1m[15m])
                unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                  max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_link_faults:increase1m)[15m:1m])))) >= 1
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (job, cable) max by (job, cable) (
            max by (job, instance, guid, port) (
              (sum_over_time(ibwatch:infiniband_fabric_port_bad_packets:increase1m[15m])
                unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                  max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_bad_packets:increase1m)[15m:1m])))) >= 10
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|LinkErrors"})
            unless on (guid, port) ALERTS{alertname="InfiniBandLinkErrors", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandLinkErrors", severity="warning", scope="fabric", reason="link"})
        labels:
          severity: warning
          scope: fabric
          reason: link
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} had recoveries, integrity errors or overruns: {{ printf "%.0f" $value }} in the last 15m{{ end }}
          description: |-
            Clean and reseat both ends, then replace the cable. Afterwards, run ibwatch repaired {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandLinkErrors
        expr: |-
          (
            (sum_over_time(ibwatch:infiniband_port_bad_packets:increase1m[15m])
              unless on (job, instance, device, port) (infiniband_port_repaired_timestamp_seconds + 150 > on (job, instance, device, port)
                max by (job, instance, device, port) (max_over_time(timestamp(ibwatch:infiniband_port_bad_packets:increase1m)[15m:1m])))) >= 10
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_receive_errors_total))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|LinkErrors"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandLinkErrors", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandLinkErrors", severity="warning", scope="host", reason="packets"})
        labels:
          severity: warning
          scope: host
          reason: packets
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} had {{ printf "%.0f" $value }} receive or uncorrectable FEC errors in the last 15m{{ end }}
          description: |-
            Clean and reseat both ends, then replace the cable. Afterwards, run ibwatch repaired {{ $labels.device }}:{{ $labels.port }}.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandLinkErrors
        expr: |-
          (
            (sum_over_time(ibwatch:infiniband_port_link_faults:increase1m[15m])
              unless on (job, instance, device, port) (infiniband_port_repaired_timestamp_seconds + 150 > on (job, instance, device, port)
                max by (job, instance, device, port) (max_over_time(timestamp(ibwatch:infiniband_port_link_faults:increase1m)[15m:1m])))) >= 1
          )
          unless on (job, instance, device, port) (
            (sum_over_time(ibwatch:infiniband_port_bad_packets:increase1m[15m])
              unless on (job, instance, device, port) (infiniband_port_repaired_timestamp_seconds + 150 > on (job, instance, device, port)
                max by (job, instance, device, port) (max_over_time(timestamp(ibwatch:infiniband_port_bad_packets:increase1m)[15m:1m])))) >= 10
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_link_error_recoveries_total))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|LinkErrors"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandLinkErrors", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandLinkErrors", severity="warning", scope="host", reason="link"})
        labels:
          severity: warning
          scope: host
          reason: link
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} had recoveries, integrity errors or overruns: {{ printf "%.0f" $value }} in the last 15m{{ end }}
          description: |-
            Clean and reseat both ends, then replace the cable. Afterwards, run ibwatch repaired {{ $labels.device }}:{{ $labels.port }}.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandLinkFlapping
        expr: |-
          (
            max by (job, cable) (
              max by (job, instance, guid, port) (
                ((sum_over_time(ibwatch:infiniband_fabric_port_downs:increase1m[30m])
                  unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                    max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_downs:increase1m)[30m:1m])))) >= 3
                or (sum_over_time(ibwatch:infiniband_fabric_port_seen_down:increase1m[30m])
                  unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                    max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_seen_down:increase1m)[30m:1m])))) >= 3)
                and (sum_over_time(ibwatch:infiniband_fabric_port_downs:increase1m[15m])
                or sum_over_time(ibwatch:infiniband_fabric_port_seen_down:increase1m[15m]))
              )
              * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
            )
            * on (job, cable) group_right ()
            max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
              infiniband_fabric_port_info{side="a"})
            or (
              max by (job, cable) (
                max by (job, instance, guid, port) (
                  sum_over_time(ibwatch:infiniband_fabric_port_downs:increase1m[15m])
                  or sum_over_time(ibwatch:infiniband_fabric_port_seen_down:increase1m[15m])
                )
                * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
              )
              * on (job, cable) group_right ()
              max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
                infiniband_fabric_port_info{side="a"})
              and on (job, cable) ALERTS{alertname="InfiniBandLinkFlapping", alertstate="firing"}
            )
          )
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|LinkFlapping"})
            unless on (guid, port) ALERTS{alertname="InfiniBandLinkFlapping", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandLinkFlapping", severity="warning", scope="fabric", reason=""})
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} is flapping: it went down 3 or more times within 30m{{ end }}
          description: |-
            Unless the host keeps restarting, disable the port and replace the cable. Afterwards, run ibwatch repaired {{ $labels.guid }}:{{ $labels.port }}.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandLinkFlapping
        expr: |-
          (
            (
              ((sum_over_time(ibwatch:infiniband_port_downs:increase1m[30m])
                unless on (job, instance, device, port) (infiniband_port_repaired_timestamp_seconds + 150 > on (job, instance, device, port)
                  max by (job, instance, device, port) (max_over_time(timestamp(ibwatch:infiniband_port_downs:increase1m)[30m:1m])))) >= 3
              or (sum_over_time(ibwatch:infiniband_port_seen_down:increase1m[30m])
                unless on (job, instance, device, port) (infiniband_port_repaired_timestamp_seconds + 150 > on (job, instance, device, port)
                  max by (job, instance, device, port) (max_over_time(timestamp(ibwatch:infiniband_port_seen_down:increase1m)[30m:1m])))) >= 3)
              and (sum_over_time(ibwatch:infiniband_port_downs:increase1m[15m])
              or sum_over_time(ibwatch:infiniband_port_seen_down:increase1m[15m]))
            )
            or (
              (
                sum_over_time(ibwatch:infiniband_port_downs:increase1m[15m])
                or sum_over_time(ibwatch:infiniband_port_seen_down:increase1m[15m])
              )
              and on (job, instance, device, port) ALERTS{alertname="InfiniBandLinkFlapping", alertstate="firing"}
            )
          )
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_link_downed_total))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|LinkFlapping"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandLinkFlapping", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandLinkFlapping", severity="warning", scope="host", reason=""})
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} is flapping: it went down 3 or more times within 30m{{ end }}
          description: |-
            Unless the host keeps restarting, disable the port and replace the cable. Afterwards, run ibwatch repaired {{ $labels.device }}:{{ $labels.port }}.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandLinkDropped
        expr: |-
          max by (job, cable) (
            max by (job, instance, guid, port) (
              (sum_over_time(ibwatch:infiniband_fabric_port_drops:increase1m[15m])
                unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                  max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_drops:increase1m)[15m:1m]))))
            )
            * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
          )
          * on (job, cable) group_right ()
          max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
            infiniband_fabric_port_info{side="a"})
          unless on (job, cable) last_over_time(ALERTS{alertname="InfiniBandLinkFlapping", alertstate="firing"}[3m])
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|LinkDropped"})
            unless on (guid, port) ALERTS{alertname="InfiniBandLinkDropped", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandLinkDropped", severity="info", scope="fabric", reason=""})
        labels:
          severity: info
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} went down briefly in the last 15m{{ end }}
          description: |-
            See whether a job failed at that time. If the link drops again, clean and reseat both ends.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandLinkDropped
        expr: |-
          (
            (sum_over_time(ibwatch:infiniband_port_drops:increase1m[15m])
              unless on (job, instance, device, port) (infiniband_port_repaired_timestamp_seconds + 150 > on (job, instance, device, port)
                max by (job, instance, device, port) (max_over_time(timestamp(ibwatch:infiniband_port_drops:increase1m)[15m:1m]))))
          )
          unless on (job, instance, device, port) last_over_time(ALERTS{alertname="InfiniBandLinkFlapping", alertstate="firing"}[3m])
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_link_downed_total))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|LinkDropped"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandLinkDropped", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandLinkDropped", severity="info", scope="host", reason=""})
        labels:
          severity: info
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} went down briefly in the last 15m{{ end }}
          description: |-
            See whether a job failed at that time. If the link drops again, clean and reseat both ends.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port

      - alert: InfiniBandCongestion
        expr: |-
          (
            max by (job, cable) (
              max by (job, instance, guid, port) (
                (sum_over_time(ibwatch:infiniband_fabric_port_discards:increase1m[15m])
                  unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                    max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_discards:increase1m)[15m:1m])))) >= 100
                unless on (job, instance, guid, port) (max by (job, instance, guid, port) (infiniband_fabric_port_stalled_ratio >= 0.5)
                  >= 4 * max by (job, instance, guid, port) (infiniband_fabric_congestion_root_sending_ratio)
                and on (job, instance, guid, port) infiniband_fabric_congestion_root_info{kind="slow_receiver"}
                unless on (job, instance, guid, port) infiniband_fabric_port_peer_unresponsive)
              )
              * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
            )
            * on (job, cable) group_right ()
            max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
              infiniband_fabric_port_info{side="a"})
            or (
              max by (job, cable) (
                max by (job, instance, guid, port) (
                  (sum_over_time(ibwatch:infiniband_fabric_port_discards:increase1m[15m])
                    unless on (job, instance, guid, port) (infiniband_fabric_port_repaired_timestamp_seconds + 150 > on (job, instance, guid, port)
                      max by (job, instance, guid, port) (max_over_time(timestamp(ibwatch:infiniband_fabric_port_discards:increase1m)[15m:1m])))) >= 100
                )
                * on (job, instance, guid, port) group_right () infiniband_fabric_port_info
              )
              * on (job, cable) group_right ()
              max by (job, cluster, guid, node, port, peer_guid, peer_node, peer_port, cable) (
                infiniband_fabric_port_info{side="a"})
              and on (job, cable) ALERTS{alertname="InfiniBandCongestion", alertstate="firing"}
            )
          )
          unless on (job, cable) last_over_time(ALERTS{alertname="InfiniBandSlowReceiver", alertstate="firing"}[3m])
          unless on (guid, port) (
            (infiniband_fabric_port_silenced{alert=~"|Congestion"})
            unless on (guid, port) ALERTS{alertname="InfiniBandCongestion", alertstate="firing"})
          or on (job, cable) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandCongestion", severity="warning", scope="fabric", reason=""})
        labels:
          severity: warning
          scope: fabric
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ if lt $value -1e300 }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ template "node" (args $labels.node $labels.guid) }}{{ with $labels.port }} port {{ . }}{{ end }}{{ if $labels.peer_guid }} to {{ template "node" (args $labels.peer_node $labels.peer_guid) }}{{ with $labels.peer_port }} port {{ . }}{{ end }}{{ end }} dropped {{ printf "%.0f" $value }} packets in the last 15m{{ end }}
          description: |-
            Run ibwatch top --sort=congestion to find the root, and check the routing.
          cable: *cable_of_cable
          cause: *cause_of_cable
          jobs: *jobs_of_cable

      - alert: InfiniBandCongestion
        expr: |-
          (
            (sum_over_time(ibwatch:infiniband_port_discards:increase1m[15m])
              unless on (job, instance, device, port) (infiniband_port_repaired_timestamp_seconds + 150 > on (job, instance, device, port)
                max by (job, instance, device, port) (max_over_time(timestamp(ibwatch:infiniband_port_discards:increase1m)[15m:1m])))) >= 100
          )
          unless on (job, instance, device, port) last_over_time(ALERTS{alertname="InfiniBandSlowReceiver", alertstate="firing"}[3m])
          unless on (job, instance, device, port) infiniband_port_secondary
          unless on (job, instance, device, port) (
            infiniband_port_info{port_guid!=""} and on (port_guid) (
              infiniband_fabric_port_info and on (job, instance, guid, port)
              infiniband_fabric_port_transmit_discards_total))
          unless on (job, instance, device, port) (
            (ibwatch:infiniband_port:silenced{alert=~"|Congestion"})
            unless on (job, instance, device, port) ALERTS{alertname="InfiniBandCongestion", alertstate="firing"})
          or on (job, instance, device, port) -Inf * max without (alertstate) (
            ibwatch:counter_alerts:unseen{alertname="InfiniBandCongestion", severity="warning", scope="host", reason=""})
        labels:
          severity: warning
          scope: host
        annotations:
          summary: |-
            {{ define "node" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match "Mellanox Technologies" .arg0) (query (printf "count(count by (guid) (infiniband_fabric_node_info{node=%q})) > 1" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}{{ $at := printf "{instance=%q,device=%q,port=%q}" $labels.instance $labels.device $labels.port }}{{ if lt $value -1e300 }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} cannot be seen at present, so this alert is held{{ else }}{{ reReplaceAll ":[0-9]+$" "" $labels.instance }} {{ $labels.device }} port {{ $labels.port }}{{ with query (print "infiniband_port_info" $at) }}{{ with first . }}{{ if .Labels.peer_guid }} to {{ template "node" (args .Labels.peer_node .Labels.peer_guid) }}{{ with .Labels.peer_port }} port {{ . }}{{ end }}{{ end }}{{ end }}{{ end }} dropped {{ printf "%.0f" $value }} packets in the last 15m{{ end }}
          description: |-
            Run ibwatch top --sort=congestion to find the root, and check the routing.
          cable: *cable_of_port
          cause: *cause_of_port
          jobs: *jobs_of_port
