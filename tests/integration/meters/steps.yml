---
- name: Run entry points of the role meters
  hosts: nodes
  gather_facts: false
  tasks:
    - name: Connect to InfluxDB alone, as collect.yml does
      ansible.builtin.include_role:
        name: joulelab.storage.influxdb
        tasks_from: attach
      when: "'attach' not in steps"

    - name: Run each
      ansible.builtin.include_role:
        name: joulelab.storage.meters
        tasks_from: "{{ step }}"
      loop: "{{ steps }}"
      loop_control:
        loop_var: step

    - name: Describe the meters
      joulelab.storage.node_survey:
        node_info: {packages: []}
        meters:
          meters: "{{ joulelab_meters }}"
          shared_meters: "{{ joulelab_shared_meters | default([]) }}"
          disks: "{{ joulelab_disks | default([]) }}"
          collector: localhost
          sysfs: "{{ joulelab_sysfs }}"
      register: sweep_surveyed
      when: "'check' in steps"

    - name: Keep what was registered
      ansible.builtin.copy:
        content: "{{ {'meters': sweep_surveyed.meters | default([]), 'collected': meters_collected | default({})} | to_json }}"
        dest: "{{ answers }}/{{ inventory_hostname }}.json"
        mode: "0600"
      when: answers is defined
