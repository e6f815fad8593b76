---
- name: Have systemd take up the nightly units  # noqa: run-once[task]
  ansible.builtin.systemd_service:
    daemon_reload: true
    name: "{{ nightly_job.unit ~ '.timer' if nightly_job.scheduler == 'systemd' else omit }}"
    state: "{{ 'restarted' if nightly_job.scheduler == 'systemd' else omit }}"
  run_once: true
  delegate_to: localhost
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_become: true
  when: not ansible_check_mode
