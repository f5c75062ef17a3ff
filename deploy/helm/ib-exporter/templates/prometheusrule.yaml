{{- /* The files are read as data: their {{ }} are for Prometheus. */}}
{{- if .Values.prometheusRule.enabled }}
{{- range $path, $_ := .Files.Glob "alerts/*.yml" }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "ib-exporter.metadata" (dict "root" $ "suffix" (base $path | trimSuffix ".yml") "labels" $.Values.prometheusRule.labels) | nindent 2 }}
spec:
  {{- $.Files.Get $path | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
