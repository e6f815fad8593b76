---
- name: Start InfluxDB with systemd
  when: influxdb_host.systemd
  notify: joulelab-influxdb changed
  block:
    - name: Write InfluxDB's unit
      ansible.builtin.template:
        src: influxdb.service.j2
        dest: /etc/systemd/system/joulelab-influxdb.service
        mode: "0644"

    # A service that is down, or older than its files, needs the handler too.
    - name: Enable InfluxDB
      ansible.builtin.systemd_service:
        name: joulelab-influxdb
        enabled: true
      register: influxdb_enabled
      changed_when: influxdb_enabled is changed or not influxdb_host.current
      when: "'joulelab-influxdb' in influxdb_host.units or not ansible_check_mode"

- name: Restart InfluxDB if it changed
  ansible.builtin.meta: flush_handlers

- name: Start InfluxDB without systemd
  joulelab.storage.background_service:
    name: influxdb
    runtime_dir: "{{ services_runtime_dir }}"
    home: "{{ influxdb_home }}"
    program: "{{ __influxdb_program }}"
    user: "{{ influxdb_user if influxdb_host.root else '' }}"
    url: "{{ 'https' if influxdb_tls | bool else 'http' }}://{{ __influxdb_local_address }}:{{ influxdb_port }}"
  when: not influxdb_host.systemd

- name: Create InfluxDB's database and users
  joulelab.storage.influxdb_connection:
    step: create_users
    settings: "{{ __influxdb_settings }}"
    credentials: "{{ influxdb_credentials }}"
  when: not ansible_check_mode
