{{- if and .Values.probes.enabled (not .Values.probes.existingSecret) }}
{{- $installed := lookup "v1" "Secret" .Release.Namespace (include "ib-exporter.name" .) | dig "data" "token" "" }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "ib-exporter.metadata" (dict "root" .) | nindent 2 }}
data:
  token: {{ .Values.probes.token | b64enc | default $installed | default (randAlphaNum 48 | b64enc) | quote }}
{{- end }}
