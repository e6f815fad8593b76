---
# A play of its own, since the nodes' play is skipped without hosts, and fails on a bad `become` before any task.
- name: Check the inventory
  hosts: all:localhost
  gather_facts: false
  tasks:
    - name: Check the inventory
      joulelab.storage.inventory_check:
        switches: "{{ __playbook_switches | default([]) }}"
      run_once: true  # noqa: run-once[task]
