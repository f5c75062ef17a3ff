{{- $npd := .Values.nodeProblemDetector | default dict }}
{{- if and $npd.enabled $npd.daemonSet }}
{{- $name := printf "%s-npd" (include "ib-exporter.name" .) }}
{{- /* Cluster-wide names must tell apart releases of one name in two namespaces. */}}
{{- $role := printf "%s:%s" .Release.Namespace $name }}
{{- /* These differ from the exporter's labels, so that its Service does not list these pods as peers. */}}
{{- $selector := dict "app.kubernetes.io/name" (printf "%s-npd" .Chart.Name) "app.kubernetes.io/instance" .Release.Name }}
{{- $security := dict "runAsUser" 65534 "runAsGroup" 65534 "runAsNonRoot" true "readOnlyRootFilesystem" true "allowPrivilegeEscalation" false "capabilities" (dict "drop" (list "ALL")) }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "ib-exporter.metadata" (dict "root" . "suffix" "npd") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role | quote }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
---
# A pod of its own keeps the API token out of the exporter's, which may be privileged.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "ib-exporter.metadata" (dict "root" . "suffix" "npd") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  updateStrategy:
    {{- toYaml .Values.updateStrategy | nindent 4 }}
  template:
    metadata:
      labels:
        {{- toYaml $selector | nindent 8 }}
      annotations:
        checksum/config: {{ include "ib-exporter.npdMonitor" . | sha256sum }}
    spec:
      # The check asks the exporter on the node's loopback address.
      hostNetwork: true
      serviceAccountName: {{ $name }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
      {{- with get $.Values $key }}{{ dict $key . | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      affinity:
        {{- include "ib-exporter.affinity" (dict "root" .) | nindent 8 }}
      initContainers:
        - name: copy-binary
          image: {{ include "ib-exporter.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [cp, /usr/bin/ib_exporter, {{ $npd.binaryPath | quote }}]
          securityContext: {{ toJson $security }}
          volumeMounts:
            - {name: binary, mountPath: {{ dir $npd.binaryPath | quote }}}
      containers:
        - name: node-problem-detector
          image: {{ $npd.image | quote }}
          command: [/node-problem-detector]
          args:
            - --config.custom-plugin-monitor=/etc/ib_exporter/npd/ib-exporter.json
            # It opens no port, so it cannot clash with another detector on the node.
            - --port=0
            - --prometheus-port=0
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          resources: {{ toJson $npd.resources }}
          securityContext: {{ toJson $security }}
          volumeMounts:
            - {name: binary, mountPath: {{ dir $npd.binaryPath | quote }}, readOnly: true}
            - {name: config, mountPath: /etc/ib_exporter/npd, readOnly: true}
      volumes:
        - name: binary
          emptyDir: {}
        - name: config
          configMap: {name: {{ $name }}}
{{- end }}
