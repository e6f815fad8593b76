---
# Makes each node's recommended CPU setting last, or undoes that.
# Variables: bundle, accept_estimate, undo
- name: Check the inventory
  ansible.builtin.import_playbook: parts/check_inventory.yml
  vars:
    __playbook_switches: [undo, accept_estimate]

- name: Make each node's recommended CPU setting last, or undo that
  hosts: nodes
  gather_facts: false
  become: "{{ joulelab_become }}"
  roles:
    - joulelab.storage.lab
  tasks:
    - name: Leave alone a node whose setting the inventory gives
      ansible.builtin.fail:
        msg: >-
          The inventory sets cpufreq_setting for {{ inventory_hostname }}, and the next provisioning would put that
          back. Change it there, or remove it and run this again.
      when: hostvars[inventory_hostname].cpufreq_setting | default({}) | length > 0

    - name: Read the recommendation
      joulelab.storage.recommendation_info:
        bundle: "{{ bundle | default('') }}"
        accept_estimate: "{{ accept_estimate | default(false) }}"
      register: recommendation
      when: not undo | default(false) | bool

    - name: Change the node
      when: undo | default(false) | bool or recommendation.setting | length > 0
      block:
        - name: Leave alone a node that a sweep holds
          ansible.builtin.include_role:
            name: joulelab.storage.sweep
            tasks_from: require_free

        - name: Set or remove the lasting setting
          ansible.builtin.include_role:
            name: joulelab.storage.cpufreq
            apply:
              become: true
          vars:
            cpufreq_setting: "{{ recommendation.setting | default({}) }}"
            cpufreq_state: "{{ 'absent' if undo | default(false) | bool else 'present' }}"
