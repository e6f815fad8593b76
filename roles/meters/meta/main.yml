---
galaxy_info:
  author: The joulelab.storage maintainers
  description: Describes, starts, tries and collects the lab's power meters.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies:
  - role: joulelab.storage.services
