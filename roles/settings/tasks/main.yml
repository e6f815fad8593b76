---
- name: Keep settings
  tags: [settings]
  when: settings_node | length > 0 or settings_disks | length > 0 or settings_state == 'absent'
  block:
    - name: Refuse a sysctl that the inventory sets
      ansible.builtin.fail:
        msg: >-
          kernel_sysctls sets {{ settings_node | intersect(kernel_sysctls) | join(', ') }}, and the next provisioning
          would put that back. Change it there.
      when: settings_node | intersect(kernel_sysctls | default({})) | length > 0

    - name: Change the lasting settings
      joulelab.storage.settings_lasting:
        node: "{{ settings_node }}"
        disks: "{{ settings_disks }}"
        entries: "{{ __settings_entries | default(joulelab_disks) }}"
        accept_risks: "{{ settings_accept_risks }}"
        boot_loader: "{{ kernel_boot_loader | default('auto') }}"
        state: "{{ settings_state }}"
        scope: "{{ __settings_scope | default('all' if 'cpu' in settings_node else 'others') }}"
        promise: "{{ __settings_promise | default({}) }}"
        sysfs: "{{ joulelab_sysfs }}"
      register: settings_kept

    - name: Give the boot loader the kernel's parameters
      joulelab.storage.kernel_boot:
        parameters: "{{ settings_kept.boot.parameters }}"
        absent: "{{ settings_kept.boot.absent }}"
        boot_loader: "{{ kernel_boot_loader | default('auto') }}"
      when: settings_kept.boot.parameters + settings_kept.boot.absent != []
      register: settings_booted

    - name: Install the distribution's tool for the CPU's governor
      ansible.builtin.include_role:
        name: joulelab.storage.cpufreq
        tasks_from: tool
      when: "'cpu' in settings_node and settings_state == 'present'"

    - name: Say what each setting went back to
      ansible.builtin.debug:
        msg: "{{ inventory_hostname }}: {{ settings_kept.undone | join('; ') or 'there is no lasting setting to undo' }}."
      when: settings_kept.undone | length > 0 or (settings_state == 'absent' and not settings_kept.faults)

    - name: Say what needs a reboot
      ansible.builtin.debug:
        msg: "Pending until {{ inventory_hostname }} reboots: {{ settings_booted.pending | join('; ') }}."
      when: settings_booted.pending | default([]) | length > 0

    - name: Say what could not be undone
      ansible.builtin.fail:
        msg: "The rest is undone. This is left on {{ inventory_hostname }}:\n{{ settings_kept.faults | join('\n') }}"
      when: settings_kept.faults | length > 0
