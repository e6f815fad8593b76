---
# An include, because a skipped task would overwrite what an earlier one registered.
- name: Describe the node, unless that is done
  ansible.builtin.include_tasks: describe.yml
  when: node_description.node is not defined

- name: Stop at a refused disk, before anything changes
  ansible.builtin.fail:
    msg: "{{ node_description.node.refusals | join(' ') }}"
  when: node_description.node.refusals | length > 0

- name: Install the missing packages
  ansible.builtin.include_tasks: install.yml
  vars:
    node_install: "{{ node_description.node.packages.missing.requested + node_description.node.packages.missing.ext4 }}"
  when: node_install | length > 0

- name: Keep the clock
  ansible.builtin.include_tasks: time.yml
  when:
    - node_time_sync | bool
    - node_description.node.systemd
    - not node_description.node.container
    - node_description.node.time_service is none
    - node_description.node.packages.manager is not none
