# Copy to /etc/grafana/provisioning/dashboards/.
apiVersion: 1
providers:
  - name: inspector
    type: file
    options:
      path: /etc/grafana/dashboards/inspector
