---
- name: Remove Telegraf, with its files and its account
  joulelab.storage.uninstall:
    part: telegraf
    services: "{{ joulelab_services }}"
    home: "{{ telegraf_home }}"
    runtime_dir: "{{ joulelab_runtime_dir }}"
    program_dir: "{{ telegraf_program_dir }}"
    account: "{{ telegraf_user }}"
    keep_spool: "{{ __telegraf_keep_spool | default(false) }}"
  register: telegraf_uninstalled
