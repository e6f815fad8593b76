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
    - name: Describe the node, unless that is done
      ansible.builtin.include_role:
        name: joulelab.storage.node
        tasks_from: describe
      when: node_description.node is not defined

    - name: Install the kernel's package
      ansible.builtin.include_role:
        name: joulelab.storage.node
        tasks_from: install
      vars:
        node_install: ["{{ kernel_package }}"]
      when: node_description.node.kernel.release != kernel_release

- name: Configure the boot loader
  joulelab.storage.kernel_boot:
    parameters: "{{ kernel_parameters }}"
    absent: "{{ kernel_parameters_absent }}"
    release: "{{ kernel_release }}"
    boot_loader: "{{ kernel_boot_loader }}"
  register: kernel_configured

- name: Say what awaits a reboot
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

    - name: Describe the node again
      ansible.builtin.include_role:
        name: joulelab.storage.node
        tasks_from: describe

    - name: Check what the node booted
      ansible.builtin.fail:
        msg: >-
          After a reboot, this is still to do: {{ node_description.node.pending | join('; ') }}. The node does not
          take it from {{ kernel_configured.boot_loader }}. Set kernel_boot_loader, or make the change by hand.
      when: node_description.node.pending | length > 0 and not ansible_check_mode
