{{- include "ib-exporter.daemonSet" (dict "root" . "sweeps" false) }}
{{- if (.Values.sweeper).nodes }}
---
{{ include "ib-exporter.daemonSet" (dict "root" . "sweeps" true) }}
{{- end }}
