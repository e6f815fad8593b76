---
- name: End the embedded services, unless another sweep uses them
  when: joulelab_services == 'embedded'
  block:
    - name: End the node's Telegraf
      joulelab.storage.background_service:
        name: telegraf
        state: absent
        runtime_dir: "{{ joulelab_runtime_dir }}"
        lease: "{{ __services_lease }}"

    - name: End the collector's Telegraf and InfluxDB  # noqa: run-once[task]
      joulelab.storage.background_service:
        name: "{{ item }}"
        state: absent
        runtime_dir: "{{ __services_collector_telegraf_dir if item == 'telegraf' else services_runtime_dir }}"
        lease: "{{ __services_lease }}"
      loop: [telegraf, influxdb]
      delegate_to: "{{ joulelab_collector }}"
      become: "{{ __services_collector_become }}"
      run_once: true
