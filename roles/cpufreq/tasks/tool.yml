---
- name: Describe the node, unless that is done
  ansible.builtin.include_role:
    name: joulelab.storage.node
    tasks_from: describe
  when: node_description.node is not defined

- name: Install cpufrequtils
  ansible.builtin.include_role:
    name: joulelab.storage.node
    tasks_from: install
  vars:
    node_install: "{{ node_description.node.packages.missing.cpufrequtils }}"
    node_install_optional: true
  when: node_description.node.packages.missing.cpufrequtils | length > 0

- name: Install cpupower where cpufrequtils is gone
  ansible.builtin.include_role:
    name: joulelab.storage.node
    tasks_from: install
  vars:
    node_install: "{{ node_description.node.packages.missing.cpupower }}"
    node_install_optional: true
  when:
    - node_description.node.packages.missing.cpupower | length > 0
    - not node_apt.changed | default(false)
