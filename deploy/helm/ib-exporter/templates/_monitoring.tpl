{{/* How the chart fits itself to the cluster's Prometheus Operator. */}}

{{/*
For each section of the values: the API whose presence "auto" goes by, and the kind of server that selects its objects
by the fields PREFIXSelector and PREFIXNamespaceSelector. Grafana has no such API, so dashboards follow the rules.
*/}}
{{- define "ib-exporter.parts" -}}
podMonitor: {api: v1/PodMonitor, server: Prometheus, prefix: podMonitor}
prometheusRule: {api: v1/PrometheusRule, server: Prometheus, prefix: rule}
alertmanagerConfig: {api: v1alpha1/AlertmanagerConfig, server: Alertmanager, prefix: alertmanagerConfig}
dashboards: {api: v1/PrometheusRule}
{{- end -}}

{{/* The operator's objects of a kind in all namespaces, as JSON. Takes root and kind. */}}
{{- define "ib-exporter.operatorObjects" -}}
{{- $isServed := .root.Capabilities.APIVersions.Has (printf "monitoring.coreos.com/v1/%s" .kind) }}
{{- $list := and .root.Values.inspectCluster $isServed (lookup "monitoring.coreos.com/v1" .kind "" "") | default dict }}
{{- $list.items | default list | toJson }}
{{- end -}}

{{/* Why a part is off, or nothing if it is on. Takes root and part. */}}
{{- define "ib-exporter.whyOff" -}}
{{- $part := get (include "ib-exporter.parts" . | fromYaml) .part }}
{{- $enabled := (get .root.Values .part | default dict).enabled | default false | toString }}
{{- $release := printf "%s/%s" .root.Release.Namespace .root.Release.Name }}
{{- if eq $enabled "false" }}
{{- printf "%s.enabled is false" .part }}
{{- else if eq $enabled "true" }}
{{- else if not (.root.Capabilities.APIVersions.Has (printf "monitoring.coreos.com/%s" $part.api)) }}
{{- "the cluster has no Prometheus Operator" }}
{{- else if ne .part "podMonitor" }}
{{- /* The rules serve all of a cluster's exporters, and a second set would alert twice. */}}
{{- $owners := list }}
{{- range include "ib-exporter.operatorObjects" (dict "root" .root "kind" "PrometheusRule") | fromJsonArray }}
{{- $labels := .metadata.labels | default dict }}
{{- if eq (get $labels "app.kubernetes.io/name") $.root.Chart.Name }}
{{- $owner := dig "annotations" "meta.helm.sh/release-name" (get $labels "app.kubernetes.io/instance") .metadata }}
{{- $owners = append $owners (printf "%s/%s" .metadata.namespace $owner) }}
{{- end }}
{{- end }}
{{- if and $owners (not (has $release $owners)) }}{{ printf "the release %s has the rules" (first $owners) }}{{ end }}
{{- end }}
{{- end -}}

{{/*
The labels of a part's objects, as JSON. Takes root and part. If the values give none, they are those that the server
asks for: the only one in this namespace, or else the only one in the cluster. kube-prometheus-stack's asks for
"release", with the name under which the stack was installed.
*/}}
{{- define "ib-exporter.labelsFor" -}}
{{- $part := get (include "ib-exporter.parts" . | fromYaml) .part }}
{{- $labels := (get .root.Values .part).labels | default dict }}
{{- if not $labels }}
{{- $servers := include "ib-exporter.operatorObjects" (dict "root" .root "kind" $part.server) | fromJsonArray }}
{{- $near := list }}
{{- range $servers }}{{ if eq .metadata.namespace $.root.Release.Namespace }}{{ $near = append $near . }}{{ end }}{{ end }}
{{- $servers = $near | default $servers }}
{{- if eq (len $servers) 1 }}
{{- $selector := get (first $servers).spec (printf "%sSelector" $part.prefix) | default dict }}
{{- $labels = $selector.matchLabels | default dict }}
{{- range $selector.matchExpressions }}
{{- if has .operator (list "In" "Exists") }}
{{- $labels = merge $labels (dict .key (.values | default (list "true") | first)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $labels }}
{{- end -}}

{{/* Not empty if a label selector refuses these labels. Takes selector and labels. */}}
{{- define "ib-exporter.refuses" -}}
{{- range $key, $value := .selector.matchLabels }}{{ if ne (get $.labels $key) $value }}x{{ end }}{{ end }}
{{- range .selector.matchExpressions }}
{{- $isThere := and (hasKey $.labels .key) (or (not .values) (has (get $.labels .key) .values)) }}
{{- if ne $isThere (has .operator (list "In" "Exists")) }}x{{ end }}
{{- end }}
{{- end -}}

{{/*
A part's state in words, for the notes. Takes root and part. To the operator, a missing selector selects nothing, and
a missing namespace selector means the server's own namespace.
*/}}
{{- define "ib-exporter.describePart" -}}
{{- $part := get (include "ib-exporter.parts" . | fromYaml) .part }}
{{- $whyOff := include "ib-exporter.whyOff" . }}
{{- if $whyOff }}off: {{ $whyOff }}
{{- else if not $part.server }}on, for Grafana's sidecar
{{- else if not .root.Values.inspectCluster }}on, if your {{ $part.server }} selects {{ .part }}.labels
{{- else }}
{{- $namespace := .root.Release.Namespace }}
{{- $namespaceLabels := lookup "v1" "Namespace" "" $namespace | dig "metadata" "labels" (dict "kubernetes.io/metadata.name" $namespace) }}
{{- $metadata := include "ib-exporter.metadata" (dict "root" .root "labels" (include "ib-exporter.labelsFor" . | fromJson)) | fromYaml }}
{{- $takers := list }}
{{- range include "ib-exporter.operatorObjects" (dict "root" .root "kind" $part.server) | fromJsonArray }}
{{- $looksHere := eq .metadata.namespace $namespace }}
{{- $namespaces := get .spec (printf "%sNamespaceSelector" $part.prefix) }}
{{- if kindIs "map" $namespaces }}
{{- $looksHere = not (include "ib-exporter.refuses" (dict "selector" $namespaces "labels" $namespaceLabels)) }}
{{- end }}
{{- $selector := get .spec (printf "%sSelector" $part.prefix) }}
{{- if and $looksHere (kindIs "map" $selector) (not (include "ib-exporter.refuses" (dict "selector" $selector "labels" $metadata.labels))) }}
{{- $takers = append $takers (printf "%s/%s" .metadata.namespace .metadata.name) }}
{{- end }}
{{- end }}
{{- if $takers }}on, in {{ $part.server }} {{ join " and " $takers }}
{{- else }}NOT IN USE: no {{ $part.server }} selects it. Match {{ .part }}.labels to its {{ $part.prefix }}Selector, and check its {{ $part.prefix }}NamespaceSelector
{{- end }}
{{- end }}
{{- end -}}
