---
galaxy_info:
  author: The joulelab.storage maintainers
  description: Writes results into InfluxDB, and holds the Grafana dashboard that shows them.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies: []
