---
- name: See what the host has of {{ __telegraf_this.unit }}
  joulelab.storage.service_info:
    name: telegraf
    runtime_dir: "{{ __telegraf_this.runtime_dir }}"
    home: "{{ __telegraf_this.home }}"
  register: telegraf_host

- name: Remove Telegraf's unit
  ansible.builtin.include_role:
    name: joulelab.storage.services
    tasks_from: remove_unit
  vars:
    services_unit: "{{ __telegraf_this.unit }}"
  when: not __telegraf_embedded and telegraf_host.systemd and __telegraf_this.unit in telegraf_host.units

- name: End Telegraf, and remove its files in memory
  joulelab.storage.background_service:
    name: telegraf
    state: absent
    runtime_dir: "{{ __telegraf_this.runtime_dir }}"
    keep_spool: "{{ telegraf_state == 'present' or __telegraf_keeps_spool }}"
  when: telegraf_state == 'absent' or telegraf_host.running
