---
# An emulated arm64 board and a container, swept together. The rest is in .config/molecule/config.yml.
ansible:
  playbooks:
    create: create.yml
    destroy: destroy.yml
