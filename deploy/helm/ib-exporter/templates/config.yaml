apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ib-exporter.metadata" (dict "root" .) | nindent 2 }}
data:
  config.yml: {{ toYaml .Values.config | quote }}
{{- with .Values.files }}
# These arrive byte for byte, whatever their encoding.
binaryData:
  {{- range $name, $content := . }}
  {{ quote $name }}: {{ b64enc $content | quote }}
  {{- end }}
{{- end }}
