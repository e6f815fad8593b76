---
- name: Make the group {{ services_account }}
  ansible.builtin.group:
    name: "{{ services_account }}"
    system: true

- name: Make the user {{ services_account }}
  ansible.builtin.user:
    name: "{{ services_account }}"
    group: "{{ omit if ansible_check_mode else services_account }}"
    system: true
    home: /
    create_home: false
    shell: /bin/false
