apiVersion: 1
providers:
  - name: ibwatch
    folder: InfiniBand
    type: file
    options:
      path: /var/lib/grafana/dashboards/ibwatch
