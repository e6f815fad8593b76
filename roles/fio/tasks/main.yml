---
- name: Describe the node
  joulelab.storage.node_survey_info:
  register: fio_found
  tags: [fio]

# Without root this is left out, and planning says that fio is missing.
- name: Install fio
  ansible.builtin.include_role:
    name: joulelab.storage.node
    tasks_from: install
    apply:
      tags: [fio]
  vars:
    node_install: ["{{ fio_package }}"]
  when: not fio_found.node.tools.fio and fio_found.node.root
  tags: [fio]
