---
- name: Stop Telegraf
  ansible.builtin.import_tasks: stop.yml

- name: Remove Telegraf from the system
  when: not __telegraf_embedded
  block:
    # Files go by their names, so a directory that holds anything else stays.
    - name: Find Telegraf's files
      ansible.builtin.find:
        paths: "{{ item.paths }}"
        patterns: "{{ item.patterns }}"
      loop:
        - {paths: "{{ telegraf_host.directories }}", patterns: "{{ __telegraf_patterns }}"}
        - {paths: "{{ [telegraf_program_dir] if __telegraf_is_last else [] }}", patterns: "{{ __telegraf_program_pattern }}"}
      register: telegraf_found

    - name: Remove Telegraf's files, and the vendor's repository
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: >-
        {{ telegraf_found.results | map(attribute='files') | flatten | map(attribute='path') | list
           + (__services_repository_files if __telegraf_is_last else []) }}

    # The module file would also remove a directory that is not empty.
    - name: Remove Telegraf's empty directories
      ansible.builtin.command:
        argv: "{{ ['rmdir', '--verbose'] + telegraf_host.directories }}"
      register: telegraf_emptied
      changed_when: telegraf_emptied.stdout_lines | length > telegraf_emptied.stderr_lines | length
      failed_when: false
      when: telegraf_host.directories != []

    - name: Remove Telegraf's account
      ansible.builtin.include_role:
        name: joulelab.storage.services
        tasks_from: remove_account
      vars:
        services_account: "{{ telegraf_user }}"
        services_kept: ["{{ telegraf_host.home }}/spool", "{{ telegraf_host.runtime_dir }}/telegraf-spool"]
      when: __telegraf_is_last and telegraf_user != ''

- name: Say that the spool stays
  ansible.builtin.debug:
    msg: "  Stays: {{ telegraf_host.spool }}, for any sweep that has not been collected."
  when: __telegraf_keeps_spool and telegraf_host.spool is not none
