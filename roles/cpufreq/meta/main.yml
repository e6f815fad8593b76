---
galaxy_info:
  author: The joulelab.storage maintainers
  description: Gives the CPUs a setting that lasts across reboots.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies:
  - joulelab.storage.lab
