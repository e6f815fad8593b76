---
- name: Keep a CPU setting
  tags: [cpufreq]
  block:
    # This comes before the package, which without its configuration file would set ondemand.
    - name: Set the lasting CPU setting
      joulelab.storage.cpufreq_lasting:
        setting: "{{ cpufreq_setting }}"
        state: "{{ cpufreq_state }}"
        sysfs: "{{ joulelab_sysfs }}"
      register: cpufreq_lasting
      when: cpufreq_setting | length > 0 or cpufreq_state == 'absent'

    - name: Say what could not be undone
      ansible.builtin.fail:
        msg: "{{ cpufreq_lasting.faults | join('\n') }}"
      when: cpufreq_lasting.faults | default([]) | length > 0

    - name: Install the distribution's tool
      ansible.builtin.include_tasks: tool.yml
      when: cpufreq_setting | length > 0 and cpufreq_state == 'present'
