{{/* What the pods of the workers and of the console have in common. */}}

{{- define "rasid.podAnnotations" -}}
checksum/settings: {{ include "rasid.settings" . | sha256sum | quote }}
{{- with .Values.podAnnotations }}{{ toYaml . | nindent 0 }}{{ end }}
{{- end -}}

{{- define "rasid.podSpec" -}}
automountServiceAccountToken: false
# A Service named rasid-web would otherwise set RASID_WEB_PORT.
enableServiceLinks: false
terminationGracePeriodSeconds: 30
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $field := list "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $.Values $field }}
{{- dict $field . | toYaml | nindent 0 }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "rasid.image" -}}
{{- with .Values.image -}}
image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
{{- end -}}

{{- define "rasid.env" -}}
# As a variable, it also serves `kubectl exec ... rasid accept`.
- {name: RASID_CONFIG, value: /etc/rasid/settings/rasid.toml}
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
{{- with .Values.extraEnv }}{{ toYaml . | nindent 0 }}{{ end }}
{{- end -}}

{{- define "rasid.volumeMounts" -}}
- {name: settings, mountPath: /etc/rasid/settings, readOnly: true}
- {name: tmp, mountPath: /tmp}
{{- if include "rasid.secretFiles" . | fromJson }}
- {name: secrets, mountPath: /etc/rasid/secrets, readOnly: true}
{{- end }}
{{- end -}}

{{- define "rasid.volumes" -}}
- name: settings
  configMap: {name: {{ include "rasid.fullname" . }}}
# Numba loads its compiled kernels only from a folder that it can write to.
- name: tmp
  emptyDir: {sizeLimit: 128Mi}
{{- with include "rasid.secretFiles" . | fromJson }}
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
{{- end -}}
