{{- define "rasid.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-rasid" .Release.Name) (contains "rasid" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "rasid.selector" -}}
app.kubernetes.io/name: rasid
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "rasid.labels" -}}
{{ include "rasid.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* An object's metadata. Takes the root and further labels. */}}
{{- define "rasid.metadata" -}}
{{- $root := first . -}}
name: {{ include "rasid.fullname" $root }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- merge (include "rasid.labels" $root | fromYaml) (last .) | toYaml | nindent 2 }}
{{- end -}}

{{/* The files that come from Secrets, as JSON: for each, its setting, its name in KEDA, and where it is. */}}
{{- define "rasid.secretFiles" -}}
{{- $files := dict -}}
{{- with .Values.sasl }}{{ if .secret -}}
  {{- $_ := set $files "sasl_password_file" (dict "keda" "password" "secret" .secret "key" .passwordKey) -}}
{{- end }}{{ end -}}
{{- with .Values.tls.ca }}{{ if .secret -}}
  {{- $_ := set $files "tls_ca_file" (dict "keda" "ca" "secret" .secret "key" .key) -}}
{{- end }}{{ end -}}
{{- with .Values.tls.client }}{{ if .secret -}}
  {{- $_ := set $files "tls_cert_file" (dict "keda" "cert" "secret" .secret "key" .certKey) -}}
  {{- $_ := set $files "tls_key_file" (dict "keda" "key" "secret" .secret "key" .keyKey) -}}
  {{- if .passwordKey -}}
    {{- $_ := set $files "tls_key_password_file" (dict "keda" "keyPassword" "secret" .secret "key" .passwordKey) -}}
  {{- end -}}
{{- end }}{{ end -}}
{{- toJson $files -}}
{{- end -}}

{{/* The worker's settings file. */}}
{{- define "rasid.settings" -}}
{{- $settings := omit .Values.settings "web_host" -}}
{{- range $setting, $_ := include "rasid.secretFiles" . | fromJson -}}
  {{- $_ := set $settings $setting (printf "/etc/rasid/secrets/%s" $setting) -}}
{{- end -}}
{{- if or .Values.model.volume .Values.model.file -}}
  {{- if not (and .Values.model.volume .Values.model.file) }}{{ fail "set both model.volume and model.file" }}{{ end -}}
  {{- $_ := set $settings "model" (printf "/etc/rasid/model/%s" .Values.model.file) -}}
{{- end -}}
{{- toToml $settings -}}
{{- end -}}
