{{- $part := dict "root" . "part" "podMonitor" }}
{{- if not (include "ib-exporter.whyOff" $part) }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "ib-exporter.metadata" (dict "root" . "labels" (include "ib-exporter.labelsFor" $part | fromJson)) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "ib-exporter.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.podMonitor.interval }}
      # A link's history belongs to its node, and must outlive each pod.
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
        - {action: labeldrop, regex: pod}
{{- end }}
