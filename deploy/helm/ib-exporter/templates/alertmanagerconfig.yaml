{{- /* Turns matchers such as severity="critical" into the operator's form. */}}
{{- define "ib-exporter.matchers" }}
{{- $form := `^(\w+)(=~|!~|!=|=)"([^"\\]*)"$` }}
{{- range . }}
{{- if not (regexMatch $form .) }}{{ fail (printf "alertmanager.yml: the chart cannot convert the matcher %s" .) }}{{ end }}
- name: {{ regexReplaceAll $form . "${1}" | quote }}
  matchType: {{ regexReplaceAll $form . "${2}" | quote }}
  value: {{ regexReplaceAll $form . "${3}" | quote }}
{{- end }}
{{- end }}

{{- $part := dict "root" . "part" "alertmanagerConfig" }}
{{- if not (include "ib-exporter.whyOff" $part) }}
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata:
  {{- include "ib-exporter.metadata" (dict "root" . "labels" (include "ib-exporter.labelsFor" $part | fromJson)) | nindent 2 }}
spec:
  inhibitRules:
    {{- range (.Files.Get "alerts/alertmanager/alertmanager.yml" | fromYaml).inhibit_rules }}
    - equal: {{ toJson .equal }}
      sourceMatch:
        {{- include "ib-exporter.matchers" .source_matchers | trim | nindent 8 }}
      targetMatch:
        {{- include "ib-exporter.matchers" .target_matchers | trim | nindent 8 }}
    {{- end }}
{{- end }}
