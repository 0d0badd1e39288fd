# Leave this file out if Grafana already has the Prometheus that scrapes ibwatch.
apiVersion: 1
datasources:
  - name: Prometheus for ibwatch
    uid: ibwatch-prometheus
    type: prometheus
    access: proxy
    url: http://localhost:9090
    jsonData:
      httpMethod: POST
      # The longer of the scrape interval and fabric.interval. Rates span at least four of these.
      timeInterval: 15s
      # Lets Grafana ask for a label's values, where it would otherwise fetch every series.
      prometheusType: Prometheus
      prometheusVersion: 2.40.0
