---
galaxy_info:
  author: The joulelab.storage maintainers
  description: Plans a sweep, runs it on the nodes, and collects it into a bundle.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies:
  - joulelab.storage.lab
