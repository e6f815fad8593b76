---
- name: Start Telegraf with systemd
  when: __telegraf_has_systemd
  notify: "{{ __telegraf_this.unit }} changed"
  block:
    - name: Write the unit {{ __telegraf_this.unit }}
      ansible.builtin.template:
        src: telegraf.service.j2
        dest: /etc/systemd/system/{{ __telegraf_this.unit }}.service
        mode: "0644"

    # A service that is down, or older than its files, needs the handler too.
    - name: Enable {{ __telegraf_this.unit }}
      ansible.builtin.systemd_service:
        name: "{{ __telegraf_this.unit }}"
        enabled: true
      register: telegraf_enabled
      changed_when: telegraf_enabled is changed or not telegraf_checked.host.current
      when: __telegraf_this.unit in telegraf_checked.host.units or not ansible_check_mode

- name: Restart Telegraf if it changed
  ansible.builtin.meta: flush_handlers

- name: Start Telegraf as a background process
  joulelab.storage.background_service:
    name: telegraf
    runtime_dir: "{{ __telegraf_this.runtime_dir }}"
    home: "{{ __telegraf_this.home }}"
    lease: "{{ __services_lease or omit }}"
    files: "{{ telegraf_checked.files if __telegraf_embedded else [] }}"
    program: "{{ telegraf_checked.program }}"
    environment: "{{ __telegraf_environment }}"
    spool_on_disk: "{{ __telegraf_this.spool_on_disk }}"
    user: "{{ telegraf_user if __telegraf_as_root else '' }}"
    groups: "{{ telegraf_checked.host.groups }}"
    capabilities: "{{ telegraf_checked.capabilities }}"
    devices: "{{ telegraf_checked.devices }}"
  when: not __telegraf_has_systemd
