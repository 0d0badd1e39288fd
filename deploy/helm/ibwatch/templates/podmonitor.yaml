{{- range $role := list "hosts" "fabric" }}
{{- if and $.Values.podMonitor.enabled (get $.Values $role).enabled }}
{{- $given := $.Values.podMonitor.endpoint | default dict }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{- include "ibwatch.metadata" (list $ $role $.Values.podMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "ibwatch.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  podMetricsEndpoints:
    - port: metrics
      scheme: {{ include "ibwatch.scheme" (list $ $role) }}
      # In ibwatch's series, node and port are the fabric's. No target label may replace them.
      honorLabels: true
      relabelings:
        - {action: replace, targetLabel: job, replacement: {{ include "ibwatch.name" $ }}-{{ $role }}}
        - {action: replace, targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_node_name]}
        # So that a series, and an alert on it, outlasts the pod.
        - {action: labeldrop, regex: pod}
        {{- with $given.relabelings }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with omit $given "port" "scheme" "honorLabels" "relabelings" }}{{ toYaml . | nindent 6 }}{{ end }}
{{- end }}
{{- end }}
