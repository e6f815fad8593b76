---
- name: Provision
  block:
    - name: Claim the nodes
      ansible.builtin.import_tasks: claim.yml

    - name: See that the collector can be used
      ansible.builtin.import_role:
        name: joulelab.storage.influxdb
        tasks_from: reach

    - name: Survey the lab
      ansible.builtin.import_tasks: survey.yml

    - name: Refuse disks that must not be used
      ansible.builtin.fail:
        msg: "{{ node_description.node.refusals | join('\n') }}"
      when: node_description.node.refusals | length > 0
      any_errors_fatal: true

    - name: Set the nodes up
      ansible.builtin.import_tasks: set_up.yml
  always:
    - name: Let the nodes go
      ansible.builtin.include_tasks: release.yml
