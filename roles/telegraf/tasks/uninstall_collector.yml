---
- name: Remove the collector's Telegraf, with its files and its account  # noqa: run-once[task]
  joulelab.storage.uninstall:
    part: collector_telegraf
    services: "{{ joulelab_services }}"
    # An embedded one has no home on disk.
    home: "{{ telegraf_collector_home if joulelab_services == 'system' else __services_collector_telegraf_dir }}"
    runtime_dir: "{{ __services_collector_telegraf_dir }}"
    program_dir: "{{ telegraf_program_dir }}"
    account: "{{ telegraf_user }}"
    keep_spool: "{{ __telegraf_keep_spool | default(false) }}"
  delegate_to: "{{ joulelab_collector }}"
  become: "{{ __services_collector_become }}"
  run_once: true
  register: telegraf_collector_uninstalled
