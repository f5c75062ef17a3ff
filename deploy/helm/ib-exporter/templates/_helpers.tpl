{{/* The name of this release's objects. It leaves room for a suffix. */}}
{{- define "ib-exporter.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "ib-exporter.image" -}}
{{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- end -}}

{{- define "ib-exporter.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/*
The affinity of the values, and in each of its terms the gate of NVIDIA's network operator, which sets this label
to "true" while it replaces a node's driver. NotIn also matches a node that lacks the label.
*/}}
{{- define "ib-exporter.affinityWithDriverGate" -}}
{{- $gate := dict "key" "network.nvidia.com/operator.mofed.wait" "operator" "NotIn" "values" (list "true") }}
{{- $affinity := deepCopy (.Values.affinity | default dict) }}
{{- $required := "requiredDuringSchedulingIgnoredDuringExecution" }}
{{- $terms := dig "nodeAffinity" $required "nodeSelectorTerms" list $affinity | default (list dict) }}
{{- range $terms }}
{{- $_ := set . "matchExpressions" (append (.matchExpressions | default list) $gate) }}
{{- end }}
{{- merge $affinity (dict "nodeAffinity" (dict $required (dict "nodeSelectorTerms" $terms))) | toYaml }}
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

{{/*
A custom plugin monitor for node-problem-detector. Its defaults would not do: 5 s is less than
a stuck device takes, 80 bytes end before the switch port, and a restart would report a healthy node.
Updates on a changed message stay off: each would reset the lastTransitionTime that controllers wait on.
*/}}
{{- define "ib-exporter.npdMonitor" -}}
plugin: custom
source: ib-exporter
pluginConfig:
  invoke_interval: 30s
  timeout: 15s
  max_output_length: 512
  concurrency: 1
  skip_initial_status: true
conditions:
  - {type: RDMAProblem, reason: NoRDMAProblemReported, message: ib_exporter reports no critical problem}
rules:
  - type: permanent
    condition: RDMAProblem
    reason: RDMAHasCriticalProblem
    path: {{ .Values.nodeProblemDetector.binaryPath | quote }}
    args:
      - check
      - --exit-codes=npd
      - --hosts=127.0.0.1:{{ .Values.port }}
      - --hosts.timeout=10s
      {{- with .Values.nodeProblemDetector.extraArgs }}{{ toYaml . | nindent 6 }}{{ end }}
{{- end -}}
