global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - inspector.rules.yml

scrape_configs:
  # The rules and the dashboard go by this job name.
  - job_name: inspector
    static_configs:
      # One entry per station. `instance` is its name in alerts and on the dashboard.
      - targets: ["127.0.0.1:9464"]
        labels:
          instance: line1
