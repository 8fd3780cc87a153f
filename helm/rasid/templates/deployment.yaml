{{- $secretFiles := include "rasid.secretFiles" . | fromJson -}}
{{- $selector := include "rasid.selector" . | fromYaml -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rasid.metadata" (list . dict) | nindent 2 }}
spec:
  {{- if not .Values.keda.enabled }}
  replicas: {{ .Values.replicas }}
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
      annotations:
        checksum/settings: {{ include "rasid.settings" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      automountServiceAccountToken: false
      # A Service named rasid-web would otherwise set RASID_WEB_PORT.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field := list "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- $byNode := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" }}
        {{- range .Values.topologySpreadConstraints | default (list $byNode) }}
        {{- $spread := deepCopy . }}
        {{- $_ := set $spread "labelSelector" (.labelSelector | default (dict "matchLabels" $selector)) }}
        {{- list $spread | toYaml | nindent 8 }}
        {{- end }}
      containers:
        - name: worker
          {{- with .Values.image }}
          image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args: [worker]
          env:
            # As a variable, it also serves `kubectl exec ... rasid accept`.
            - {name: RASID_CONFIG, value: /etc/rasid/settings/rasid.toml}
            # The image sets this variable, which would beat the file.
            - {name: RASID_WEB_HOST, value: {{ .Values.settings.web_host | default "0.0.0.0" | quote }}}
            {{- with .Values.sasl }}
            {{- if .username }}
            {{- if not .secret }}{{ fail "sasl.username needs sasl.secret, the Secret that holds the password" }}{{ end }}
            - name: RASID_SASL_USERNAME
              value: {{ .username | quote }}
            {{- else if .secret }}
            - name: RASID_SASL_USERNAME
              valueFrom:
                secretKeyRef: {name: {{ quote .secret }}, key: {{ quote .usernameKey }}}
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: http, containerPort: {{ .Values.settings.web_port | default 6066 }}}
          {{- pick .Values "startupProbe" "livenessProbe" "readinessProbe" "resources" "securityContext" | toYaml | nindent 10 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/rasid/settings, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $secretFiles }}
            - {name: secrets, mountPath: /etc/rasid/secrets, readOnly: true}
            {{- end }}
            {{- if .Values.model.volume }}
            - {name: model, mountPath: /etc/rasid/model, readOnly: true}
            {{- end }}
      volumes:
        - name: settings
          configMap: {name: {{ include "rasid.fullname" . }}}
        # Numba loads its compiled kernels only from a folder that it can write to.
        - name: tmp
          emptyDir: {sizeLimit: 128Mi}
        {{- with $secretFiles }}
        - name: secrets
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- range $setting, $file := . }}
              - secret:
                  name: {{ quote $file.secret }}
                  items: [{key: {{ quote $file.key }}, path: {{ $setting }}}]
              {{- end }}
        {{- end }}
        {{- with .Values.model.volume }}
        - name: model {{- toYaml . | nindent 10 }}
        {{- end }}
