{{- $part := dict "root" . "part" "prometheusRule" }}
{{- if not (include "ib-exporter.whyOff" $part) }}
{{- $labels := include "ib-exporter.labelsFor" $part | fromJson }}
{{- $inhibits := not (include "ib-exporter.whyOff" (dict "root" . "part" "alertmanagerConfig")) }}
{{- range $path, $_ := .Files.Glob "alerts/*.yml" }}
{{- /* The files are read as data: their {{ }} are for Prometheus. */}}
{{- $spec := $.Files.Get $path | fromYaml }}
{{- /* The operator applies an AlertmanagerConfig only to alerts that have its namespace as a label. */}}
{{- range $group := $spec.groups }}
{{- range $rule := $group.rules }}
{{- if and $inhibits $rule.alert }}{{ $_ := merge $rule (dict "labels" (dict "namespace" $.Release.Namespace)) }}{{ end }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "ib-exporter.metadata" (dict "root" $ "suffix" (base $path | trimSuffix ".yml") "labels" $labels) | nindent 2 }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}
{{- end }}
