{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "rasid.metadata" (list . .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  # Without a jobLabel, `job` is the Service's name, which the alerts select.
  selector:
    matchLabels: {{- include "rasid.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}
