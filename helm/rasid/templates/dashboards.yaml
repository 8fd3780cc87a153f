{{- if .Values.dashboards.enabled -}}
{{- $metadata := include "rasid.metadata" (list . .Values.dashboards.labels) | fromYaml -}}
{{- $_ := set $metadata "name" (printf "%s-dashboards" $metadata.name) -}}
{{- $_ := mergeOverwrite $metadata (pick .Values.dashboards "annotations") -}}
{{- with .Values.dashboards.namespace }}{{ $_ := set $metadata "namespace" . }}{{ end -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- toYaml $metadata | nindent 2 }}
{{- $console := include "rasid.consoleUrl" . | default "http://localhost:6067" }}
data: {{- (.Files.Glob "files/dashboards/*.json").AsConfig | replace "http://localhost:6067" $console | nindent 2 }}
{{- end }}
