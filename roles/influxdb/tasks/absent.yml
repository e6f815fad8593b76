---
- name: See what the collector has
  joulelab.storage.service_info:
    name: influxdb
    runtime_dir: "{{ services_runtime_dir }}"
    home: "{{ influxdb_home }}"
  register: influxdb_host

- name: Remove InfluxDB's unit
  ansible.builtin.include_role:
    name: joulelab.storage.services
    tasks_from: remove_unit
  vars:
    services_unit: joulelab-influxdb
  when: __influxdb_is_ours and influxdb_host.systemd and 'joulelab-influxdb' in influxdb_host.units

- name: End InfluxDB, and remove its files in memory
  joulelab.storage.background_service:
    name: influxdb
    state: absent
    runtime_dir: "{{ services_runtime_dir }}"

- name: Remove InfluxDB from the system
  when: __influxdb_is_ours and influxdb_host.root
  block:
    # A certificate is ours only beside our configuration. The user's own was copied here from the inventory.
    - name: Remove InfluxDB's configuration, and the vendor's repository
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: "{{ (__influxdb_files if 'influxdb.conf' in influxdb_host.files else []) + __services_repository_files }}"

    - name: Remove InfluxDB's account
      ansible.builtin.include_role:
        name: joulelab.storage.services
        tasks_from: remove_account
      vars:
        services_account: "{{ influxdb_user }}"
        services_kept: ["{{ influxdb_host.home }}/data"]
      when: influxdb_user != ''

    - name: Say that the data stays
      ansible.builtin.debug:
        msg: "  Stays: InfluxDB's data and logins, in {{ influxdb_home }}. Provisioning uses them again."
      when: "'credentials.json' in influxdb_host.files"
