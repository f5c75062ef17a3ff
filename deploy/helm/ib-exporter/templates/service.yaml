# Headless: its DNS name lists every exporter, which is how they find each other.
apiVersion: v1
kind: Service
metadata:
  {{- include "ib-exporter.metadata" (dict "root" .) | nindent 2 }}
spec:
  clusterIP: None
  # A restart must not change the list, since partners are chosen from it.
  publishNotReadyAddresses: true
  selector:
    {{- include "ib-exporter.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.port }}, targetPort: metrics}
    {{- if .Values.probes.enabled }}
    - {name: probe, port: {{ .Values.probes.port }}, targetPort: probe}
    {{- end }}
