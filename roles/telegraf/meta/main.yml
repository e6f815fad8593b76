---
galaxy_info:
  author: The joulelab.storage maintainers
  description: Telegraf on the nodes and the collector, as a service or embedded.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies:
  - role: joulelab.storage.services
