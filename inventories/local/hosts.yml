---
# This machine, as the current user. Nothing is formatted, and Telegraf and InfluxDB run only during a sweep.
nodes:
  hosts:
    this-machine:
      ansible_connection: local
      ansible_python_interpreter: "{{ ansible_playbook_python }}"
      joulelab_disks:
        - {name: home, path: ~/.cache/joulelab/disk, create: true}
      # A real sensor where one can be read, and otherwise a model, whose figures are called estimates.
      joulelab_meters:
        - {name: auto, type: auto, fallback: estimate}
