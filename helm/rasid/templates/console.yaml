{{- if and .Values.console .Values.console.enabled -}}
{{- $console := .Values.console -}}
{{- if ne (empty $console.userHeader) (empty $console.trustedProxies) -}}
  {{- fail "set both console.userHeader and console.trustedProxies" -}}
{{- end -}}
{{- /* Without a way to know its users it stays on loopback, which only `kubectl port-forward` reaches. */ -}}
{{- $exposed := or $console.password.secret $console.userHeader -}}
{{- $anyHost := eq (.Values.settings.web_host | default "") "::" | ternary "[::]" "0.0.0.0" -}}
{{- /* Its own name keeps it out of the workers' selectors. */ -}}
{{- $own := dict "app.kubernetes.io/name" "rasid-console" -}}
{{- $selector := mergeOverwrite (include "rasid.selector" . | fromYaml) $own -}}
{{- $metadata := include "rasid.metadata" (list . dict) | fromYaml -}}
{{- $_ := mergeOverwrite $metadata (dict "name" (include "rasid.consoleName" .) "labels" $own) -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  # One process owns the database.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (deepCopy $metadata.labels) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- include "rasid.podAnnotations" . | nindent 8 }}
    spec:
      {{- include "rasid.podSpec" . | nindent 6 }}
      containers:
        - name: console
          {{- include "rasid.image" . | nindent 10 }}
          args: [console]
          env:
            - {name: RASID_CONSOLE_LISTEN, value: "{{ if $exposed }}{{ $anyHost }}{{ else }}127.0.0.1{{ end }}:6067"}
            - {name: RASID_CONSOLE_DATABASE, value: /var/lib/rasid/console.db}
            - {name: RASID_CONSOLE_RETENTION, value: {{ quote $console.retentionDays }}}
            {{- with $console.url }}
            - {name: RASID_CONSOLE_URL, value: {{ quote . }}}
            {{- end }}
            {{- if $console.password.secret }}
            - {name: RASID_CONSOLE_PASSWORD_FILE, value: /etc/rasid/console/password}
            {{- end }}
            {{- with $console.userHeader }}
            - {name: RASID_CONSOLE_USER_HEADER, value: {{ quote . }}}
            - {name: RASID_CONSOLE_TRUSTED_PROXIES, value: {{ join "," $console.trustedProxies | quote }}}
            {{- end }}
            {{- include "rasid.env" . | nindent 12 }}
          ports:
            - {name: http, containerPort: 6067}
          {{- $probe := dict "httpGet" (dict "path" "/healthz" "port" "http") }}
          {{- if not $exposed }}
          {{- $ask := "import http.client as h; c = h.HTTPConnection('127.0.0.1', 6067); c.request('GET', '/healthz'); assert c.getresponse().status == 200" }}
          {{- $probe = dict "exec" (dict "command" (list "python" "-c" $ask)) }}
          {{- end }}
          startupProbe: {{- merge (dict "periodSeconds" 2 "timeoutSeconds" 5 "failureThreshold" 60) $probe | toYaml | nindent 12 }}
          livenessProbe: {{- merge (dict "periodSeconds" 30 "timeoutSeconds" 10 "failureThreshold" 4) $probe | toYaml | nindent 12 }}
          resources: {{- toYaml $console.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            {{- include "rasid.volumeMounts" . | nindent 12 }}
            - {name: database, mountPath: /var/lib/rasid}
            {{- if $console.password.secret }}
            - {name: password, mountPath: /etc/rasid/console, readOnly: true}
            {{- end }}
      volumes:
        {{- include "rasid.volumes" . | nindent 8 }}
        - name: database {{- $console.volume | default (dict "emptyDir" dict) | toYaml | nindent 10 }}
        {{- with $console.password }}{{ if .secret }}
        - name: password
          projected:
            defaultMode: 288 # 0440
            sources:
              - secret:
                  name: {{ quote .secret }}
                  items: [{key: {{ quote .key }}, path: password}]
        {{- end }}{{ end }}
{{- if $exposed }}
---
apiVersion: v1
kind: Service
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector: {{- toYaml $selector | nindent 4 }}
  ports:
    - {name: http, port: 6067, targetPort: http}
{{- end }}
{{- end }}
