---
# A node that cannot be reached has dropped out by now. Any other failure is a mistake to mend before a long sweep.
- name: Survey the lab
  any_errors_fatal: true
  block:
    - name: Describe the nodes
      ansible.builtin.import_role:
        name: joulelab.storage.node
        tasks_from: describe

    - name: Describe the meters
      ansible.builtin.import_role:
        name: joulelab.storage.meters
        tasks_from: describe
