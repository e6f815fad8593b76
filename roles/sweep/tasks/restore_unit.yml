---
- name: Install the unit that restores a node whose sweep was cut by a reboot
  ansible.builtin.template:
    src: joulelab-restore.service.j2
    dest: /etc/systemd/system/joulelab-restore.service
    mode: "0644"

# A link is all that `systemctl enable` makes, and unlike it, works in check mode before the unit exists.
- name: Enable it
  ansible.builtin.file:
    src: /etc/systemd/system/joulelab-restore.service
    dest: /etc/systemd/system/multi-user.target.wants/joulelab-restore.service
    state: link
    force: true
    follow: false
