---
- name: Describe the node
  joulelab.storage.node_survey_info:
  register: kernel_found

- name: Install modprobe and sysctl
  ansible.builtin.include_role:
    name: joulelab.storage.node
    tasks_from: install
  vars:
    node_install: "{{ kernel_missing_tools }}"
  when: kernel_missing_tools | length > 0

- name: Set modules and sysctls, unless check mode has not installed the tools
  when: kernel_missing_tools | length == 0 or not ansible_check_mode
  block:
    - name: Load the modules, now and at boot
      community.general.modprobe:
        name: "{{ item }}"
        persistent: present
      loop: "{{ kernel_modules }}"

    - name: Set the sysctls, now and at boot
      ansible.posix.sysctl:
        name: "{{ item.key }}"
        value: "{{ item.value | string }}"
        sysctl_file: /etc/sysctl.d/90-joulelab.conf
        sysctl_set: true
        reload: false
      loop: "{{ kernel_sysctls | dict2items }}"
