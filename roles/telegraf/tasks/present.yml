---
- name: Check the meters, and make the configuration of {{ __telegraf_this.unit }}
  joulelab.storage.telegraf_config:
    agent: "{{ __telegraf_agent }}"
    meters: "{{ __lab_meters }}"
    pace: "{{ __telegraf_this.pace }}"
    program: "{{ __telegraf_this.program }}"
    service: "{{ __telegraf_service }}"
  register: telegraf_checked

# A restart would leave a gap in a run that is under way, so a change waits for the next sweep.
- name: Set Telegraf up
  when: telegraf_checked.wanted and (__telegraf_embedded or not telegraf_checked.host.measuring)
  block:
    - name: Install
      ansible.builtin.include_tasks: install.yml
      when: not telegraf_checked.has_program or __telegraf_lacks_tools or __telegraf_lacks_account

    - name: Configure
      ansible.builtin.include_tasks: configure.yml
      when: not __telegraf_embedded

    - name: Start
      ansible.builtin.include_tasks: start.yml

# With the user's own InfluxDB and no collector, the controller may have no sudo.
- name: Stop a collector's Telegraf that no meter needs any more
  ansible.builtin.include_tasks: stop.yml
  when: not telegraf_checked.wanted and not __telegraf_embedded and (influxdb_url == '' or groups['collector'] | default([]) != [])
