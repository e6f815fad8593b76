---
- name: Make the directory of {{ __telegraf_this.unit }}
  ansible.builtin.file:
    path: "{{ __telegraf_this.home }}"
    state: directory
    mode: "0755"
  when: telegraf_checked.host.files == []

# The configuration holds secrets. The check has shown its difference with those hidden.
- name: Write the files of {{ __telegraf_this.unit }}
  ansible.builtin.copy:
    src: "{{ item.src }}"
    dest: "{{ __telegraf_this.home }}/{{ item.name }}"
    group: "{{ __telegraf_group if telegraf_checked.host.root else omit }}"
    mode: "{{ '0640' if telegraf_checked.host.root else '0600' }}"
    validate: "{{ __telegraf_validate if item.name == 'telegraf.conf' else omit }}"
  environment: "{{ __telegraf_environment }}"
  loop: "{{ telegraf_checked.files }}"
  loop_control:
    label: "{{ item.name }}"
  diff: false
  notify: "{{ [__telegraf_this.unit ~ ' changed'] if __telegraf_has_systemd else [] }}"
