---
- name: Run Telegraf
  ansible.builtin.import_tasks: agents.yml
  vars:
    __telegraf_state: provisioned

- name: Install the packages that it found missing
  ansible.builtin.include_tasks: packages.yml
  when: telegraf_node.missing_packages + telegraf_collector.missing_packages != [] and not ansible_check_mode
