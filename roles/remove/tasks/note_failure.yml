---
- name: Note the failure
  ansible.builtin.set_fact:
    remove_failures: "{{ remove_failures | default([]) + [ansible_failed_task.name ~ ': ' ~ ansible_failed_result.msg] }}"
