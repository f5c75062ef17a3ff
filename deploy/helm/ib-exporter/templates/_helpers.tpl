{{/* The name of this release's objects. It leaves room for a suffix. */}}
{{- define "ib-exporter.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "ib-exporter.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes the root context, then optionally a suffix for the name and more labels. */}}
{{- define "ib-exporter.metadata" -}}
name: {{ include "ib-exporter.name" .root }}{{ with .suffix }}-{{ . | replace "_" "-" }}{{ end }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "ib-exporter.selector" .root | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
  {{- with .labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}
