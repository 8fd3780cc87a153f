# Rasid's alerts. Prometheus can load this file as it stands, and Compose does. The chart replaces the job selector,
# the start of each runbook_url, and on request the number before a "# threshold" comment.
#
# A source moves between workers, and its series vanish while its state is recovered. So no alert on a source has a
# worker's labels, and each looks back a few minutes, which `for` exceeds: a restart neither starts nor ends one.
groups:
  - name: rasid-sources
    rules:
      - alert: RasidSourceBroken
        # The second part is the broken sources that have no series of their own.
        expr: |
          max by (namespace, job, source, cause) (
            max_over_time(rasid_source_incident{job="rasid", cause!~"shift|style|vocabulary"}[3m])
          )
          or label_replace(
            max_over_time(sum by (namespace, job, cause) (
              rasid_open_incidents{job="rasid", cause!~"shift|style|vocabulary"}
              or -rasid_source_incident{job="rasid"}
            )[3m:30s]) > 0,
            "source", "(other)", "", ""
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A source delivers junk in place of articles.
          description: '{{ $labels.source | printf "%q" }} has an open incident: {{ $labels.cause }}.'
          runbook_url: docs/runbook.md#rasidsourcebroken

      - alert: RasidSourceChanged
        expr: |
          max by (namespace, job, source, cause) (
            max_over_time(rasid_source_incident{job="rasid", cause=~"shift|style|vocabulary"}[3m])
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A source's articles are readable, but unlike its past ones.
          description: '{{ $labels.source | printf "%q" }} has an open incident: {{ $labels.cause }}.'
          runbook_url: docs/runbook.md#rasidsourcechanged

      - alert: RasidSourceSilent
        # The silence in usual pauses, of which each counts as 20 minutes at least. It ends where the slowest partition
        # has got to, and is not measured while a worker lags or is not ready: the article may be waiting to be read.
        expr: |
          max_over_time((
            (
              min by (namespace, job) (rasid_caught_up_timestamp_seconds{job="rasid"}) > time() - 300
              unless on (namespace, job) rasid_ready{job="rasid"} == 0
            )
            - on (namespace, job) group_right ()
            max by (namespace, job, source) (rasid_source_last_article_timestamp_seconds{job="rasid"})
          )[5m:1m])
          / clamp_min(
            max by (namespace, job, source) (max_over_time(rasid_source_usual_pause_seconds{job="rasid"}[5m])),
            1200
          )
          > 3 # threshold
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A source has had no new article for much longer than it ever pauses.
          description: '{{ $labels.source | printf "%q" }} has been silent for {{ $value | printf "%.0f" }} of its usual pauses.'
          runbook_url: docs/runbook.md#rasidsourcesilent

  # A counter may rise before its first scrape, where increase() misses it. So all of a young process's count is taken.
  - name: rasid-records
    rules:
      - alert: RasidDeadLetters
        expr: |
          sum by (namespace, job, topic, reason) (
            last_over_time(rasid_dead_letters_total{job="rasid"}[15m]) > 0
            and on (namespace, job, instance) last_over_time(process_start_time_seconds{job="rasid"}[15m]) > time() - 900
            or increase(rasid_dead_letters_total{job="rasid"}[15m])
          )
          > 0 # threshold
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Records cannot be read, and get no verdict.
          description: 'About {{ $value | printf "%.0f" }} in 15 minutes from {{ $labels.topic }}: {{ $labels.reason }}.'
          runbook_url: docs/runbook.md#rasiddeadletters

      - alert: RasidInputLost
        expr: |
          sum by (namespace, job, topic) (
            last_over_time(rasid_lost_records_total{job="rasid"}[1h]) > 0
            and on (namespace, job, instance) last_over_time(process_start_time_seconds{job="rasid"}[1h]) > time() - 3600
            or increase(rasid_lost_records_total{job="rasid"}[1h])
          )
          > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Kafka's retention deleted records before they were read.
          description: 'About {{ $value | printf "%.0f" }} in an hour from {{ $labels.topic }}.'
          runbook_url: docs/runbook.md#rasidinputlost

      - alert: RasidLag
        expr: |
          max by (namespace, job, topic) (
            max_over_time((
              timestamp(rasid_caught_up_timestamp_seconds{job="rasid"})
              - (rasid_caught_up_timestamp_seconds{job="rasid"} > 0)
            )[3m:30s])
          )
          > 300 # threshold
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The workers are behind, and so are verdicts and the alerts on sources.
          description: The slowest partition of {{ $labels.topic }} is {{ $value | humanizeDuration }} behind.
          runbook_url: docs/runbook.md#rasidlag

      - alert: RasidSourcesEvicted
        expr: |
          sum by (namespace, job) (
            last_over_time(rasid_evicted_sources_total{job="rasid"}[1h]) > 0
            and on (namespace, job, instance) last_over_time(process_start_time_seconds{job="rasid"}[1h]) > time() - 3600
            or increase(rasid_evicted_sources_total{job="rasid"}[1h])
          )
          > 0 # threshold
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: There are more sources than max_sources, so some lose their baselines.
          description: About {{ $value | printf "%.0f" }} were forgotten in an hour.
          runbook_url: docs/runbook.md#rasidsourcesevicted

      - alert: RasidSourcesWithoutSeries
        expr: |
          max_over_time(sum by (namespace, job) (rasid_sources_without_series{job="rasid"})[3m:30s])
          > 0 # threshold
        for: 30m
        labels:
          severity: info
        annotations:
          summary: There are more sources than max_source_series, so the quietest are not watched for silence.
          description: '{{ $value | printf "%.0f" }} have no series of their own.'
          runbook_url: docs/runbook.md#rasidsourceswithoutseries

  - name: rasid-workers
    rules:
      - alert: RasidDown
        expr: |
          absent(rasid_ready{job="rasid"}) or max by (namespace, job) (rasid_ready{job="rasid"}) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No worker is handling records.
          description: No worker of {{ $labels.job }} is ready, or Prometheus finds none.
          runbook_url: docs/runbook.md#rasiddown

      - alert: RasidWorkerDown
        # One that fails at every start answers scrapes for a moment each time, so `up` alone would miss it.
        expr: |
          up{job="rasid"} unless on (namespace, job, instance) (rasid_ready{job="rasid"} == 1 or rasid_healthy{job="rasid"} == 0)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A worker does not answer, or does not become ready.
          description: '{{ or $labels.pod $labels.instance }} has not been ready for 10 minutes.'
          runbook_url: docs/runbook.md#rasidworkerdown

      - alert: RasidWorkerStuck
        # It looks back past the healthy minutes after each restart by a liveness probe.
        expr: |
          min_over_time(rasid_healthy{job="rasid"}[5m]) == 0
        for: 7m
        labels:
          severity: critical
        annotations:
          summary: A worker is alive, but makes no progress.
          description: '{{ or $labels.pod $labels.instance }} fails /healthz, which says what it waits for.'
          runbook_url: docs/runbook.md#rasidworkerstuck

      - alert: RasidWorkerRestarting
        expr: |
          changes(process_start_time_seconds{job="rasid"}[30m])
          > 2 # threshold
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: A worker keeps restarting, and pauses the others each time.
          description: '{{ or $labels.pod $labels.instance }} restarted {{ $value }} times in 30 minutes.'
          runbook_url: docs/runbook.md#rasidworkerrestarting
