---
- name: Stop and disable {{ services_unit }}
  ansible.builtin.systemd_service:
    name: "{{ services_unit }}"
    state: stopped
    enabled: false

- name: Remove the unit {{ services_unit }}
  ansible.builtin.file:
    path: /etc/systemd/system/{{ services_unit }}.service
    state: absent

- name: Have systemd forget {{ services_unit }}
  ansible.builtin.systemd_service:
    daemon_reload: true
