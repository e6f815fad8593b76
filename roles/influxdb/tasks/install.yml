---
- name: Install the distribution's InfluxDB
  when: not __influxdb_installed and __influxdb_from_distribution and not ansible_check_mode
  block:
    - name: Install the package without starting its own service
      ansible.builtin.apt:
        name: influxdb
        install_recommends: false
        update_cache: true
        lock_timeout: 300
        policy_rc_d: 101

    - name: Turn off the package's own service, which would listen with no authentication
      ansible.builtin.service:
        name: influxdb
        state: stopped
        enabled: false

- name: Install the vendor's InfluxDB
  ansible.builtin.include_role:
    name: joulelab.storage.services
    tasks_from: install
  vars:
    services_package: influxdb
    services_version: "{{ influxdb_version }}"
  when: not __influxdb_installed and not __influxdb_from_distribution and not ansible_check_mode

- name: Make InfluxDB's account
  ansible.builtin.include_role:
    name: joulelab.storage.services
    tasks_from: account
  vars:
    services_account: "{{ influxdb_user }}"
  when: influxdb_host.root and not influxdb_host.group
