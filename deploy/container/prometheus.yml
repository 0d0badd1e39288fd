# For compose.yaml, which mounts alerts/prometheus as rules/.
global:
  # Grafana's data source assumes this interval.
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules/alerts.yml
  - rules/recording.yml

# ibwatch itself sends nothing to Alertmanager here, so each alert arrives once.
alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: ibwatch
    static_configs:
      # Add the agents of other hosts, such as "node02:10315".
      - targets: ["127.0.0.1:10315"]
