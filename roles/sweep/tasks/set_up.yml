---
- name: Set the nodes up
  any_errors_fatal: true
  block:
    - name: Set up the system, the disks and fio
      ansible.builtin.include_role:
        name: joulelab.storage.{{ sweep_part }}
      loop: "{{ ['node', 'kernel', 'disks', 'cpufreq', 'fio'] if node_description.node.root and joulelab_services == 'system' else ['disks', 'fio'] }}"
      loop_control:
        loop_var: sweep_part

    - name: Survey the lab as it now is
      ansible.builtin.import_tasks: survey.yml

    - name: Set up Telegraf and InfluxDB
      ansible.builtin.include_role:
        name: joulelab.storage.meters
        tasks_from: provision
