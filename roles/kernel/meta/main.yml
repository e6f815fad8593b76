---
galaxy_info:
  author: The joulelab.storage maintainers
  description: Sets the kernel's package, command line, modules and sysctls.
  license: GPL-3.0-or-later
  min_ansible_version: "2.18"
dependencies:
  - joulelab.storage.lab
