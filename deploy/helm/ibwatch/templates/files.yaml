{{- if .Values.files }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "ibwatch.metadata" (list . "files" dict) | nindent 2 }}
data: {{ toJson .Values.files }}
{{- end }}
