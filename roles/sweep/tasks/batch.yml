---
- name: Start the runner
  joulelab.storage.runner_control:
    step: start
    node: "{{ __sweep_node }}"
    start:
      sysfs: "{{ joulelab_sysfs }}"
      pause_daemons: "{{ sweep_pause_daemons }}"
      as_unit: "{{ joulelab_services == 'system' }}"

- name: Wait and collect
  ansible.builtin.import_tasks: follow.yml

- name: Go on while the answer is open
  when: sweep_opened.in_batches
  block:
    - name: Survey the nodes after the batch
      ansible.builtin.import_tasks: survey.yml

    - name: Decide on a further batch
      joulelab.storage.experiment_plan:
        step: next_batch
        network: "{{ __sweep_network }}"
      run_once: true
      register: sweep_decided

    - name: Run it
      ansible.builtin.include_tasks: batch.yml
      when: sweep_decided.due
