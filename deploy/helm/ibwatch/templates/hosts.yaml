{{- if .Values.hosts.enabled }}
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "ibwatch.metadata" (list . "hosts" dict) | nindent 2 }}
spec:
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  {{- include "ibwatch.pods" (list . "hosts") | nindent 2 }}
{{- end }}
