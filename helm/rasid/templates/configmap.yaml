apiVersion: v1
kind: ConfigMap
metadata: {{- include "rasid.metadata" (list . dict) | nindent 2 }}
data:
  rasid.toml: | {{- include "rasid.settings" . | trim | nindent 4 }}
  {{- with include "rasid.kedaOauth" . | fromJson }}{{ toYaml . | nindent 2 }}{{ end }}
