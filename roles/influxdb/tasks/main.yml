---
- name: Provide the lab's InfluxDB
  when: joulelab_services == 'system' and influxdb_url == ''
  block:
    - name: Run InfluxDB
      ansible.builtin.import_tasks: service.yml

    - name: Install InfluxDB first
      ansible.builtin.include_tasks: install.yml
      when: influxdb_provisioned.wants_package | default(false) and not ansible_check_mode
