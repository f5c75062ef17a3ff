{{- if not (include "ib-exporter.whyOff" (dict "root" . "part" "dashboards")) }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "ib-exporter.metadata" (dict "root" $ "suffix" (base $path | trimSuffix ".json" | printf "dashboard-%s") "labels" $.Values.dashboards.labels) | nindent 2 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* A sidecar puts every dashboard in one folder, hence the prefix. */}}
  ib-exporter-{{ base $path }}: {{ $.Files.Get $path | toJson }}
{{- end }}
{{- end }}
