---
- name: Open the bundle
  ansible.builtin.include_tasks: open.yml
  when: sweep_bundle | length > 0

- name: Stop the runner, which restores the node
  joulelab.storage.sweep_runner:
    state: stopped
    state_dir: "{{ joulelab_state_dir }}"
    runtime_dir: "{{ joulelab_runtime_dir }}"
    sweep: "{{ sweep_opened.id | default('') }}"
  register: sweep_answer

- name: Show the status
  ansible.builtin.debug:
    msg: >-
      {{ sweep_answer.summary }}{{ '. collect.yml fetches the runs made so far, and sweep.yml -e bundle=DIR makes the rest.'
      if sweep_answer is changed else '' }}
