---
- name: Open the bundle
  joulelab.storage.experiment_open:
    bundle: "{{ sweep_bundle | string }}"
    shares: "{{ joulelab_shares }}"
  run_once: true
  when: sweep_bundle | string | length > 0

- name: Stop the runner, which restores the node
  joulelab.storage.runner_control:
    step: stop
    node: "{{ __sweep_node }}"
    shares: "{{ joulelab_shares }}"
  register: sweep_answer

- name: Show the status
  ansible.builtin.debug:
    msg: >-
      {{ sweep_answer.summary }}{{ '. collect.yml -e bundle=DIR fetches what was measured. To finish a sweep or a tuning
      later, give it the same option.'
      if sweep_answer is changed else '' }}
