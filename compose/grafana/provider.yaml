apiVersion: 1
providers:
  - name: Sheaf
    options:
      path: /etc/grafana/dashboards
