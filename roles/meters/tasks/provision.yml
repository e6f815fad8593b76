---
# Embedded services are started by `attach`, since they last for one sweep.
- name: Provide the services
  when: joulelab_services == 'system'
  block:
    - name: Describe the meters
      ansible.builtin.include_tasks: describe.yml
      when: meters_description.sensors is not defined

    - name: Provide InfluxDB
      ansible.builtin.import_role:
        name: joulelab.storage.influxdb

    - name: Connect to InfluxDB
      ansible.builtin.import_role:
        name: joulelab.storage.influxdb
        tasks_from: attach

    - name: Provide Telegraf
      ansible.builtin.import_role:
        name: joulelab.storage.telegraf
