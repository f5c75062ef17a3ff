{{/*
An upgrade with --reuse-values lacks the values that its release did not have. That is why templates write
(.Values.drain).enabled, which takes a missing section as off.
*/}}

{{/* The name of this release's objects. It leaves room for a suffix. */}}
{{- define "ib-exporter.name" -}}
{{- ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "ib-exporter.image" -}}
{{- /* YAML reads 1.10 as 1.1, and 0123 as 83. A number from --set is an integer, and is as it was typed. */}}
{{- if kindIs "float64" .Values.image.tag }}
{{- fail "image.tag is a number, which may have lost digits: put it in quotes, or give it with --set-string" }}
{{- end -}}
{{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- end -}}

{{- define "ib-exporter.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The tolerations of the values. A drained node needs its pods, since they are what puts it back. */}}
{{- define "ib-exporter.tolerations" -}}
{{- $drained := dict "key" "ib-exporter.github.io/drained" "operator" "Exists" "effect" "NoSchedule" }}
{{- $tolerations := .Values.tolerations | default list }}
{{- if (.Values.drain).enabled }}{{ $tolerations = append $tolerations $drained }}{{ end }}
{{- toJson $tolerations }}
{{- end -}}

{{/*
What an exporter's container may do, as JSON. Takes root, and sweeps for the sweeper's.
Kubernetes gives added capabilities to root alone, and a runtime's locked-memory limit may be 64 KiB.
*/}}
{{- define "ib-exporter.access" -}}
{{- $values := .root.Values }}
{{- $phy := $values.phy | default dict }}
{{- $probesRDMA := and $values.probes.enabled (eq $values.probes.transport "rdma") }}
{{- $devices := or .sweeps $values.neighbor.enabled $phy.enabled $probesRDMA | empty | not }}
{{- $resource := ternary ($values.devices.resource | default "") "" $devices }}
{{- $privileged := or (and $devices (not $resource)) (and $phy.enabled $phy.fwctl) | empty | not }}
{{- $capabilities := list }}
{{- if $devices }}{{ $capabilities = append $capabilities "IPC_LOCK" }}{{ end }}
{{- if $phy.enabled }}{{ $capabilities = append $capabilities "NET_ADMIN" }}{{ end }}
{{- if ($values.lldp).enabled }}{{ $capabilities = append $capabilities "NET_RAW" }}{{ end }}
{{- $user := ternary "65534" "0" (empty $capabilities) }}
{{- dict "devices" $devices "resource" $resource "privileged" $privileged "capabilities" $capabilities "user" $user | toJson }}
{{- end -}}

{{/* Takes the root context, then optionally a suffix for the name and more labels. */}}
{{- define "ib-exporter.metadata" -}}
name: {{ include "ib-exporter.name" .root }}{{ with .suffix }}-{{ . | replace "_" "-" }}{{ end }}
namespace: {{ .root.Release.Namespace | quote }}
{{- $origin := dict "app.kubernetes.io/version" .root.Chart.AppVersion "app.kubernetes.io/managed-by" .root.Release.Service }}
labels:
  {{- merge dict (.labels | default dict) (include "ib-exporter.selector" .root | fromYaml) $origin | toYaml | nindent 2 }}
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
      - --confirmed
      - --exit-codes=npd
      - --hosts=127.0.0.1:{{ .Values.port }}
      - --hosts.timeout=10s
      {{- with .Values.nodeProblemDetector.extraArgs }}{{ toYaml . | nindent 6 }}{{ end }}
{{- end -}}
