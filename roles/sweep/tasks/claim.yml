---
- name: See that no other sweep holds the node
  joulelab.storage.sweep_runner:
    state: "{{ sweep_claim_state | default('claimed') }}"
    state_dir: "{{ joulelab_state_dir }}"
    runtime_dir: "{{ joulelab_runtime_dir }}"
    sweep: "{{ sweep_opened.id | default('(provisioning)') }}"
    holder: "{{ sweep_holder }}"
    programs: "{{ sweep_opened.programs | default([]) }}"
  register: sweep_claim

- name: See that none holds its shared meter through another node
  joulelab.storage.sweep_runner:
    state: observed
    state_dir: "{{ hostvars[item].joulelab_state_dir | default(joulelab_state_dir) }}"
    runtime_dir: "{{ hostvars[item].joulelab_runtime_dir | default(joulelab_runtime_dir) }}"
    sweep: "{{ sweep_opened.id | default('') }}"
  loop: "{{ joulelab_shared_meters | joulelab.storage.meter_mates(inventory_hostname, groups['nodes'], ansible_play_hosts_all) }}"
  delegate_to: "{{ item }}"
  ignore_unreachable: true
  register: sweep_mates

- name: Refuse
  ansible.builtin.fail:
    msg: "{{ sweep_refusals | join('\n') }}"
  vars:
    sweep_refusals: "{{ ansible_play_hosts | joulelab.storage.refusals(hostvars) }}"
  when: sweep_refusals | length > 0
  run_once: true
