apiVersion: 1
providers:
  - name: rasid
    type: file
    options:
      path: /etc/rasid/dashboards
