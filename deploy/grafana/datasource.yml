# Copy to /etc/grafana/provisioning/datasources/, unless Grafana already has your Prometheus.
apiVersion: 1
datasources:
  - name: Inspector Prometheus
    uid: inspector-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      timeInterval: 15s  # The scrape interval.
