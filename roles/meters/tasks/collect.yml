---
- name: Fetch the node's spool
  joulelab.storage.meters_spool:
    agent: node
    bundle: "{{ meters_bundle }}"
    runtime_dir: "{{ joulelab_runtime_dir }}"

- name: Fetch the collector's spool  # noqa: run-once[task]
  joulelab.storage.meters_spool:
    agent: collector
    bundle: "{{ meters_bundle }}"
    runtime_dir: "{{ __services_collector_telegraf_dir }}"
  delegate_to: "{{ joulelab_collector }}"
  become: "{{ __services_collector_become }}"
  run_once: true

- name: Collect the samples  # noqa: run-once[task]
  joulelab.storage.meters_collect:
    bundle: "{{ meters_bundle }}"
  run_once: true
  register: meters_collected
