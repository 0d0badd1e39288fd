{{- define "ibwatch.checkUmad" -}}
{{- $role := index . 1 }}
{{- $umad := (get (index . 0).Values $role).umad }}
{{- if eq $umad.access "none" }}
  {{- if eq $role "fabric" }}
    {{- fail "the fabric needs umad: set fabric.umad.access to resource or privileged" }}
  {{- else if or $umad.resource $umad.group $umad.root }}
    {{- fail "hosts.umad has no effect while hosts.umad.access is none" }}
  {{- end }}
{{- else if ne (eq $umad.access "resource") (not (empty $umad.resource)) }}
  {{- fail (printf "set %s.umad.resource if, and only if, its access is resource" $role) }}
{{- else if eq (empty $umad.group) (empty $umad.root) }}
  {{- fail (printf "set either %s.umad.group, to umad's group on the nodes, or %s.umad.root"
                   $role $role) }}
{{- end }}
{{- end }}

{{/* A workload's selector and template. Takes the root, and "hosts" or "fabric". */}}
{{- define "ibwatch.pods" -}}
{{- include "ibwatch.checkUmad" . }}
{{- $root := index . 0 }}
{{- $role := index . 1 }}
{{- $values := $root.Values }}
{{- $own := get $values $role }}
{{- $fabric := eq $role "fabric" }}
{{- $privileged := eq $own.umad.access "privileged" }}
{{- $scheme := include "ibwatch.scheme" . | upper }}
{{- $selector := printf "%s\napp.kubernetes.io/component: %s" (include "ibwatch.selector" $root) $role }}
{{- $resources := deepCopy ($own.resources | default dict) }}
{{- with $own.umad.resource }}{{ $_ := merge $resources (dict "limits" (dict . 1)) }}{{ end -}}
selector:
  matchLabels: {{- $selector | nindent 4 }}
template:
  metadata:
    labels: {{- $selector | nindent 6 }}
    {{- with $values.files }}
    annotations:
      checksum/files: {{ toJson . | sha256sum | quote }}
    {{- end }}
  spec:
    automountServiceAccountToken: false
    enableServiceLinks: false
    {{- if $own.hostNetwork }}
    hostNetwork: true
    dnsPolicy: ClusterFirstWithHostNet
    {{- end }}
    {{- range $name, $value := pick $own "nodeSelector" "tolerations" "priorityClassName" }}
    {{- with $value }}
    {{ $name }}: {{ toJson . }}
    {{- end }}
    {{- end }}
    {{- if $fabric }}
    # Two shards on one node would have the same instance in Prometheus.
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {{- $selector | nindent 16 }}
    {{- end }}
    {{- with $values.image.pullSecrets }}
    imagePullSecrets:
      {{- range . }}
      - name: {{ quote . }}
      {{- end }}
    {{- end }}
    securityContext:
      runAsNonRoot: {{ not $own.umad.root }}
      runAsUser: {{ if $own.umad.root }}0{{ else }}65534{{ end }}
      runAsGroup: 65534
      fsGroup: 65534
      {{- with $own.umad.group }}
      supplementalGroups: [{{ int . }}]
      {{- end }}
      seccompProfile: {type: RuntimeDefault}
    containers:
      - name: ibwatch
        image: {{ print $values.image.repository ":" (or $values.image.tag $root.Chart.AppVersion) | quote }}
        imagePullPolicy: {{ $values.image.pullPolicy }}
        # Variables rather than flags, so that a command in kubectl exec has the same settings.
        env:
          - name: NODE_NAME
            valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          {{- if $fabric }}
          - name: ORDINAL
            valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}
          {{- end }}
          {{- range $name, $value := include "ibwatch.settings" . | fromJson }}
          - name: IBWATCH_{{ regexReplaceAll "[.-]" $name "_" | upper }}
            value: {{ toJson $value }}
          {{- end }}
        ports:
          - {name: metrics, containerPort: {{ int $own.port }}}
        livenessProbe:
          httpGet: {path: /-/healthy, port: metrics, scheme: {{ $scheme }}}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /-/ready, port: metrics, scheme: {{ $scheme }}}
          timeoutSeconds: 5
        resources: {{- toYaml $resources | nindent 10 }}
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          readOnlyRootFilesystem: true
          {{- if $privileged }}
          privileged: true
          {{- else }}
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          {{- end }}
        volumeMounts:
          - {name: state, mountPath: /var/lib/ibwatch}
          {{- if not $fabric }}
          - {name: sys, mountPath: /host/sys, readOnly: true}
          {{- end }}
          {{- if $privileged }}
          - {name: devices, mountPath: /dev/infiniband}
          {{- end }}
          {{- if $values.files }}
          - {name: files, mountPath: /etc/ibwatch, readOnly: true}
          {{- end }}
          {{- if $values.secretName }}
          - {name: secret, mountPath: /etc/ibwatch-secret, readOnly: true}
          {{- end }}
    volumes:
      {{- if $own.statePath }}
      - {name: state, hostPath: {path: {{ quote $own.statePath }}, type: Directory}}
      {{- else if not (and $fabric $own.persistence.enabled) }}
      - {name: state, emptyDir: {}}
      {{- end }}
      {{- if not $fabric }}
      - {name: sys, hostPath: {path: /sys, type: Directory}}
      {{- end }}
      {{- if $privileged }}
      # A privileged container would otherwise miss a device that appears after its start.
      - {name: devices, hostPath: {path: /dev/infiniband, type: DirectoryOrCreate}}
      {{- end }}
      {{- if $values.files }}
      - {name: files, configMap: {name: {{ include "ibwatch.name" $root }}-files}}
      {{- end }}
      {{- with $values.secretName }}
      - {name: secret, secret: {secretName: {{ quote . }}, defaultMode: 288}}  # 0440
      {{- end }}
{{- end }}
