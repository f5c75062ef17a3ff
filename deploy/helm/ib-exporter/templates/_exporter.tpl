{{/*
A DaemonSet of exporters. Takes root, and sweeps for the one that also sweeps the fabric. The pods of both have the
labels that the Service and the PodMonitor select.
*/}}
{{- define "ib-exporter.daemonSet" -}}
{{- $sweeps := .sweeps }}
{{- $access := include "ib-exporter.access" . | fromJson }}
{{- $component := ternary (dict "app.kubernetes.io/component" "sweeper") dict $sweeps }}
{{- $selector := merge (include "ib-exporter.selector" .root | fromYaml) $component }}
{{- $mountsFwctl := and $access.privileged (.root.Values.phy).enabled }}
{{- with .root }}
{{- $name := include "ib-exporter.name" . }}
{{- $image := include "ib-exporter.image" . }}
{{- $resources := deepCopy (.Values.resources | default dict) }}
{{- with $access.resource }}{{ $resources = merge $resources (dict "limits" (dict . 1)) }}{{ end -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "ib-exporter.metadata" (dict "root" . "suffix" (ternary "sweeper" "" $sweeps)) | nindent 2 }}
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
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        checksum/config: {{ list .Values.config .Values.files .Values.probes.token | toJson | sha256sum }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      # In a network namespace of its own, sysfs shows the ports without their counters.
      hostNetwork: true
      hostPID: {{ .Values.findJobs | default false }}
      dnsPolicy: ClusterFirstWithHostNet
      automountServiceAccountToken: false
      {{- if (.Values.drain).enabled }}
      serviceAccountName: {{ $name }}-drain
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      tolerations: {{ include "ib-exporter.tolerations" . }}
      {{- include "ib-exporter.placement" (dict "root" . "sweeps" $sweeps "gate" (ternary "NotIn" "" $access.devices)) | nindent 6 }}
      initContainers:
        # The kubelet creates a hostPath as root, and fsGroup does not apply to it.
        - name: own-state
          image: {{ $image | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [chown, -R, "{{ $access.user }}:{{ $access.user }}", /var/lib/ib_exporter]
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            # Without the second, root cannot look into a private directory of another user.
            capabilities: {drop: [ALL], add: [CHOWN, DAC_READ_SEARCH]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/ib_exporter}
      containers:
        - name: ib-exporter
          image: {{ $image | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --node.name=$(NODE_NAME)
            - --path.sysfs=/host/sys
            - --config.file=/etc/ib_exporter/config.yml
            - --web.listen-address=:{{ .Values.port }}
            {{- if .Values.probes.enabled }}
            - --probe.listen-address=:{{ .Values.probes.port }}
            - --probe.transport={{ .Values.probes.transport }}
            - --probe.token-file=/etc/ib_exporter/token
            - --probe.peer-dns={{ $name }}.{{ .Release.Namespace }}.svc.{{ .Values.probes.clusterDomain }}:{{ .Values.probes.port }}
            {{- end }}
            {{- range $collector := list "neighbor" "phy" "lldp" }}
            {{- if (get $.root.Values $collector | default dict).enabled }}
            - --collector.{{ $collector }}
            {{- end }}
            {{- end }}
            {{- if not $access.devices }}
            # A pod without the devices cannot tell whether a job could open them.
            - --no-collector.readiness
            {{- end }}
            {{- if .Values.jobsHostPath }}
            - --probe.inhibit-dir=/run/ib_exporter-jobs
            {{- end }}
            {{- with .Values.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
            {{- if $sweeps }}
            - --collector.fabric
            {{- with .Values.sweeper.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
            {{- end }}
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
            runAsUser: {{ $access.user }}
            runAsGroup: {{ $access.user }}
            readOnlyRootFilesystem: true
            {{- if $access.privileged }}
            privileged: true
            {{- else }}
            runAsNonRoot: {{ empty $access.capabilities }}
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]{{ with $access.capabilities }}, add: {{ toJson . }}{{ end }}}
            {{- end }}
          volumeMounts:
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: state, mountPath: /var/lib/ib_exporter}
            - {name: config, mountPath: /etc/ib_exporter, readOnly: true}
            {{- if .Values.jobsHostPath }}
            - {name: jobs, mountPath: /run/ib_exporter-jobs, readOnly: true}
            {{- end }}
            {{- if $access.privileged }}
            - {name: devices, mountPath: /dev/infiniband}
            {{- end }}
            {{- if $mountsFwctl }}
            - {name: fwctl, mountPath: /dev/fwctl}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
        {{- if (.Values.drain).enabled }}
        {{- include "ib-exporter.drainContainer" (dict "root" . "user" $access.user) | nindent 8 }}
        {{- end }}
      volumes:
        - name: sys
          hostPath: {path: /sys, type: Directory}
        - name: state
          hostPath: {path: {{ .Values.stateHostPath | quote }}, type: DirectoryOrCreate}
        # The files lie where the packages have them, so the manual's commands work in a pod.
        - name: config
          projected:
            sources:
              - configMap: {name: {{ $name }}}
              {{- if .Values.probes.enabled }}
              - secret: {name: {{ .Values.probes.existingSecret | default $name | quote }}, items: [{key: token, path: token}]}
              {{- end }}
        {{- with .Values.jobsHostPath }}
        - name: jobs
          hostPath: {path: {{ quote . }}, type: DirectoryOrCreate}
        {{- end }}
        {{- if $access.privileged }}
        # A container's own /dev is a copy made at its start, which lacks an adapter that comes later.
        - name: devices
          hostPath: {path: /dev/infiniband, type: DirectoryOrCreate}
        {{- end }}
        {{- if $mountsFwctl }}
        - name: fwctl
          hostPath: {path: /dev/fwctl, type: DirectoryOrCreate}
        {{- end }}
        {{- if (.Values.drain).enabled }}
        {{- include "ib-exporter.drainVolume" . | nindent 8 }}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
{{- end -}}
