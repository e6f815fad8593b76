---
- name: Fetch the journals
  joulelab.storage.sweep_runner:
    state: fetched
    state_dir: "{{ joulelab_state_dir }}"
    runtime_dir: "{{ joulelab_runtime_dir }}"
    sweep: "{{ sweep_opened.id }}"
    bundle: "{{ sweep_opened.bundle }}"
  ignore_unreachable: true
  register: sweep_fetched

- name: Collect the samples
  ansible.builtin.import_role:
    name: joulelab.storage.meters
    tasks_from: collect
  vars:
    meters_bundle: "{{ sweep_opened.bundle }}"
