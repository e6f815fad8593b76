---
# Shows each node's progress.
# Variables: none
- name: Require nodes
  ansible.builtin.import_playbook: parts/require_nodes.yml

- name: Show how the nodes are doing
  hosts: nodes
  gather_facts: false
  become: "{{ joulelab_become }}"
  tasks:
    - name: Show how the nodes are doing
      ansible.builtin.import_role:
        name: joulelab.storage.sweep
        tasks_from: status
