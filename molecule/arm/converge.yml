---
# One command takes the fresh machines to a report.
- name: Provision and sweep
  ansible.builtin.import_playbook: ../../playbooks/sweep.yml
