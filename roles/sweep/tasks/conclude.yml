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

# The embedded InfluxDB ends with the sweep.
- name: Show the results on the dashboard
  ansible.builtin.include_role:
    name: joulelab.storage.dashboard
    tasks_from: publish
  vars:
    dashboard_bundle: "{{ sweep_opened.bundle }}"
  when: joulelab_services == 'system' or influxdb_url != ''
