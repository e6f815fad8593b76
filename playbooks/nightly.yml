---
# Has this machine sweep the nodes every night, as joulelab_nightly says. See docs/nightly.md.
#   ansible-playbook playbooks/nightly.yml -i INVENTORY [-e nightly_state=absent]
- name: Schedule the nightly sweep
  # No node is contacted: the play is theirs only to see their variables.
  hosts: nodes,localhost
  gather_facts: false
  roles:
    - joulelab.storage.nightly
