---
- name: Schedule the sweep on the controller  # noqa: run-once[task]
  run_once: true
  tags: [nightly]
  delegate_to: localhost
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_become: false
  block:
    - name: Write the night's script
      joulelab.storage.nightly_job:
        settings: "{{ nightly_settings }}"
        results_dir: "{{ nightly_results_dir }}"
        state: "{{ nightly_state | default(omit, true) }}"
      register: nightly_job

    - name: Set the cron entry
      ansible.builtin.cron:
        name: "{{ nightly_job.unit }}"
        hour: "{{ nightly_job.hour | default(omit) }}"
        minute: "{{ nightly_job.minute | default(omit) }}"
        job: "{{ nightly_job.cron_job | default(omit) }}"
        state: "{{ 'present' if nightly_job.scheduler == 'cron' else 'absent' }}"
      when: nightly_job.has_cron

    - name: Set the systemd timer
      ansible.builtin.import_tasks: timer.yml
      vars:
        ansible_become: true

    # Last, so that no timer is ever left without its script.
    - name: Remove the night's script
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: "{{ nightly_job.obsolete | default([]) }}"
