---
- name: Remove the service
  ansible.builtin.include_tasks: main.yml
  vars:
    influxdb_state: absent
