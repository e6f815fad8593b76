---
galaxy_info:
  author: The joulelab.storage maintainers
  description: InfluxDB on the collector, as a service or embedded, or the lab's own.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies:
  - role: joulelab.storage.services
