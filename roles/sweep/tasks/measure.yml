---
- name: Provision
  ansible.builtin.include_tasks: set_up.yml
  when: sweep_provision | bool

- name: Try the meters
  any_errors_fatal: true
  block:
    - name: Reach Telegraf and InfluxDB, unless provisioning has
      ansible.builtin.include_role:
        name: joulelab.storage.meters
        tasks_from: attach
      when: joulelab_services == 'embedded' or not sweep_provision | bool

    - name: Try every meter
      ansible.builtin.import_role:
        name: joulelab.storage.meters
        tasks_from: check

- name: Write the plan and the manifest
  joulelab.storage.sweep_plan:
    bundle: "{{ sweep_opened.bundle }}"
    state: written
    sync_port: "{{ sweep_sync_port }}"
  register: sweep_written
  run_once: true

- name: Start the runner
  joulelab.storage.sweep_runner:
    state: started
    state_dir: "{{ joulelab_state_dir }}"
    runtime_dir: "{{ joulelab_runtime_dir }}"
    sweep: "{{ sweep_opened.id }}"
    holder: "{{ sweep_holder }}"
    job: "{{ sweep_written.jobs[inventory_hostname] }}"
    options:
      sysfs: "{{ joulelab_sysfs }}"
      pause_daemons: "{{ sweep_pause_daemons | bool }}"
      as_unit: "{{ joulelab_services == 'system' }}"
  when: inventory_hostname in sweep_written.jobs
  register: sweep_start

- name: Wait
  ansible.builtin.import_tasks: follow.yml

- name: Collect
  ansible.builtin.include_tasks: fetch.yml
