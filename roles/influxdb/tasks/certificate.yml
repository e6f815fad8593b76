---
- name: Make a certificate on the controller, which has the library cryptography
  delegate_to: localhost
  check_mode: false
  no_log: true
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Make InfluxDB's key
      community.crypto.openssl_privatekey_pipe:
        size: 2048
      register: influxdb_key

    - name: Name the collector's addresses
      community.crypto.openssl_csr_pipe:
        privatekey_content: "{{ influxdb_key.privatekey }}"
        common_name: joulelab
        subject_alt_name: "{{ influxdb_addressed.names.values() | list }}"
        basic_constraints: ["CA:TRUE"]
        basic_constraints_critical: true
      register: influxdb_request

    # Valid from 1970 on, for a board that has no clock of its own.
    - name: Sign InfluxDB's certificate
      community.crypto.x509_certificate_pipe:
        csr_content: "{{ influxdb_request.csr }}"
        privatekey_content: "{{ influxdb_key.privatekey }}"
        provider: selfsigned
        selfsigned_not_before: "19700101000000Z"
      register: influxdb_signed
