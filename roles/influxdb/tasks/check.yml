---
- name: Work out InfluxDB's addresses
  joulelab.storage.influxdb_connection:
    step: names
    settings: "{{ __influxdb_settings }}"
  register: influxdb_addressed

- name: See what the collector has
  joulelab.storage.service_info:
    name: influxdb
    runtime_dir: "{{ services_runtime_dir }}"
    home: "{{ influxdb_home }}"
    user: "{{ influxdb_user }}"
    programs: ["{{ influxdb_program or 'influxd' }}"]
  register: influxdb_host

- name: Refuse settings that cannot work
  ansible.builtin.fail:
    msg: "{{ __influxdb_mistakes | selectattr('applies') | map(attribute='what') | join(' ') }}"
  when: __influxdb_mistakes | selectattr('applies') | list != []

- name: See that the port is free
  ansible.builtin.wait_for:
    host: "{{ influxdb_bind_address or '127.0.0.1' }}"
    port: "{{ influxdb_port }}"
    state: stopped
    timeout: 1
    msg: >-
      InfluxDB cannot listen on port {{ influxdb_port }}, which is in use. If the lab has an InfluxDB there, set
      influxdb_url to use it; otherwise change influxdb_port or influxdb_bind_address.
  when: not influxdb_host.running
