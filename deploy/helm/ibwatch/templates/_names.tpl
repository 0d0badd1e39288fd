{{/* It always has "ibwatch" in it, which ExporterDown looks for in a job's name. */}}
{{- define "ibwatch.name" -}}
{{- $name := .Release.Name }}
{{- if not (contains "ibwatch" $name) }}{{ $name = print $name "-ibwatch" }}{{ end }}
{{- if gt (len $name) 45 }}{{ fail (print "the name " $name " is over 45 characters") }}{{ end }}
{{- $name }}
{{- end }}

{{- define "ibwatch.selector" -}}
app.kubernetes.io/name: ibwatch
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* Takes the root, the end of the object's name, and more labels. */}}
{{- define "ibwatch.metadata" -}}
{{- $root := index . 0 -}}
name: {{ include "ibwatch.name" $root }}-{{ index . 1 }}
namespace: {{ quote $root.Release.Namespace }}
labels:
  {{- include "ibwatch.selector" $root | nindent 2 }}
  app.kubernetes.io/version: {{ quote $root.Chart.AppVersion }}
  {{- with index . 2 }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
