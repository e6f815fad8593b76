---
- name: Log in to the collector  # noqa: run-once[task]
  joulelab.storage.influxdb_server:
    state: reachable
    collector: "{{ joulelab_collector }}"
    service: "{{ __influxdb_service }}"
    access: "{{ __influxdb_access }}"
  delegate_to: "{{ joulelab_collector }}"
  become: "{{ __services_collector_become }}"
  run_once: true
  when: joulelab_services == 'system'
