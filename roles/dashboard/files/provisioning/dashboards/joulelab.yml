---
apiVersion: 1
providers:
  - name: joulelab
    type: file
    options:
      path: /var/lib/grafana/dashboards/joulelab.json
