---
- name: Install the vendor's Telegraf
  ansible.builtin.include_role:
    name: joulelab.storage.services
    tasks_from: install
  vars:
    services_package: telegraf
    services_version: "{{ telegraf_version }}"
  when: not telegraf_checked.has_program and __telegraf_this.program.source == 'package' and not ansible_check_mode

- name: Install the Telegraf that the controller has downloaded, built or been given
  when: telegraf_checked.program_to_copy != ''
  block:
    - name: Make the directory for Telegraf's program
      ansible.builtin.file:  # noqa: risky-file-permissions
        path: "{{ telegraf_checked.program | dirname }}"
        state: directory

    - name: Copy Telegraf's program
      ansible.builtin.copy:
        src: "{{ telegraf_checked.program_to_copy }}"
        dest: "{{ telegraf_checked.program }}"
        mode: "0755"

- name: Install the tools that the meters need
  ansible.builtin.package:
    name: "{{ telegraf_checked.host.missing_packages }}"
    update_cache: true
  when: __telegraf_lacks_tools and not ansible_check_mode

- name: Make Telegraf's account
  ansible.builtin.include_role:
    name: joulelab.storage.services
    tasks_from: account
  vars:
    services_account: "{{ telegraf_user }}"
  when: __telegraf_lacks_account
