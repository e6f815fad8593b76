---
- name: Connect to InfluxDB, which has the nodes' events
  ansible.builtin.import_role:
    name: joulelab.storage.influxdb
    tasks_from: attach
  when: joulelab_services == 'system'

- name: Read the node's events, or ask a node that sends none
  joulelab.storage.runner_control:
    step: status
    node: "{{ __sweep_node }}"
    shares: "{{ joulelab_shares }}"
  register: sweep_answer

- name: Show the status
  ansible.builtin.debug:
    msg: "{{ sweep_answer.summary }}"
