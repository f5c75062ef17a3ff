{{/* Takes root, and the exporter's user, who alone may open its socket in the state directory. */}}
{{- define "ib-exporter.drainContainer" -}}
{{- $user := .user }}
{{- with .root }}
{{- if (.Values.nodeProblemDetector).enabled }}
{{- fail "drain and nodeProblemDetector both set the node condition RDMAProblem: enable only one of them" }}
{{- end }}
{{- if semverCompare "<1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- fail "drain needs Kubernetes 1.30, whose admission policies keep each pod to its own node" }}
{{- end -}}
- name: drain
  image: {{ include "ib-exporter.image" . | quote }}
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  args:
    - drain
    - kubernetes
    - --every=30s
    - --node.name=$(NODE_NAME)
    - --daemonset={{ .Release.Namespace }}/{{ include "ib-exporter.name" . }}
    {{- /* A limit of 0 is a limit, so this cannot be a plain "with". */}}
    {{- with dig "maxDrained" "" .Values.drain | toString }}
    - --max-drained={{ . }}
    {{- end }}
    {{- with .Values.drain.resumeAfter }}
    - --resume-after={{ . }}
    {{- end }}
  env:
    - name: NODE_NAME
      valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
  resources: {{ .Values.drain.resources | default dict | toJson }}
  securityContext:
    runAsUser: {{ $user }}
    runAsGroup: {{ $user }}
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
  volumeMounts:
    - {name: state, mountPath: /var/lib/ib_exporter, readOnly: true}
    - {name: api-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
{{- end }}
{{- end -}}

{{/* What Kubernetes would mount in every container. Only the one that drains gets it. */}}
{{- define "ib-exporter.drainVolume" -}}
- name: api-token
  projected:
    sources:
      - serviceAccountToken: {path: token}
      - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
{{- end -}}
