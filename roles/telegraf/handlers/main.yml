---
- name: Restart the node's Telegraf
  ansible.builtin.systemd_service:
    name: joulelab-telegraf
    state: restarted
    daemon_reload: true
  listen: joulelab-telegraf changed
  when: not ansible_check_mode

- name: Wait for the node's Telegraf
  ansible.builtin.wait_for:
    path: "{{ joulelab_runtime_dir }}/events.sock"
    timeout: 120
    msg: Telegraf did not start. See {{ joulelab_runtime_dir }}/telegraf/log and journalctl -u joulelab-telegraf.
  listen: joulelab-telegraf changed
  when: not ansible_check_mode

- name: Restart the collector's Telegraf  # noqa: run-once[task]
  ansible.builtin.systemd_service:
    name: joulelab-telegraf-collector
    state: restarted
    daemon_reload: true
  listen: joulelab-telegraf-collector changed
  when: not ansible_check_mode
  delegate_to: "{{ joulelab_collector }}"
  become: "{{ __services_collector_become }}"
  run_once: true

- name: Wait for the collector's Telegraf  # noqa: run-once[task]
  ansible.builtin.wait_for:
    path: "{{ __services_collector_telegraf_dir }}/events.sock"
    timeout: 120
    msg: Telegraf did not start. See {{ __services_collector_telegraf_dir }}/telegraf/log on {{ joulelab_collector }}.
  listen: joulelab-telegraf-collector changed
  when: not ansible_check_mode
  delegate_to: "{{ joulelab_collector }}"
  become: "{{ __services_collector_become }}"
  run_once: true
