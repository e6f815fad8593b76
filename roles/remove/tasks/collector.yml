---
# With an InfluxDB of the user's, the controller may never have been given anything, nor have sudo.
- name: See whether the collector has a Telegraf of ours  # noqa: run-once[task]
  ansible.builtin.stat:
    path: "{{ telegraf_collector_home }}"
  delegate_to: "{{ joulelab_collector }}"
  become: false
  run_once: true
  register: remove_collector_home
  when: influxdb_url != '' and not groups['collector'] | default([]) and joulelab_services == 'system'

- name: Remove the collector's services
  when: remove_collector_home.stat.exists | default(true)
  block:
    - name: Remove the collector's Telegraf
      ansible.builtin.import_role:
        name: joulelab.storage.telegraf
        tasks_from: uninstall_collector
      vars:
        __telegraf_keep_spool: >-
          {{ ansible_play_hosts | map('extract', hostvars, 'remove_runner') | map(attribute='uncollected', default=true) is any }}

    - name: Remove InfluxDB
      ansible.builtin.import_role:
        name: joulelab.storage.influxdb
        tasks_from: uninstall

    - name: Say what became of the collector  # noqa: run-once[task]
      ansible.builtin.debug:
        msg: "{{ lookup('ansible.builtin.template', 'outcome.j2') | trim }}"
      vars:
        remove_host: The collector {{ joulelab_collector }}
        remove_results: "{{ __remove_of_the_collector }}"
      run_once: true
