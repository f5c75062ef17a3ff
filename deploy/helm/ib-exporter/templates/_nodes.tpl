{{/* Which nodes get a pod. */}}

{{/*
NVIDIA's network operator sets this label to "true" while it replaces a node's driver, and a pod that opens devices
must then leave. Takes the operator: NotIn for that pod, which also matches a node without the label, or In.
*/}}
{{- define "ib-exporter.driverGate" -}}
{key: network.nvidia.com/operator.mofed.wait, operator: {{ . }}, values: ["true"]}
{{- end -}}

{{/* Not empty if nodeSelector or affinity chooses the nodes. */}}
{{- define "ib-exporter.nodesAreChosen" -}}
{{- $selector := omit (.Values.nodeSelector | default dict) "kubernetes.io/os" }}
{{- if or $selector ((.Values.affinity).nodeAffinity).requiredDuringSchedulingIgnoredDuringExecution }}true{{ end }}
{{- end -}}

{{/*
The host names of the nodes that do not offer devices.resource, as JSON. A pod would stay Pending there, and a few of
those stall every rolling update. A node whose devices have failed still lists the resource, with a count of 0.
*/}}
{{- define "ib-exporter.nodesWithoutResource" -}}
{{- $resource := (include "ib-exporter.access" (dict "root" .) | fromJson).resource }}
{{- $without := list }}
{{- if and $resource .Values.inspectCluster }}
{{- $nodes := (lookup "v1" "Node" "" "").items | default list }}
{{- range $nodes }}
{{- if not (dig "status" "capacity" $resource "" .) }}
{{- $without = append $without (dig "labels" "kubernetes.io/hostname" .metadata.name .metadata) }}
{{- end }}
{{- end }}
{{- if and $nodes (eq (len $nodes) (len $without)) }}
{{- fail (printf "devices.resource: no node offers %s. Check the name, and that its device plugin runs" $resource) }}
{{- end }}
{{- end }}
{{- toJson $without }}
{{- end -}}

{{/*
The affinity of the values, narrowed to nodes with adapters. Takes root, then optionally gate for the operator of
driverGate, and except for the names of nodes to leave out. A node must match one term, and all that this term lists.
*/}}
{{- define "ib-exporter.affinity" -}}
{{- $values := .root.Values }}
{{- $affinity := deepCopy ($values.affinity | default dict) }}
{{- $required := "requiredDuringSchedulingIgnoredDuringExecution" }}
{{- $terms := dig "nodeAffinity" $required "nodeSelectorTerms" list $affinity }}
{{- if and $values.adapterLabels (not (include "ib-exporter.nodesAreChosen" .root)) }}
{{- $unexamined := dict "key" "feature.node.kubernetes.io/kernel-version.full" "operator" "DoesNotExist" }}
{{- $terms = list (dict "matchExpressions" (list $unexamined)) }}
{{- range $values.adapterLabels }}
{{- $terms = append $terms (dict "matchExpressions" (list (dict "key" . "operator" "Exists"))) }}
{{- end }}
{{- end }}

{{- $expressions := list }}
{{- with .gate }}{{ $expressions = append $expressions (include "ib-exporter.driverGate" . | fromYaml) }}{{ end }}
{{- with include "ib-exporter.nodesWithoutResource" .root | fromJsonArray }}
{{- $expressions = append $expressions (dict "key" "kubernetes.io/hostname" "operator" "NotIn" "values" .) }}
{{- end }}
{{- $fields := list }}
{{- range .except }}
{{- $fields = append $fields (dict "key" "metadata.name" "operator" "NotIn" "values" (list .)) }}
{{- end }}

{{- if or $expressions $fields }}{{ $terms = $terms | default (list dict) }}{{ end }}
{{- range $term := $terms }}
{{- with $expressions }}{{ $_ := set $term "matchExpressions" (concat ($term.matchExpressions | default list) .) }}{{ end }}
{{- with $fields }}{{ $_ := set $term "matchFields" (concat ($term.matchFields | default list) .) }}{{ end }}
{{- end }}
{{- with $terms }}{{ $_ := merge $affinity (dict "nodeAffinity" (dict $required (dict "nodeSelectorTerms" .))) }}{{ end }}
{{- toYaml $affinity }}
{{- end -}}

{{/* A pod's nodeSelector and affinity. Takes root, sweeps and gate. */}}
{{- define "ib-exporter.placement" -}}
{{- if .sweeps -}}
affinity:
  {{- include "ib-exporter.sweeperAffinity" . | nindent 2 }}
{{- else -}}
nodeSelector: {{ .root.Values.nodeSelector | default dict | toJson }}
affinity:
  {{- include "ib-exporter.affinity" (dict "root" .root "gate" .gate "except" (.root.Values.sweeper).nodes) | nindent 2 }}
{{- end }}
{{- end -}}

{{/*
The nodes of sweeper.nodes. Takes root and gate. A requirement on a field takes only one value, so each has its own term.
*/}}
{{- define "ib-exporter.sweeperAffinity" -}}
{{- $values := .root.Values }}
{{- /* Without a cluster, as under helm template, every lookup is empty. */}}
{{- $canCheck := and $values.inspectCluster (lookup "v1" "Namespace" "" "default") -}}
nodeAffinity:
  requiredDuringSchedulingIgnoredDuringExecution:
    nodeSelectorTerms:
      {{- range $name := $values.sweeper.nodes }}
      {{- if $canCheck }}
      {{- $node := lookup "v1" "Node" "" $name }}
      {{- $resource := $values.devices.resource }}
      {{- if not $node }}{{ fail (printf "sweeper.nodes: the cluster has no node %s" $name) }}{{ end }}
      {{- if and $resource (not (dig "status" "capacity" $resource "" $node)) }}
      {{- fail (printf "sweeper.nodes: %s does not offer %s, which devices.resource names" $name $resource) }}
      {{- end }}
      {{- end }}
      - matchFields: [{key: metadata.name, operator: In, values: [{{ quote $name }}]}]
        matchExpressions: [{{ include "ib-exporter.driverGate" $.gate }}]
      {{- end }}
{{- end -}}
