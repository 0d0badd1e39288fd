{{- $fabric := .Values.fabric }}
{{- $hosts := .Values.hosts }}
{{- if $fabric.enabled }}
{{- if and $hosts.enabled $hosts.hostNetwork $fabric.hostNetwork (eq (int $hosts.port) (int $fabric.port)) }}
  {{- fail "on the host's network, fabric.port must differ from hosts.port" }}
{{- end }}
apiVersion: v1
kind: Service
metadata: {{- include "ibwatch.metadata" (list . "fabric" dict) | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "ibwatch.selector" . | nindent 4 }}
    app.kubernetes.io/component: fabric
  ports:
    - {name: metrics, port: {{ int $fabric.port }}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "ibwatch.metadata" (list . "fabric" dict) | nindent 2 }}
spec:
  serviceName: {{ include "ibwatch.name" . }}-fabric
  replicas: {{ int $fabric.shards }}
  podManagementPolicy: Parallel
  {{- include "ibwatch.pods" (list . "fabric") | nindent 2 }}
  {{- if $fabric.persistence.enabled }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $fabric.persistence.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $fabric.persistence.size }}}
  {{- end }}
{{- end }}
