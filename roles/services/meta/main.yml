---
galaxy_info:
  author: The joulelab.storage maintainers
  description: What Telegraf and InfluxDB share, such as their vendor's signed repository.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies:
  - role: joulelab.storage.lab
