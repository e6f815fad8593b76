---
- name: Read the experiment
  joulelab.storage.sweep_open:
    experiment: "{{ sweep_experiment }}"
    bundle: "{{ sweep_bundle or sweep_fallback_bundle | default('') }}"
    results_dir: "{{ sweep_results_dir }}"
    trial: "{{ sweep_trial }}"
    id: "{{ sweep_id }}"
  register: sweep_opened
  run_once: true
