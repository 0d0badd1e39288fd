{{- $rule := .Values.prometheusRule }}
{{- if $rule.enabled }}
{{- range $file := $rule.files }}
{{- $text := or (and (eq $file "alerts") $rule.alerts) ($.Files.Get (print "rules/" $file ".yml")) }}
{{- $groups := (fromYaml $text).groups | required "prometheusRule.alerts must be the output of `ibwatch rules`" }}
{{- /* An object for each group, as kubectl apply takes no object of more than 256 KiB. */}}
{{- range $at, $group := $groups }}
{{- $name := print (replace "_" "-" $file) (ternary "" (print "-" (add1 $at)) (eq $at 0)) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "ibwatch.metadata" (list $ $name $rule.labels) | nindent 2 }}
spec:
  groups: {{- toYaml (list $group) | nindent 4 }}
{{- end }}
{{- end }}
{{- end }}
