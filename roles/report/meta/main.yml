---
galaxy_info:
  author: The joulelab.storage maintainers
  description: Summarizes bundles, writes the report and prints the results.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies: []
