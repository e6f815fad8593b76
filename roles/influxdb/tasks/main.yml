---
- name: Provide InfluxDB on the collector  # noqa: run-once[task]
  delegate_to: "{{ joulelab_collector }}"
  become: "{{ __services_collector_become }}"
  run_once: true
  tags: [influxdb]
  block:
    - name: Set InfluxDB up
      when: influxdb_state == 'present' and __influxdb_is_ours
      block:
        - name: Check
          ansible.builtin.import_tasks: check.yml

        - name: Install
          ansible.builtin.include_tasks: install.yml
          when: not __influxdb_installed or not influxdb_host.group

        - name: Configure
          ansible.builtin.import_tasks: configure.yml

        - name: Start
          ansible.builtin.import_tasks: start.yml

    # An InfluxDB that influxdb_url names is not this lab's to remove.
    - name: Remove InfluxDB
      ansible.builtin.include_tasks: absent.yml
      when: influxdb_state == 'absent' and influxdb_url == ''

    - name: Say why nothing is installed
      ansible.builtin.debug:
        msg: >-
          No InfluxDB is installed, since {{ 'influxdb_url names one' if influxdb_url else 'each sweep starts an embedded one.
          For a lasting one, set joulelab_services to system' }}.
      when: influxdb_state == 'present' and not __influxdb_is_ours
