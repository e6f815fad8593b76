---
- name: Describe the node and its meters
  joulelab.storage.node_survey:
    node_info: "{{ __sweep_node_info }}"
    meters: "{{ __lab_meters }}"
    reboot_ok: "{{ kernel_reboot_ok | default(false) }}"
  register: sweep_surveyed

- name: Stop at any refusal
  joulelab.storage.refusals_check:
  run_once: true
