{{- $rule := .Values.prometheusRule }}
{{- if $rule.enabled }}
{{- range $rule.files }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "ibwatch.metadata" (list $ (replace "_" "-" .) $rule.labels) | nindent 2 }}
spec:
  {{- or (and (eq . "alerts") $rule.alerts) ($.Files.Get (print "rules/" . ".yml")) | nindent 2 }}
{{- end }}
{{- end }}
