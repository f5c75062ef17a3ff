{{- if (include "ib-exporter.access" (dict "root" .) | fromJson).devices }}
{{ include "ib-exporter.standIn" (dict "root" . "sweeps" false) }}
{{- end }}
{{- if (.Values.sweeper).nodes }}
---
{{ include "ib-exporter.standIn" (dict "root" . "sweeps" true) }}
{{- end }}
