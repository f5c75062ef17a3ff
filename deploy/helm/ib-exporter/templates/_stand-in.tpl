{{/*
Holds the place of an exporter that has left its node while the driver is replaced. It answers nothing, so the node
stays a target that is down: its pages stay open, and IBExporterDown tells of a wait that does not end.
Takes root and sweeps, as the DaemonSet does that it stands in for.
*/}}
{{- define "ib-exporter.standIn" -}}
{{- $sweeps := .sweeps }}
{{- $suffix := ternary "sweep-wait" "wait" $sweeps }}
{{- with .root }}
{{- $selector := merge (include "ib-exporter.selector" . | fromYaml) (dict "app.kubernetes.io/component" $suffix) -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "ib-exporter.metadata" (dict "root" . "suffix" $suffix) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 100%}
  template:
    metadata:
      labels:
        {{- toYaml $selector | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations: {{ .Values.podAnnotations | default dict | toJson }}
    spec:
      # The target keeps its address, and the scheduler gives the port to one pod at a time.
      hostNetwork: true
      automountServiceAccountToken: false
      # As process 1, sleep ignores SIGTERM.
      terminationGracePeriodSeconds: 1
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      tolerations: {{ include "ib-exporter.tolerations" . }}
      {{- include "ib-exporter.placement" (dict "root" . "sweeps" $sweeps "gate" "In") | nindent 6 }}
      containers:
        - name: ib-exporter
          image: {{ include "ib-exporter.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [sleep, infinity]
          ports:
            - {name: metrics, containerPort: {{ .Values.port }}}
          resources:
            requests: {cpu: 1m, memory: 4Mi}
          securityContext:
            runAsUser: 65534
            runAsGroup: 65534
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
{{- end }}
{{- end -}}
