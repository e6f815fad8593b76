---
- name: Fetch the journals
  joulelab.storage.runner_control:
    step: fetch
    node: "{{ __sweep_node }}"
  ignore_unreachable: true

- name: Collect the samples
  ansible.builtin.import_role:
    name: joulelab.storage.meters
    tasks_from: collect
  vars:
    meters_bundle: "{{ sweep_opened.bundle }}"
