---
# Makes each node's recommended settings last, or undoes that.
# Variables: bundle, accept_estimate, undo
- name: Check the inventory
  ansible.builtin.import_playbook: parts/check_inventory.yml
  vars:
    __playbook_switches: [undo, accept_estimate]

- name: Make each node's recommended settings last, or undo that
  hosts: nodes
  gather_facts: false
  become: "{{ joulelab_become }}"
  vars:
    __undo: "{{ undo | default(false) | bool }}"
    __cpu_is_given: "{{ hostvars[inventory_hostname].cpufreq_setting | default({}) | length > 0 }}"
    __leave_the_cpu: >-
      The inventory sets cpufreq_setting for {{ inventory_hostname }}, and the next provisioning would put that
      back. Change it there, or remove it and run this again.
  roles:
    - joulelab.storage.lab
  tasks:
    - name: Read the recommendation
      joulelab.storage.recommendation_info:
        bundle: "{{ bundle | default('') }}"
        accept_estimate: "{{ accept_estimate | default(false) }}"
      register: recommendation
      when: not __undo

    - name: Leave alone a node whose CPU setting the inventory gives
      ansible.builtin.fail:
        msg: "{{ __leave_the_cpu }}"
      when: __cpu_is_given and recommendation.setting | default({}) | length > 0

    - name: Leave alone a node that a sweep holds
      ansible.builtin.include_role:
        name: joulelab.storage.sweep
        tasks_from: claim
      when: __undo or recommendation.outcome == 'change'

    - name: Change the disks, the links and the kernel
      when: __undo or recommendation.outcome == 'change'
      block:
        - name: Set or remove the lasting settings of disks, links and the kernel
          ansible.builtin.include_role:
            name: joulelab.storage.settings
            apply:
              become: true
          vars:
            settings_node: "{{ recommendation.node_settings | default({}) }}"
            settings_disks: "{{ recommendation.disk_settings | default({}) }}"
            settings_accept_risks: "{{ recommendation.accept_risks | default([]) }}"
            settings_state: "{{ 'absent' if __undo else 'present' }}"
      rescue: &note_the_failure
        - name: Note the failure
          ansible.builtin.set_fact:
            __apply_failures: "{{ __apply_failures | default([]) + [ansible_failed_result.msg] }}"

    # An undo goes on after a failure. Half of a recommendation is not what was measured, so that stops.
    - name: Change the CPU
      when: __undo or (recommendation.outcome == 'change' and __apply_failures is undefined)
      block:
        - name: Do not undo a CPU setting that the inventory gives
          ansible.builtin.fail:
            msg: "{{ __leave_the_cpu }}"
          when: __cpu_is_given and __undo

        - name: Set or remove the lasting CPU setting
          ansible.builtin.include_role:
            name: joulelab.storage.cpufreq
            apply:
              become: true
          vars:
            cpufreq_setting: "{{ recommendation.setting | default({}) }}"
            cpufreq_state: "{{ 'absent' if __undo else 'present' }}"
      rescue: *note_the_failure

    - name: Say what failed
      ansible.builtin.fail:
        msg: "{{ (([__left] if __undo else []) + __apply_failures) | join('\n') }}"
      vars:
        __left: "The rest is undone. This is left on {{ inventory_hostname }}:"
      when: __apply_failures is defined
