---
- name: Remove Telegraf
  ansible.builtin.import_tasks: agents.yml
  vars:
    __telegraf_state: absent
