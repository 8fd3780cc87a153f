{{- define "rasid.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-rasid" .Release.Name) (contains "rasid" .Release.Name) -}}
{{- $name = .Values.fullnameOverride | default $name -}}
{{- /* A Service's name must start with a letter. */ -}}
{{- if regexMatch "^[0-9]" $name }}{{ $name = printf "rasid-%s" (trimSuffix "-rasid" $name) }}{{ end -}}
{{- $name | replace "." "-" | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "rasid.consoleName" -}}
{{- include "rasid.fullname" . | trunc 55 | trimSuffix "-" }}-console
{{- end -}}

{{/* Where people open the console, or nothing if there is none. `--reuse-values` from 0.1.0 leaves no `console`. */}}
{{- define "rasid.consoleUrl" -}}
{{- with .Values.console -}}
{{- .url | default (ternary "http://localhost:6067" "" .enabled) | trimSuffix "/" -}}
{{- end -}}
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
{{- with .Values.tls.oauthCa }}{{ if .secret -}}
  {{- $_ := set $files "oauth_ca_file" (dict "secret" .secret "key" .key) -}}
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

{{/* The OAuth settings under KEDA's names and in its notation, as JSON. It reads them from the ConfigMap. */}}
{{- define "rasid.kedaOauth" -}}
{{- $parameters := dict -}}
{{- if .Values.keda.enabled -}}
  {{- with .Values.settings.oauth_token_url }}{{ $_ := set $parameters "oauthTokenEndpointUri" . }}{{ end -}}
  {{- with .Values.settings.oauth_scope }}{{ $_ := set $parameters "scopes" (replace " " "," .) }}{{ end -}}
  {{- $pairs := list -}}
  {{- range $key, $value := .Values.settings.oauth_extensions }}{{ $pairs = append $pairs (printf "%s=%s" $key $value) }}{{ end -}}
  {{- with $pairs }}{{ $_ := set $parameters "oauthExtensions" (join "," .) }}{{ end -}}
{{- end -}}
{{- toJson $parameters -}}
{{- end -}}
