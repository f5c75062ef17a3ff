{{- $name := include "ib-exporter.name" . }}
{{- $image := include "ib-exporter.image" . }}
{{- $needsDevices := or .Values.neighbor.enabled (.Values.phy).enabled (and .Values.probes.enabled (eq .Values.probes.transport "rdma")) }}
{{- $privileged := and $needsDevices (not .Values.devices.resource) }}
{{- /* Kubernetes gives added capabilities to root alone, and a runtime's locked-memory limit may be 64 KiB. */}}
{{- $capabilities := list }}
{{- if $needsDevices }}{{ $capabilities = append $capabilities "IPC_LOCK" }}{{ end }}
{{- if (.Values.lldp).enabled }}{{ $capabilities = append $capabilities "NET_RAW" }}{{ end }}
{{- $user := ternary 65534 0 (empty $capabilities) }}
{{- $resources := deepCopy (.Values.resources | default dict) }}
{{- if and $needsDevices .Values.devices.resource }}
{{- $resources = merge $resources (dict "limits" (dict .Values.devices.resource 1)) }}
{{- end }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "ib-exporter.metadata" (dict "root" .) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "ib-exporter.selector" . | nindent 6 }}
  updateStrategy:
    {{- toYaml .Values.updateStrategy | nindent 4 }}
  template:
    metadata:
      labels:
        {{- include "ib-exporter.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        checksum/config: {{ list .Values.config .Values.probes.token | toJson | sha256sum }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      # In a network namespace of its own, sysfs shows the ports without their counters.
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      automountServiceAccountToken: false
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
      {{- with get $.Values $key }}{{ dict $key . | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      affinity:
        {{- ternary (include "ib-exporter.affinityWithDriverGate" .) (toYaml (.Values.affinity | default dict)) $needsDevices | nindent 8 }}
      initContainers:
        # The kubelet creates a hostPath as root, and fsGroup does not apply to it.
        - name: own-state
          image: {{ $image | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [chown, -R, "{{ $user }}:{{ $user }}", /var/lib/ib_exporter]
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL], add: [CHOWN]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/ib_exporter}
      containers:
        - name: ib-exporter
          image: {{ $image | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --node.name=$(NODE_NAME)
            - --path.sysfs=/host/sys
            - --config.file=/etc/ib_exporter/config/config.yml
            - --web.listen-address=:{{ .Values.port }}
            {{- if .Values.probes.enabled }}
            - --probe.listen-address=:{{ .Values.probes.port }}
            - --probe.transport={{ .Values.probes.transport }}
            - --probe.token-file=/etc/ib_exporter/token/token
            - --probe.peer-dns={{ $name }}.{{ .Release.Namespace }}.svc.{{ .Values.probes.clusterDomain }}:{{ .Values.probes.port }}
            {{- end }}
            {{- if .Values.neighbor.enabled }}
            - --collector.neighbor
            {{- end }}
            {{- if (.Values.phy).enabled }}
            - --collector.phy
            {{- end }}
            {{- if (.Values.lldp).enabled }}
            - --collector.lldp
            {{- end }}
            {{- if .Values.jobsHostPath }}
            - --probe.inhibit-dir=/run/ib_exporter-jobs
            {{- end }}
            {{- with .Values.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports:
            - {name: metrics, containerPort: {{ .Values.port }}}
            {{- if .Values.probes.enabled }}
            - {name: probe, containerPort: {{ .Values.probes.port }}}
            {{- end }}
          livenessProbe:
            httpGet: {path: /-/healthy, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /-/ready, port: metrics}
            timeoutSeconds: 5
          resources:
            {{- toYaml $resources | nindent 12 }}
          securityContext:
            runAsUser: {{ $user }}
            runAsGroup: {{ $user }}
            readOnlyRootFilesystem: true
            {{- if $privileged }}
            privileged: true
            {{- else }}
            runAsNonRoot: {{ empty $capabilities }}
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]{{ with $capabilities }}, add: [{{ join ", " . }}]{{ end }}}
            {{- end }}
          volumeMounts:
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: state, mountPath: /var/lib/ib_exporter}
            - {name: config, mountPath: /etc/ib_exporter/config, readOnly: true}
            {{- if .Values.probes.enabled }}
            - {name: token, mountPath: /etc/ib_exporter/token, readOnly: true}
            {{- end }}
            {{- if .Values.jobsHostPath }}
            - {name: jobs, mountPath: /run/ib_exporter-jobs, readOnly: true}
            {{- end }}
            {{- if $privileged }}
            - {name: devices, mountPath: /dev/infiniband}
            {{- end }}
      volumes:
        - name: sys
          hostPath: {path: /sys, type: Directory}
        - name: state
          hostPath: {path: {{ .Values.stateHostPath | quote }}, type: DirectoryOrCreate}
        - name: config
          configMap: {name: {{ $name }}}
        {{- if .Values.probes.enabled }}
        - name: token
          secret: {secretName: {{ .Values.probes.existingSecret | default $name | quote }}}
        {{- end }}
        {{- with .Values.jobsHostPath }}
        - name: jobs
          hostPath: {path: {{ quote . }}, type: DirectoryOrCreate}
        {{- end }}
        {{- if $privileged }}
        # A container's own /dev is a copy made at its start, which lacks an adapter that comes later.
        - name: devices
          hostPath: {path: /dev/infiniband, type: DirectoryOrCreate}
        {{- end }}
