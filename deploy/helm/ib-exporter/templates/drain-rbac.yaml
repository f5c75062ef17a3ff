{{- if (.Values.drain).enabled }}
{{- $name := printf "%s-drain" (include "ib-exporter.name" .) }}
{{- /* Names outside this namespace must tell apart releases of one name in two namespaces. */}}
{{- $role := printf "%s:%s" .Release.Namespace $name }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" $name "namespace" .Release.Namespace) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "ib-exporter.metadata" (dict "root" . "suffix" "drain") | nindent 2 }}
---
# RBAC cannot keep a pod to its own node. The admission policy does that.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role | quote }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [apps], resources: [daemonsets], resourceNames: [{{ include "ib-exporter.name" . }}], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role | quote }}}
subjects: {{ toJson $subjects }}
{{- end }}
