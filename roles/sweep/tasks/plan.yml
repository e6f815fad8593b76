---
- name: Read the experiment
  ansible.builtin.import_tasks: open.yml

- name: Leave a running sweep in peace
  ansible.builtin.import_tasks: require_free.yml

- name: See that the collector can be used
  ansible.builtin.import_role:
    name: joulelab.storage.influxdb
    tasks_from: reach

- name: Survey the lab
  ansible.builtin.import_tasks: survey.yml

- name: Show the plan
  joulelab.storage.sweep_plan:
    bundle: "{{ sweep_opened.bundle }}"
    state: listed
    provision: "{{ sweep_provision }}"
  register: sweep_planned
  run_once: true
