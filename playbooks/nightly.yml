---
# Has this machine sweep the nodes every night, as the inventory's `joulelab_nightly` says.
# Variables: nightly_state, results_dir
- name: Schedule the nightly sweep
  # No node is contacted: the play is theirs only to see their variables.
  hosts: nodes,localhost
  gather_facts: false
  roles:
    - joulelab.storage.nightly
