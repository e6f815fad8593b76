---
- name: Read the experiment
  ansible.builtin.import_tasks: open.yml

- name: Sweep
  block:
    - name: Claim the nodes
      ansible.builtin.import_tasks: claim.yml

    - name: See an earlier attempt to its end
      ansible.builtin.include_tasks: reattach.yml
      when: sweep_opened.resuming

    - name: See that the collector can be used
      ansible.builtin.import_role:
        name: joulelab.storage.influxdb
        tasks_from: reach

    - name: Plan
      ansible.builtin.import_tasks: survey.yml

    - name: Show the plan
      joulelab.storage.sweep_plan:
        bundle: "{{ sweep_opened.bundle }}"
        provision: "{{ sweep_provision }}"
      register: sweep_planned
      run_once: true

    - name: Measure
      ansible.builtin.include_tasks: measure.yml
      when: sweep_planned.runs > 0

    - name: Report
      ansible.builtin.include_tasks: conclude.yml

    - name: Say what is missing
      ansible.builtin.fail:
        msg: "{{ sweep_tallied.msg }}"
      when: sweep_tallied.partial
      run_once: true
  always:
    - name: Let the nodes go
      ansible.builtin.include_tasks: release.yml
