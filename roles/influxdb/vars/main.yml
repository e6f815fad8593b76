---
__influxdb_is_ours: "{{ joulelab_services == 'system' and influxdb_url == '' }}"

__influxdb_settings:
  collector: "{{ joulelab_collector }}"
  database: "{{ influxdb_database }}"
  url: "{{ influxdb_url }}"
  controller_url: "{{ influxdb_controller_url }}"
  node_url: "{{ influxdb_node_url }}"
  port: "{{ influxdb_port }}"
  tls: "{{ influxdb_tls }}"
  ca: "{{ influxdb_tls_ca }}"
  login:
    username: "{{ influxdb_username }}"
    password: "{{ influxdb_password }}"
    token: "{{ influxdb_token }}"
  node_login:
    username: "{{ influxdb_node_username }}"
    password: "{{ influxdb_node_password }}"
    token: "{{ influxdb_node_token }}"

# The rest needs influxdb_host, which check.yml registers.
__influxdb_installed: "{{ influxdb_host.programs.values() | select | list != [] }}"
__influxdb_program: "{{ influxdb_host.programs.values() | first or '/usr/bin/influxd' }}"
__influxdb_from_distribution: "{{ influxdb_source == 'distribution' and influxdb_host.apt }}"
__influxdb_group: "{{ influxdb_host.group or influxdb_user }}"
__influxdb_handlers: "{{ ['joulelab-influxdb changed'] if influxdb_host.systemd else [] }}"
__influxdb_local_address: "{{ ('[%s]' if ':' in influxdb_bind_address else '%s') % (influxdb_bind_address or '127.0.0.1') }}"
__influxdb_files: ["{{ influxdb_home }}/certificate.pem", "{{ influxdb_home }}/key.pem", "{{ influxdb_home }}/influxdb.conf"]
__influxdb_mistakes:
  - what: >-
      InfluxDB as a service needs root on the collector. Set joulelab_become: false only for the nodes that have no sudo,
      or set influxdb_url to an InfluxDB that you have.
    applies: "{{ not influxdb_host.root and not influxdb_host.may_write_home }}"
  - what: The collector has no program {{ influxdb_program }}. Correct influxdb_program.
    applies: "{{ influxdb_program != '' and not __influxdb_installed }}"
  - what: Give both influxdb_tls_certificate and influxdb_tls_key, or neither.
    applies: "{{ influxdb_tls | bool and (influxdb_tls_certificate == '') != (influxdb_tls_key == '') }}"

__influxdb_stored: "{{ influxdb_stored.content | b64decode | from_json if 'content' in influxdb_stored else {} }}"
__influxdb_passwords: >-
  {%- set passwords = {} -%}
  {%- for user in ['admin', 'node', 'reader'] -%}
  {%-   set _ = passwords.update({user: __influxdb_stored[user] | default(lookup('ansible.builtin.password', '/dev/null',
                                                                                 length=32, chars=['ascii_letters', 'digits']))}) -%}
  {%- endfor -%}
  {{ passwords }}
__influxdb_needs_certificate: >-
  {{ influxdb_tls | bool and influxdb_tls_key == ''
     and ('key.pem' not in influxdb_host.files or __influxdb_stored.self_signed_for | default([]) != influxdb_addressed.names | sort) }}
__influxdb_pair:
  certificate.pem: "{{ influxdb_tls_certificate or influxdb_signed.certificate }}"
  key.pem: "{{ influxdb_tls_key or influxdb_key.privatekey }}"
__influxdb_trust: >-
  {{ {'ca': influxdb_tls_ca} if influxdb_tls_key != ''
     else {'ca': influxdb_signed.certificate if __influxdb_needs_certificate else __influxdb_stored.ca,
           'self_signed_for': influxdb_addressed.names | sort} }}
