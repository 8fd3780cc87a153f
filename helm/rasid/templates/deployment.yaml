{{- $selector := include "rasid.selector" . | fromYaml -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rasid.metadata" (list . dict) | nindent 2 }}
spec:
  {{- if not .Values.keda.enabled }}
  replicas: {{ .Values.replicas }}
  {{- else }}
  {{- /* KEDA owns the number. Leaving it out of an upgrade would set it to 1, so the present one is repeated. */}}
  {{- with lookup "apps/v1" "Deployment" .Release.Namespace (include "rasid.fullname" .) }}
  replicas: {{ .spec.replicas }}
  {{- end }}
  {{- end }}
  strategy:
    type: RollingUpdate
    # A worker stops only once its successor has joined the group.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "rasid.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- include "rasid.podAnnotations" . | nindent 8 }}
    spec:
      {{- include "rasid.podSpec" . | nindent 6 }}
      topologySpreadConstraints:
        {{- $byNode := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" }}
        {{- range .Values.topologySpreadConstraints | default (list $byNode) }}
        {{- $spread := deepCopy . }}
        {{- $_ := set $spread "labelSelector" (.labelSelector | default (dict "matchLabels" $selector)) }}
        {{- list $spread | toYaml | nindent 8 }}
        {{- end }}
      containers:
        - name: worker
          {{- include "rasid.image" . | nindent 10 }}
          args: [worker]
          env:
            # The image sets this variable, which would beat the file.
            - {name: RASID_WEB_HOST, value: {{ .Values.settings.web_host | default "0.0.0.0" | quote }}}
            {{- include "rasid.env" . | nindent 12 }}
          ports:
            - {name: http, containerPort: {{ .Values.settings.web_port | default 6066 }}}
          {{- pick .Values "startupProbe" "livenessProbe" "readinessProbe" "resources" "securityContext" | toYaml | nindent 10 }}
          volumeMounts:
            {{- include "rasid.volumeMounts" . | nindent 12 }}
            {{- if .Values.model.volume }}
            - {name: model, mountPath: /etc/rasid/model, readOnly: true}
            {{- end }}
      volumes:
        {{- include "rasid.volumes" . | nindent 8 }}
        {{- with .Values.model.volume }}
        - name: model {{- toYaml . | nindent 10 }}
        {{- end }}
