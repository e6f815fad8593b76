---
- name: Read the nodes' events
  when: joulelab_services == 'system'
  block:
    - name: Reach InfluxDB
      ansible.builtin.import_role:
        name: joulelab.storage.meters
        tasks_from: attach

    - name: Read the events
      joulelab.storage.sweep_status:
      register: sweep_events
      run_once: true

- name: Ask a node that sends none
  joulelab.storage.sweep_runner:
    state: queried
    state_dir: "{{ joulelab_state_dir }}"
    runtime_dir: "{{ joulelab_runtime_dir }}"
  when: inventory_hostname not in sweep_events.summaries | default({})
  register: sweep_answer

- name: Show the status
  ansible.builtin.debug:
    msg: "{{ sweep_answer.summary | default(sweep_events.summaries[inventory_hostname]) }}"
