apiVersion: v1
kind: Service
metadata: {{- include "rasid.metadata" (list . dict) | nindent 2 }}
spec:
  # Each worker is scraped by itself, also while it is not ready.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "rasid.selector" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.settings.web_port | default 6066 }}, targetPort: http}
