---
galaxy_info:
  author: The joulelab.storage maintainers
  description: The lab-wide settings that the other roles refer to.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies: []
