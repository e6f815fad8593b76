---
- name: Give a node a past
  hosts: node2
  gather_facts: false
  become: true
  tasks:
    - name: Put a file system on the disk that may be erased
      ansible.builtin.command:
        argv: [mkfs.minix, /dev/disk/by-id/loop-used]
      changed_when: true

    - name: Write a stand-in for tuned
      ansible.builtin.copy:
        dest: /usr/lib/systemd/system/tuned.service
        content: |
          [Service]
          ExecStart=/bin/sleep infinity
        mode: "0644"

    - name: Start it
      ansible.builtin.systemd_service:
        name: tuned
        state: started
        daemon_reload: true
