---
- name: Reboot the board
  hosts: board
  gather_facts: false
  tasks:
    - name: Reboot
      ansible.builtin.reboot:
        reboot_timeout: 900
