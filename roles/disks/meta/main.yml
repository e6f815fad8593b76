---
galaxy_info:
  author: The joulelab.storage maintainers
  description: Formats and mounts the disks to measure, after refusing those that must not be touched.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies:
  - joulelab.storage.lab
