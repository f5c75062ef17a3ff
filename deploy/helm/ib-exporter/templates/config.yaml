apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ib-exporter.metadata" (dict "root" .) | nindent 2 }}
data:
  config.yml: {{ toYaml .Values.config | quote }}
