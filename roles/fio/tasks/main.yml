---
- name: Describe the node
  ansible.builtin.include_role:
    name: joulelab.storage.node
    tasks_from: describe
  when: node_description is not defined

# Without root this is left out, and planning says that fio is missing.
- name: Install fio
  ansible.builtin.include_role:
    name: joulelab.storage.node
    tasks_from: install
  vars:
    node_install: ["{{ fio_package }}"]
  when: not node_description.node.tools.fio and node_description.node.root
