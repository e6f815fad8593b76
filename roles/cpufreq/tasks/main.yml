---
- name: Keep a CPU setting
  tags: [cpufreq]
  block:
    - name: Look for the CPU's record of releases up to 1.2, to convert it
      ansible.builtin.stat:
        path: /var/lib/joulelab-cpufreq/original.json
      register: cpufreq_old
      when: cpufreq_setting | length == 0

    # This comes before the package, which without its configuration file would set ondemand.
    - name: Set the lasting CPU setting
      joulelab.storage.settings_lasting:
        node: "{{ {'cpu': cpufreq_setting} if cpufreq_setting else {} }}"
        state: "{{ cpufreq_state }}"
        scope: cpu
        sysfs: "{{ joulelab_sysfs }}"
      register: cpufreq_lasting
      when: cpufreq_setting | length > 0 or cpufreq_state == 'absent' or cpufreq_old.stat.writeable | default(false)

    - name: Say what could not be undone
      ansible.builtin.fail:
        msg: "{{ cpufreq_lasting.faults | join('\n') }}"
      when: cpufreq_lasting.faults | default([]) | length > 0

    - name: Install the distribution's tool
      ansible.builtin.include_tasks: tool.yml
      when: cpufreq_setting | length > 0 and cpufreq_state == 'present'
