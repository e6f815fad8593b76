---
- name: Provide the services
  ansible.builtin.import_tasks: provision.yml
