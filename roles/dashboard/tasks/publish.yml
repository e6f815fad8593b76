---
- name: Write the results into InfluxDB  # noqa: run-once[task]
  joulelab.storage.dashboard_publish:
    bundle: "{{ dashboard_bundle }}"
  run_once: true
