---
- name: End the embedded services
  when: joulelab_services == 'embedded'
  block:
    - name: End Telegraf
      ansible.builtin.import_role:
        name: joulelab.storage.telegraf
        tasks_from: remove

    - name: End InfluxDB
      ansible.builtin.import_role:
        name: joulelab.storage.influxdb
        tasks_from: remove
