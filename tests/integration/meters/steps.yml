---
- name: Run entry points of the role meters
  hosts: nodes
  gather_facts: false
  tasks:
    - name: Run each
      ansible.builtin.include_role:
        name: joulelab.storage.meters
        tasks_from: "{{ item }}"
      loop: "{{ steps }}"

    - name: Keep what was registered
      ansible.builtin.copy:
        content: "{{ {'meters': meters_description.meters | default([]), 'collected': meters_collected | default({})} | to_json }}"
        dest: "{{ answers }}/{{ inventory_hostname }}.json"
        mode: "0600"
      when: answers is defined
