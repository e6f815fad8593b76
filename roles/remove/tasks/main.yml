---
- name: Refuse while a sweep runs
  ansible.builtin.import_role:
    name: joulelab.storage.sweep
    tasks_from: require_free

# The timer goes first, so that no night provisions the lab again meanwhile.
- name: Remove the nightly timer
  when: joulelab_nightly is defined and __remove_absent == []
  block:
    - name: Remove the timer and its script
      ansible.builtin.include_role:
        name: joulelab.storage.nightly
      vars:
        nightly_state: absent
  rescue:
    - name: Go on with the rest
      ansible.builtin.import_tasks: note_failure.yml

- name: Remove the runner
  block:
    - name: Restore what a killed runner left, and remove the runner
      joulelab.storage.uninstall:
        part: runner
        services: "{{ joulelab_services }}"
        home: "{{ joulelab_state_dir }}"
        runtime_dir: "{{ joulelab_runtime_dir }}"
      register: remove_runner
  rescue:
    - name: Go on with the rest
      ansible.builtin.import_tasks: note_failure.yml

- name: Remove the host's Telegraf
  ansible.builtin.import_role:
    name: joulelab.storage.telegraf
    tasks_from: uninstall
  vars:
    __telegraf_keep_spool: "{{ remove_runner.uncollected | default(true) }}"

- name: Undo the lasting settings of disks, links and the kernel
  when: "'settings' in __remove_undo"
  become: true
  block:
    - name: Spare the lasting file systems
      joulelab.storage.uninstall:
        part: formats
      register: remove_formats

    - name: Undo the rest
      ansible.builtin.include_role:
        name: joulelab.storage.settings
      vars:
        settings_state: absent
  rescue:
    - name: Go on with the rest
      ansible.builtin.import_tasks: note_failure.yml

- name: Undo the lasting CPU setting
  when: "'cpufreq' in __remove_undo"
  become: true
  block:
    - name: Undo it
      ansible.builtin.include_role:
        name: joulelab.storage.cpufreq
      vars:
        cpufreq_state: absent
  rescue:
    - name: Go on with the rest
      ansible.builtin.import_tasks: note_failure.yml

- name: Remove the mounts and the rules
  block:
    - name: Unmount our disks, and remove their rules and the account of exports
      joulelab.storage.uninstall:
        part: system
        services: "{{ joulelab_services }}"
        account: "{{ joulelab_share_account }}"
        disks: "{{ [] if __sweep_is_client else joulelab_disks }}"
        keep_settings: "{{ remove_keep_settings }}"
      register: remove_system
  rescue:
    - name: Go on with the rest
      ansible.builtin.import_tasks: note_failure.yml

- name: Say what became of the host
  ansible.builtin.debug:
    msg: "{{ lookup('ansible.builtin.template', 'outcome.j2') | trim }}"
  vars:
    remove_host: "{{ inventory_hostname }}"
    remove_results: "{{ __remove_of_the_host + [{'left': __remove_also_left | selectattr('applies') | map(attribute='what')}] }}"

- name: Say why the collector stays  # noqa: run-once[task]
  ansible.builtin.debug:
    msg: >-
      The collector and any nightly timer stay for {{ __remove_absent | join(', ') }}. They go when this runs on all
      nodes and clients of the inventory.
  when: __remove_absent != []
  run_once: true

- name: Clear the collector
  ansible.builtin.import_tasks: collector.yml
  when: __remove_absent == []

- name: Say what failed
  ansible.builtin.fail:
    msg: "All the rest is removed, but this is left:\n{{ remove_failures | join('\n') }}"
  when: remove_failures is defined
