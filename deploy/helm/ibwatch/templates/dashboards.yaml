{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
{{- $name := base $path | trimSuffix ".json" | replace "ibwatch" "dashboard" }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "ibwatch.metadata" (list $ $name $.Values.dashboards.labels) | nindent 2 }}
data:
  {{ base $path }}: {{ $.Files.Get $path | toJson }}
{{- end }}
{{- end }}
