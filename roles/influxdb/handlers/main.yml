---
- name: Restart InfluxDB  # noqa: run-once[task]
  ansible.builtin.systemd_service:
    name: joulelab-influxdb
    state: restarted
    daemon_reload: true
  listen: joulelab-influxdb changed
  when: not ansible_check_mode
  delegate_to: "{{ joulelab_collector }}"
  become: "{{ __services_collector_become }}"
  run_once: true

- name: Wait for InfluxDB  # noqa: run-once[task]
  ansible.builtin.wait_for:
    host: "{{ influxdb_bind_address or '127.0.0.1' }}"
    port: "{{ influxdb_port }}"
    timeout: 120
    msg: InfluxDB did not start. See journalctl -u joulelab-influxdb on {{ joulelab_collector }}.
  listen: joulelab-influxdb changed
  when: not ansible_check_mode
  delegate_to: "{{ joulelab_collector }}"
  become: false
  run_once: true
