---
# A play without hosts would be skipped, and count as a success.
- name: Check the inventory
  hosts: all:localhost
  gather_facts: false
  tasks:
    - name: Require nodes
      ansible.builtin.fail:
        msg: >-
          {{ '--limit leaves none of the hosts in the group nodes. Name at least one.' if groups['nodes'] | default([])
          else 'The inventory has no host in the group nodes. Add your machines to it, as inventories/lab does, and name it with -i.' }}
      when: groups['nodes'] | default([]) | intersect(ansible_play_hosts_all) | length == 0
      run_once: true  # noqa: run-once[task]
