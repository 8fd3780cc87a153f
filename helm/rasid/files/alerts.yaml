# Rasid's alerts. Prometheus can load this file as it stands, and Compose does. The chart replaces the job selector,
# the start of each runbook_url and console_url, and on request the number before a "# threshold" comment.
#
# A source moves between workers, and its series vanish while its state is recovered. So no alert on a source has a
# worker's labels, and each looks back a few minutes, which `for` exceeds: a restart neither starts nor ends one.
#
# A fast source's incident can be over in seconds. So an incident also counts for 10 minutes longer than `for` from its
# opening, unless an operator has closed it.
groups:
  - name: rasid-sources
    rules:
      - alert: RasidSourceBroken
        # The second part is the broken sources that have no series of their own.
        expr: |
          max by (namespace, job, source, cause) (
            max_over_time(rasid_source_incident{job="rasid", cause!~"shift|style|vocabulary|boilerplate"}[3m])
            or max_over_time(
              rasid_source_incident_opened_timestamp_seconds{job="rasid", cause!~"shift|style|vocabulary|boilerplate"}[3m]
            ) > time() - 900
          )
          or label_replace(
            max_over_time(sum by (namespace, job, cause) (
              rasid_open_incidents{job="rasid", cause!~"shift|style|vocabulary|boilerplate"}
              or -rasid_source_incident{job="rasid"}
            )[3m:30s]) > 0,
            "source", "(other)", "", ""
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A source delivers junk or damaged articles.
          description: >-
            {{ $labels.source | printf "%q" }} has sent
            {{ if eq $labels.cause "empty" }}records with no text, or almost none
            {{- else if eq $labels.cause "garbled" }}text that cannot be read, often because of a wrong encoding
            {{- else if eq $labels.cause "not_arabic" }}text that is not Arabic, such as a robot check or an error page
            {{- else if eq $labels.cause "repeated_body" }}the same text for many articles, such as a cookie notice or a login page
            {{- else if eq $labels.cause "not_prose" }}menus, code or lists of headlines in place of articles
            {{- else if eq $labels.cause "truncated" }}teasers or first paragraphs in place of whole articles
            {{- else if eq $labels.cause "markup" }}articles with tags, scripts or entities in their text
            {{- else if eq $labels.cause "repeated_text" }}articles that repeat their own paragraphs
            {{- else if eq $labels.cause "title_mismatch" }}articles with a title that belongs to something else
            {{- else if eq $labels.cause "foreign_passage" }}articles with a passage that does not belong, such as an advert or comments
            {{- else if eq $labels.cause "missing_field" }}articles without a title, date or URL that it used to give
            {{- else if eq $labels.cause "stuck_field" }}the same title, date or URL for different articles
            {{- else }}damaged articles
            {{- end }} ({{ $labels.cause }}).
          runbook_url: docs/runbook.md#rasidsourcebroken
          console_url: &incident >-
            http://localhost:6067/{{ if eq $labels.source "(other)" }}incidents
            {{- else }}incident?source={{ $labels.source | urlquery }}&cause={{ $labels.cause }}{{ end }}

      - alert: RasidSourceChanged
        expr: |
          max by (namespace, job, source, cause) (
            max_over_time(rasid_source_incident{job="rasid", cause=~"shift|style|vocabulary"}[3m])
            or max_over_time(
              rasid_source_incident_opened_timestamp_seconds{job="rasid", cause=~"shift|style|vocabulary"}[3m]
            ) > time() - 1200
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A source's articles are readable, but unlike its past ones.
          description: >-
            {{ $labels.source | printf "%q" }} has sent
            {{ if eq $labels.cause "style" }}many articles in a style that is unusual for it
            {{- else if eq $labels.cause "vocabulary" }}many articles with words that are unusual for it
            {{- else }}articles whose subject or manner has changed as a whole
            {{- end }} ({{ $labels.cause }}).
          runbook_url: docs/runbook.md#rasidsourcechanged
          console_url: *incident

      - alert: RasidSourceBoilerplate
        expr: |
          max by (namespace, job, source, cause) (
            max_over_time(rasid_source_incident{job="rasid", cause="boilerplate"}[3m])
            or max_over_time(
              rasid_source_incident_opened_timestamp_seconds{job="rasid", cause="boilerplate"}[3m]
            ) > time() - 900
          )
        for: 5m
        labels:
          severity: info
        annotations:
          summary: A source has new boilerplate. No article is flagged for it.
          description: >-
            {{ $labels.source | printf "%q" }} has sent a new line that recurs in its articles, such as a footer
            (boilerplate).
          runbook_url: docs/runbook.md#rasidsourceboilerplate
          console_url: *incident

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
          console_url: &source http://localhost:6067/source?name={{ $labels.source | urlquery }}

      - alert: RasidSourceVolumeLow
        # As with silence, it is not measured while the missing articles may be waiting to be read.
        expr: |
          min_over_time((
            min by (namespace, job, source) (
              rasid_source_volume_articles{job="rasid"} / rasid_source_usual_volume_articles{job="rasid"}
            )
            and on (namespace, job) (
              min by (namespace, job) (rasid_caught_up_timestamp_seconds{job="rasid"}) > time() - 300
              unless on (namespace, job) rasid_ready{job="rasid"} == 0
            )
          )[5m:1m]) * 100
          < 65 # threshold
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: A source sends far fewer articles than it usually does at this time of the week.
          description: '{{ $labels.source | printf "%q" }} has sent {{ $value | printf "%.0f" }}% of its usual number of articles.'
          runbook_url: docs/runbook.md#rasidsourcevolumelow
          console_url: *source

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

      - alert: RasidLogTruncated
        expr: |
          sum by (namespace, job, topic) (
            last_over_time(rasid_log_truncations_total{job="rasid"}[1h]) > 0
            and on (namespace, job, instance) last_over_time(process_start_time_seconds{job="rasid"}[1h]) > time() - 3600
            or increase(rasid_log_truncations_total{job="rasid"}[1h])
          )
          > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: Kafka lost the end of a partition, so some articles may have no verdict.
          description: 'About {{ $value | printf "%.0f" }} times in an hour in {{ $labels.topic }}.'
          runbook_url: docs/runbook.md#rasidlogtruncated

      - alert: RasidInputMissing
        expr: |
          max by (namespace, job, topic) (max_over_time(rasid_missing_input{job="rasid"}[3m])) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: An input topic does not exist, so none of its articles are watched.
          description: The topic {{ $labels.topic }} does not exist. Its name may be misspelt.
          runbook_url: docs/runbook.md#rasidinputmissing

      - alert: RasidTopicUnwritable
        expr: |
          max by (namespace, job, topic) (max_over_time(rasid_unwritable_topic{job="rasid"}[3m])) == 1
        for: 10m
        labels:
          severity: info
        annotations:
          summary: The workers run without a topic that the console needs.
          description: The workers may not create or write {{ $labels.topic }}.
          runbook_url: docs/runbook.md#rasidtopicunwritable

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

      - alert: RasidUpgradeWaiting
        expr: |
          max by (namespace, job) (max_over_time(rasid_waiting_for_older_workers{job="rasid"}[3m])) == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: New workers are waiting for those of an older version to stop.
          description: An upgrade of {{ $labels.job }} has not finished after 30 minutes.
          runbook_url: docs/runbook.md#rasidupgradewaiting
