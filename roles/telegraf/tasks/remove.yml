---
- name: Remove the service
  ansible.builtin.include_tasks: main.yml
  vars:
    telegraf_state: absent
