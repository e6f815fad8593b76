---
- name: Destroy the board
  hosts: board
  gather_facts: false
  vars:
    ansible_connection: local
  tasks:
    - name: Stop the board
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/board", stop, "{{ test_dir }}"]
      register: stopped
      changed_when: stopped.stdout != ''

- name: Destroy the containers
  ansible.builtin.import_playbook: ../shared/destroy.yml
