# docs/operations.md explains how to install this chart, and how to size it.

image:
  # Build it from deploy/Dockerfile, and push it to a registry of yours.
  repository: rasid
  # By default, the chart's appVersion.
  tag: ""
  # "sha256:...". It takes the place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Not used with keda.enabled.
replicas: 1

# The worker's TOML file, under the same names. Passwords, certificates and the model are set further down.
# A second release on the same Kafka cluster needs a group and a prefix of its own.
settings:
  brokers: kafka:9092
  inputs: [articles]
  group: rasid
  prefix: rasid.

# The chart makes no Secret: each `secret` below names one of yours in the release's namespace.
# Any of them turns on TLS, unless settings.security_protocol says otherwise.
# With OAUTHBEARER, the user name and password are the client's id and secret.
sasl:
  secret: ""
  passwordKey: password
  usernameKey: username
  # For a Secret that holds only the password, as Strimzi's do.
  username: ""
tls:
  # The authority that signed the brokers' certificates, if it is not a public one.
  ca:
    secret: ""
    key: ca.crt
  # The same for the endpoint at settings.oauth_token_url.
  oauthCa:
    secret: ""
    key: ca.crt
  # For mutual TLS.
  client:
    secret: ""
    certKey: tls.crt
    keyKey: tls.key
    # The key's password, if it has one.
    passwordKey: ""

# A model from `rasid train` in place of the bundled one.
model:
  # Any volume source, such as `persistentVolumeClaim: {claimName: models}`. It is mounted read-only.
  volume: {}
  # The file's path within the volume.
  file: ""

# The web page of sources, incidents and flags. Only `kubectl port-forward` reaches it, until you set a password or a
# userHeader. Then it gets a Service, NAME-console, on port 6067.
console:
  enabled: true
  # The address that your people type, such as https://rasid.example.com. Alerts and dashboards link to it.
  url: ""
  password:
    secret: ""
    key: password
  # For a proxy that signs users in: the header with the user's name, and the proxy's addresses, such as 10.0.3.0/24.
  userHeader: ""
  trustedProxies: []
  retentionDays: 7
  # Any volume source for its database. By default an emptyDir, which a new pod fills again from Kafka.
  volume: {}
  resources:
    requests:
      cpu: 100m
      memory: 320Mi
    limits:
      memory: 768Mi

# For up to 500 sources a worker. There is no CPU limit, since a worker uses little more than one core.
resources:
  requests:
    cpu: 500m
    memory: 768Mi
  limits:
    memory: 1536Mi

# The web port answers before Kafka is reached, and a worker that is recovering is healthy but not ready.
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 20
  timeoutSeconds: 10
  failureThreshold: 4
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 3

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

serviceMonitor:
  enabled: false
  # kube-prometheus-stack selects by `release: ITS-RELEASE-NAME`, here and under prometheusRule.
  labels: {}
  interval: 30s

prometheusRule:
  enabled: false
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  # Where your people read docs/runbook.md.
  runbookUrl: docs/runbook.md
  # The workers' `job` label, if something other than this chart's ServiceMonitor scrapes them.
  job: ""
  # Changes by alert, such as `RasidLag: {threshold: 900, for: 30m, severity: critical}` or `{enabled: false}`.
  alerts: {}

# A ConfigMap for Grafana's sidecar. One release's serves all, since the dashboards have a choice of release.
dashboards:
  enabled: false
  # By default, the release's.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

# Scaling on the group's lag, with KEDA 2.11 or later; 2.15 for OAUTHBEARER and AWS_MSK_IAM.
keda:
  enabled: false
  minReplicas: 1
  # More than the topics have partitions is of no use.
  maxReplicas: 8
  # Waiting records for each worker.
  lagThreshold: 50000
  # Every change pauses the group while state moves, so changes are rare.
  behavior:
    scaleUp: {stabilizationWindowSeconds: 120}
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 300}]

fullnameOverride: ""
# All but the last of the following apply to the console too.
# The worker never calls the Kubernetes API, and gets no token.
serviceAccountName: ""
priorityClassName: ""
podLabels: {}
podAnnotations: {}
extraEnv: []
nodeSelector: {}
tolerations: []
affinity: {}
# By default, workers prefer different nodes.
topologySpreadConstraints: []
