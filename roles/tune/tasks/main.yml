---
- name: Sweep, with the tuner choosing the runs
  ansible.builtin.import_role:
    name: joulelab.storage.sweep
  vars:
    __sweep_budget: "{{ tune_budget | string }}"
