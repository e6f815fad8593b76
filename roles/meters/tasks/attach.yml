---
- name: Connect to InfluxDB, and see that Telegraf runs
  ansible.builtin.import_role:
    name: joulelab.storage.telegraf
