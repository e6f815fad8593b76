---
# This comes before the package, which without its configuration file would set ondemand.
- name: Set the lasting CPU setting
  joulelab.storage.cpufreq_lasting:
    setting: "{{ cpufreq_setting }}"
    state: "{{ cpufreq_state }}"
    sysfs: "{{ joulelab_sysfs }}"
  when: cpufreq_setting | length > 0 or cpufreq_state == 'absent'

- name: Install the distribution's tool
  ansible.builtin.include_tasks: tool.yml
  when: cpufreq_setting | length > 0 and cpufreq_state == 'present'
