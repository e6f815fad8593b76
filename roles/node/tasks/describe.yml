---
- name: Describe the node
  joulelab.storage.node_info:
    disks: "{{ joulelab_disks }}"
    sysfs: "{{ joulelab_sysfs }}"
    kernel_parameters: "{{ kernel_parameters | default([]) }}"
    kernel_parameters_absent: "{{ kernel_parameters_absent | default([]) }}"
    kernel_release: "{{ kernel_release | default('') }}"
    packages: "{{ node_packages }}"
  register: node_description
