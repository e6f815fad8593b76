---
galaxy_info:
  author: The joulelab.storage maintainers
  description: Schedules a nightly sweep that raises an alarm when results get worse.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies: []
