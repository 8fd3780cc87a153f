{{- if .Values.keda.enabled -}}
{{- $name := include "rasid.fullname" . -}}
{{- $settings := .Values.settings -}}
{{- $secretFiles := include "rasid.secretFiles" . | fromJson -}}
{{- $mechanism := $settings.sasl_mechanism | default "SCRAM-SHA-512" -}}
{{- $msk := eq $mechanism "AWS_MSK_IAM" -}}
{{- $secured := or $msk (not (empty $secretFiles)) -}}
{{- $tls := hasSuffix "SSL" ($settings.security_protocol | default (ternary "SSL" "" $secured)) -}}
{{- if and $msk (not $settings.aws_region) }}{{ fail "with AWS_MSK_IAM, KEDA needs settings.aws_region" }}{{ end -}}
{{- if $settings.oauth_audience }}{{ fail "KEDA cannot send settings.oauth_audience; set replicas in place of keda.enabled" }}{{ end -}}
{{- $mechanisms := dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" "OAUTHBEARER" "oauthbearer" -}}
{{- $brokers := list -}}
{{- range join "," $settings.brokers | nospace | splitList "," -}}
  {{- $address := regexMatch `:\d+$` . | ternary . (printf "%s:9092" .) -}}
  {{- /* KEDA runs in a namespace of its own, where a Service's short name means nothing. */ -}}
  {{- $brokers = append $brokers (regexReplaceAll `^([\w-]+):` $address (printf "${1}.%s:" $.Release.Namespace)) -}}
{{- end -}}
{{- if gt (int .Values.keda.minReplicas) (int .Values.keda.maxReplicas) }}{{ fail "keda.minReplicas exceeds keda.maxReplicas" }}{{ end -}}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "rasid.metadata" (list . dict) | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ $name }}}
  minReplicaCount: {{ .Values.keda.minReplicas }}
  maxReplicaCount: {{ .Values.keda.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior: {{- toYaml .Values.keda.behavior | nindent 8 }}
  # The largest demand wins. The internal topic has a trigger too, since judging can be the slower stage.
  triggers:
    {{- range append $settings.inputs (printf "%smeasurements" $settings.prefix) }}
    - type: kafka
      metadata:
        bootstrapServers: {{ join "," $brokers | quote }}
        consumerGroup: {{ quote $settings.group }}
        topic: {{ if kindIs "string" . }}{{ splitList ":" . | first | quote }}{{ else }}{{ quote .topic }}{{ end }}
        lagThreshold: {{ int $.Values.keda.lagThreshold | quote }}
        offsetResetPolicy: earliest
        # KEDA's default, 1.0.0, is older than Kafka 4 speaks.
        version: 2.1.0
        tls: {{ ternary "enable" "disable" $tls }}
        {{- if $msk }}
        sasl: oauthbearer
        saslTokenProvider: aws_msk_iam
        awsRegion: {{ $settings.aws_region }}
        {{- else if $.Values.sasl.secret }}
        sasl: {{ get $mechanisms $mechanism }}
        {{- end }}
      {{- if $secured }}
      authenticationRef: {name: {{ $name }}}
      {{- end }}
    {{- end }}
{{- if $secured }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "rasid.metadata" (list $ dict) | nindent 2 }}
spec:
  {{- if $msk }}
  podIdentity: {provider: aws, identityOwner: workload}
  {{- end }}
  {{- with $secretFiles }}
  secretTargetRef:
    {{- range . }}{{ if .keda }}
    - {parameter: {{ .keda }}, name: {{ quote .secret }}, key: {{ quote .key }}}
    {{- end }}{{ end }}
  {{- end }}
  {{- with include "rasid.kedaOauth" . | fromJson }}
  configMapTargetRef:
    {{- range $parameter, $_ := . }}
    - {parameter: {{ $parameter }}, name: {{ $name }}, key: {{ $parameter }}}
    {{- end }}
  {{- end }}
  {{- if $.Values.sasl.secret }}
  env:
    - {parameter: username, name: RASID_SASL_USERNAME, containerName: worker}
  {{- end }}
{{- end }}
{{- end }}
