---
# Other roles use this to refuse while a sweep runs. It then only looks.
- name: See that no other sweep holds the node
  joulelab.storage.runner_control:
    step: "{{ 'claim' if __sweep_claims | default(false) else 'observe' }}"
    node: "{{ __sweep_node }}"

- name: See that none holds its shared meter through another node
  joulelab.storage.runner_control:
    step: check_shared_meter
    node:
      state_dir: "{{ hostvars[item].joulelab_state_dir | default(joulelab_state_dir) }}"
      runtime_dir: "{{ hostvars[item].joulelab_runtime_dir | default(joulelab_runtime_dir) }}"
  loop: "{{ __sweep_under_the_same_meter | intersect(groups['nodes'] | default([])) | difference(ansible_play_hosts_all) | sort }}"
  delegate_to: "{{ item }}"
  ignore_unreachable: true

- name: Stop at any refusal
  joulelab.storage.refusals_check:
  run_once: true
