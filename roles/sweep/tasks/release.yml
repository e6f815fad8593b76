---
- name: Release the node, which may now delete what has been collected
  joulelab.storage.sweep_runner:
    state: released
    state_dir: "{{ joulelab_state_dir }}"
    runtime_dir: "{{ joulelab_runtime_dir }}"
    sweep: "{{ sweep_opened.id | default('(provisioning)') }}"
    collected: "{{ sweep_fetched.collected | default([]) }}"
  when: not sweep_claim.refusal | default('') and not sweep_fetched.unreachable | default(false)
  ignore_unreachable: true

- name: Stop embedded services
  ansible.builtin.include_role:
    name: joulelab.storage.meters
    tasks_from: stop
  when: joulelab_services == 'embedded'
