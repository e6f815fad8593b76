---
- name: Prepare the disks
  joulelab.storage.disks:
    disks: "{{ disks_list }}"
  when: disks_list | length > 0
