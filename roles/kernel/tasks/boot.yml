---
- name: Require the release of a chosen package
  ansible.builtin.fail:
    msg: >-
      kernel_package needs kernel_release, as `uname -r` will print it, so that a sweep can tell whether that kernel
      is the one running.
  when: kernel_package != '' and kernel_release == ''

- name: Install the kernel
  when: kernel_package != ''
  block:
    - name: Describe the node
      joulelab.storage.node_survey_info:
      register: kernel_found

    - name: Install the kernel's package
      ansible.builtin.include_role:
        name: joulelab.storage.node
        tasks_from: install
      vars:
        node_install: ["{{ kernel_package }}"]
      when: kernel_found.node.kernel.release != kernel_release

- name: Configure the boot loader
  joulelab.storage.kernel_boot:
    parameters: "{{ kernel_parameters }}"
    absent: "{{ kernel_parameters_absent }}"
    release: "{{ kernel_release }}"
    boot_loader: "{{ kernel_boot_loader }}"
  register: kernel_configured

- name: Say what needs a reboot
  ansible.builtin.debug:
    msg: >-
      Pending until {{ inventory_hostname }} reboots: {{ kernel_configured.pending | join('; ') }}.
      Reboot it, or set kernel_reboot_ok to true for it.
  when: kernel_configured.pending | length > 0 and not kernel_reboot_ok | bool

- name: Reboot, with consent
  when: kernel_configured.pending | length > 0 and kernel_reboot_ok | bool
  block:
    - name: Reboot
      ansible.builtin.reboot:
        reboot_timeout: "{{ kernel_reboot_timeout_s }}"

    - name: Describe the node after the reboot
      joulelab.storage.node_info:
        kernel_parameters: "{{ kernel_parameters }}"
        kernel_parameters_absent: "{{ kernel_parameters_absent }}"
        kernel_release: "{{ kernel_release }}"
      register: kernel_found

    - name: Check what the node booted
      ansible.builtin.fail:
        msg: >-
          After a reboot, this is still to do: {{ kernel_found.node.pending | join('; ') }}. The node does not
          take it from {{ kernel_configured.boot_loader }}. Set kernel_boot_loader, or make the change by hand.
      when: kernel_found.node.pending | length > 0 and not ansible_check_mode
