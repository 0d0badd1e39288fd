{{/* toJson, because Helm would print a million as 1e+06. */}}
{{- define "ibwatch.value" -}}
{{- if kindIs "slice" . }}
  {{- range $at, $item := . }}{{ if $at }},{{ end }}{{ include "ibwatch.value" $item }}{{ end }}
{{- else if kindIs "string" . }}{{ . }}
{{- else }}{{ toJson . }}
{{- end }}
{{- end }}

{{/* ibwatch's settings by name, as JSON. Takes the root, and "hosts" or "fabric". */}}
{{- define "ibwatch.settings" -}}
{{- $values := (index . 0).Values }}
{{- $role := index . 1 }}
{{- $own := get $values $role }}

{{- $all := dict }}
{{- if eq $role "fabric" }}
  {{- /* The node's own adapters are the DaemonSet's, and would count twice. */}}
  {{- range list "ports" "pma" "sm" "pcie" "hwmon" "ethtool" "ipoib" "bond" }}
    {{- $_ := set $all (print "collector." .) "false" }}
  {{- end }}
{{- else }}
  {{- $umad := ne $own.umad.access "none" | toString }}
  {{- $all = dict "collector.pma" $umad "collector.sm" $umad
                    "collector.ethtool" (toString $own.hostNetwork) }}
{{- end }}

{{- range list $values.settings $own.settings }}
  {{- range $group, $members := . }}
    {{- range $name, $value := $members }}
      {{- $_ := set $all (print $group "." $name) (include "ibwatch.value" $value) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- range $name, $instead := dict "web.listen-address" (print $role ".port")
      "path.state" "hosts.statePath or fabric.persistence"
      "collector.fabric" "fabric.enabled" "fabric.shard" "fabric.shards" }}
  {{- if hasKey $all $name }}
    {{- fail (printf "the chart sets %s itself: use the value %s" $name $instead) }}
  {{- end }}
{{- end }}
{{- $_ := set $all "web.listen-address" (printf ":%d" (int $own.port)) }}
{{- if eq $role "fabric" }}
  {{- $_ := set $all "collector.fabric" "true" }}
  {{- $_ := set $all "fabric.shard" (printf "$(ORDINAL)/%d" (int $own.shards)) }}
{{- else if not (hasKey $all "path.sysfs") }}
  {{- $_ := set $all "path.sysfs" "/host/sys" }}
{{- end }}

{{- /* Alerts name the node, as the PodMonitor does, and not the pod. */}}
{{- $labels := list "instance=$(NODE_NAME)" (get $all "alerts.labels") | compact | join "," }}
{{- $_ := set $all "alerts.labels" $labels }}
{{- toJson $all }}
{{- end }}

{{/* Takes the same. */}}
{{- define "ibwatch.scheme" -}}
{{- if get (include "ibwatch.settings" . | fromJson) "web.tls-cert-file" }}https{{ else }}http{{ end }}
{{- end }}
