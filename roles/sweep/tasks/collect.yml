---
- name: Open the bundle
  ansible.builtin.import_tasks: open.yml
  vars:
    sweep_fallback_bundle: "{{ sweep_results_dir }}/latest"

- name: Collect
  block:
    - name: Reach InfluxDB
      ansible.builtin.import_role:
        name: joulelab.storage.meters
        tasks_from: attach

    - name: Fetch
      ansible.builtin.import_tasks: fetch.yml

    - name: Report
      ansible.builtin.import_tasks: conclude.yml
  always:
    - name: Let the nodes go
      ansible.builtin.import_tasks: release.yml
