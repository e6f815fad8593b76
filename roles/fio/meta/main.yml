---
galaxy_info:
  author: The joulelab.storage maintainers
  description: Installs fio.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies:
  - joulelab.storage.lab
