---
- name: Look without claiming
  ansible.builtin.import_tasks: claim.yml
  vars:
    sweep_claim_state: observed
