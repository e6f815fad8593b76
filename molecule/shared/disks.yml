---
- name: Run the disks role with nothing ahead of it
  hosts: nodes
  gather_facts: false
  become: true
  roles:
    - joulelab.storage.disks
