{{- if .Values.prometheusRule.enabled -}}
{{- $options := .Values.prometheusRule -}}
{{- $selector := printf "namespace=%q, job=%q" .Release.Namespace ($options.job | default (include "rasid.fullname" .)) -}}
{{- $console := include "rasid.consoleUrl" . -}}
{{- $groups := list -}}
{{- $unknown := deepCopy $options.alerts -}}
{{- /* The file is read as data and never as a template, so Prometheus's own braces stay as they are. */ -}}
{{- range $group := (.Files.Get "files/alerts.yaml" | fromYaml).groups -}}
  {{- $rules := list -}}
  {{- range $rule := $group.rules -}}
    {{- $changes := get $options.alerts $rule.alert | default dict -}}
    {{- $_ := unset $unknown $rule.alert -}}
    {{- $expr := replace `job="rasid"` $selector $rule.expr -}}
    {{- if hasKey $changes "threshold" -}}
      {{- if not (contains "# threshold" $expr) }}{{ fail (printf "%s has no threshold" $rule.alert) }}{{ end -}}
      {{- $expr = regexReplaceAllLiteral `\S+ # threshold` $expr (printf "%v # threshold" $changes.threshold) -}}
    {{- end -}}
    {{- $_ := set $rule "expr" $expr -}}
    {{- $_ := mergeOverwrite $rule (pick $changes "for") -}}
    {{- $_ := mergeOverwrite $rule.labels $options.alertLabels (pick $changes "severity") -}}
    {{- $_ := set $rule.annotations "runbook_url" (replace "docs/runbook.md" $options.runbookUrl $rule.annotations.runbook_url) -}}
    {{- with $rule.annotations.console_url -}}
      {{- $_ := set $rule.annotations "console_url" (replace "http://localhost:6067" $console .) -}}
    {{- end -}}
    {{- if not $console }}{{ $_ := unset $rule.annotations "console_url" }}{{ end -}}
    {{- if dig "enabled" true $changes }}{{ $rules = append $rules $rule }}{{ end -}}
  {{- end -}}
  {{- if $rules }}{{ $groups = append $groups (dict "name" $group.name "rules" $rules) }}{{ end -}}
{{- end -}}
{{- with keys $unknown }}{{ fail (printf "prometheusRule.alerts: there is no alert %s" (join ", " .)) }}{{ end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "rasid.metadata" (list . $options.labels) | nindent 2 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
