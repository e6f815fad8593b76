---
- name: Count the runs
  joulelab.storage.sweep_tally:
    bundle: "{{ sweep_opened.bundle }}"
  register: sweep_tallied
  run_once: true

- name: Summarize
  ansible.builtin.import_role:
    name: joulelab.storage.report
  vars:
    report_bundles: ["{{ sweep_opened.bundle }}"]
