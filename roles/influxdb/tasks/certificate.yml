---
# On the controller, which has the library cryptography. The folder is temporary, so a dry run may write there too.
- name: Make a self-signed certificate  # noqa: run-once[task]
  delegate_to: localhost
  run_once: true
  check_mode: false
  diff: false
  vars:
    ansible_become: false
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    influxdb_folder: "{{ influxdb_provisioned.wants_certificate.folder }}"
  block:
    - name: Make InfluxDB's key
      community.crypto.openssl_privatekey:
        path: "{{ influxdb_folder }}/key.pem"
        size: 2048

    - name: Name the collector's addresses
      community.crypto.openssl_csr:
        path: "{{ influxdb_folder }}/request.pem"
        privatekey_path: "{{ influxdb_folder }}/key.pem"
        common_name: joulelab
        subject_alt_name: "{{ influxdb_provisioned.wants_certificate.names }}"
        basic_constraints: ["CA:TRUE"]
        basic_constraints_critical: true

    # Valid from 1970 on, for a board that has no clock of its own.
    - name: Sign InfluxDB's certificate
      community.crypto.x509_certificate:
        path: "{{ influxdb_folder }}/certificate.pem"
        csr_path: "{{ influxdb_folder }}/request.pem"
        privatekey_path: "{{ influxdb_folder }}/key.pem"
        provider: selfsigned
        selfsigned_not_before: "19700101000000Z"

- name: Compare again, now that there is a certificate
  ansible.builtin.import_tasks: service.yml
