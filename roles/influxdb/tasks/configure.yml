---
- name: Make InfluxDB's directory
  ansible.builtin.file:
    path: "{{ influxdb_home }}"
    state: directory
    mode: "0755"
  when: influxdb_host.files == []

- name: Read InfluxDB's logins
  ansible.builtin.slurp:
    src: "{{ influxdb_home }}/credentials.json"
  register: influxdb_stored
  no_log: true
  when: "'credentials.json' in influxdb_host.files"

- name: Make a self-signed certificate
  ansible.builtin.include_tasks: certificate.yml
  when: __influxdb_needs_certificate

- name: Write InfluxDB's certificate and key
  ansible.builtin.copy:
    content: "{{ __influxdb_pair[item] }}"
    dest: "{{ influxdb_home }}/{{ item }}"
    group: "{{ __influxdb_group if influxdb_host.root else omit }}"
    mode: "0640"
  loop: [certificate.pem, key.pem]
  no_log: true
  diff: false
  notify: "{{ __influxdb_handlers }}"
  when: __influxdb_needs_certificate or (influxdb_tls | bool and influxdb_tls_key != '')

# A password is generated once, and then kept. The file is on the collector, so that any controller can fetch it.
- name: Choose InfluxDB's logins
  ansible.builtin.set_fact:
    influxdb_credentials: "{{ __influxdb_passwords | combine(__influxdb_trust if influxdb_tls | bool else {}) }}"
  no_log: true

- name: Write InfluxDB's logins
  ansible.builtin.copy:
    content: "{{ influxdb_credentials | to_nice_json }}\n"
    dest: "{{ influxdb_home }}/credentials.json"
    mode: "0600"
  no_log: true
  diff: false
  when: influxdb_credentials != __influxdb_stored

- name: Write InfluxDB's configuration
  ansible.builtin.template:
    src: influxdb.conf.j2
    dest: "{{ influxdb_home }}/influxdb.conf"
    group: "{{ __influxdb_group if influxdb_host.root else omit }}"
    mode: "0640"
  notify: "{{ __influxdb_handlers }}"
