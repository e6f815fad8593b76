---
- name: Describe the node
  joulelab.storage.node_survey_info:
  register: cpufreq_found

- name: Install cpufrequtils
  ansible.builtin.include_role:
    name: joulelab.storage.node
    tasks_from: install
  vars:
    node_install: "{{ cpufreq_found.node.packages.missing.cpufrequtils }}"
    node_install_optional: true
  when: cpufreq_found.node.packages.missing.cpufrequtils | length > 0

- name: Install cpupower where cpufrequtils is gone
  ansible.builtin.include_role:
    name: joulelab.storage.node
    tasks_from: install
  vars:
    node_install: "{{ cpufreq_found.node.packages.missing.cpupower }}"
    node_install_optional: true
  when:
    - cpufreq_found.node.packages.missing.cpupower | length > 0
    - not node_apt.changed | default(false)
