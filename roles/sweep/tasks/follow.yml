---
- name: Wait for the nodes
  joulelab.storage.sweep_wait:
    bundle: "{{ sweep_opened.bundle }}"
    silence_seconds: "{{ sweep_silence_seconds }}"
    patience_seconds: "{{ sweep_patience_seconds }}"
  register: sweep_waiting
  run_once: true

- name: Ask a node whose events have stopped
  joulelab.storage.sweep_runner:
    state: queried
    state_dir: "{{ joulelab_state_dir }}"
    runtime_dir: "{{ joulelab_runtime_dir }}"
    sweep: "{{ sweep_opened.id }}"
  when: inventory_hostname in sweep_waiting.ask
  ignore_unreachable: true
  failed_when: false
  register: sweep_answer

- name: Wait again
  ansible.builtin.include_tasks: follow.yml
  when: sweep_waiting.ask | length > 0
