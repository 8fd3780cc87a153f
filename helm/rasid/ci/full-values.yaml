# Every feature of the chart at once. The tests render this, and start a worker from it.
image:
  repository: registry.example.com/rasid
  tag: 0.2.0
  pullSecrets: [{name: registry}]

settings:
  brokers: [kafka-0.kafka:9093, kafka-1.kafka:9093]
  inputs:
    - articles
    - {topic: crawl.pages, format: ours, suffix: /pages}
  group: news
  prefix: news.
  partitions: 4
  window: 256
  max_sources: 1000000
  false_alarm_rate: 0.002
  false_alarm_rates: {sport.example.org: 0.00001}
  aliases: {m.example.com: example.com, "الأخبار": example.com}
  formats:
    ours: {url: link, text: [story.body, teaser]}
  sasl_mechanism: PLAIN
  web_port: 8080

sasl:
  secret: kafka-user
tls:
  ca: {secret: kafka-ca}
  client: {secret: kafka-client, passwordKey: key-password}

model:
  volume:
    persistentVolumeClaim: {claimName: models}
  file: desks/news.model

console:
  url: https://rasid.example.com/news/
  password: {secret: console}
  userHeader: X-Forwarded-User
  trustedProxies: [10.0.3.0/24, 10.0.4.1]
  retentionDays: 14

serviceMonitor:
  enabled: true
  labels: {release: monitoring}
prometheusRule:
  enabled: true
  labels: {release: monitoring}
  alertLabels: {team: crawling}
  runbookUrl: https://wiki.example.com/rasid/runbook
  alerts:
    RasidLag: {threshold: 3600, for: 30m, severity: critical}
    RasidSourcesWithoutSeries: {enabled: false}
dashboards:
  enabled: true
  namespace: monitoring
  annotations: {grafana_folder: Rasid}
keda:
  enabled: true
  minReplicas: 2
  maxReplicas: 4

serviceAccountName: crawling
priorityClassName: monitoring
podLabels: {team: crawling}
podAnnotations: {example.com/owner: crawling}
extraEnv: [{name: RASID_LOG_LEVEL, value: info}]
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: batch, operator: Exists, effect: NoSchedule}]
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 1
        preference:
          matchExpressions: [{key: example.com/near-kafka, operator: Exists}]
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
