---
- name: Install a time service
  ansible.builtin.include_tasks: install.yml
  vars:
    node_install: ["{{ node_time_services[node_description.node.packages.manager].package }}"]

- name: Start the time service
  ansible.builtin.systemd_service:
    name: "{{ node_time_services[node_description.node.packages.manager].unit }}"
    state: started
    enabled: true
  when: not ansible_check_mode
