global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: rasid
    # By DNS, so that `up --scale worker=3` has each worker scraped.
    dns_sd_configs:
      - {names: [worker], type: A, port: 6066, refresh_interval: 5s}
