---
- name: Check InfluxDB's address, and log in to the collector  # noqa: run-once[task]
  joulelab.storage.influxdb_connection:
    step: check
    settings: "{{ __influxdb_settings }}"
  delegate_to: "{{ joulelab_collector }}"
  become: "{{ __services_collector_become }}"
  run_once: true
  when: joulelab_services == 'system'
