---
# The disks to measure: a `device` to format as ext4, or an existing `path`. See docs/lab.md.
joulelab_disks: []

# The node's own meters, and meters that power several nodes. See docs/meters.md.
joulelab_meters: []
joulelab_shared_meters: []

# The host that runs InfluxDB and polls network meters.
joulelab_collector: "{{ groups['collector'] | default([]) | first | default('localhost') }}"

# `system` installs Telegraf and InfluxDB as services. `embedded` runs them as the current user, on loopback,
# for the length of one sweep; it is the default where the only machine is the controller itself.
joulelab_services: >-
  {{ 'embedded' if hostvars[inventory_hostname].ansible_connection | default('ssh') in ['local', 'ansible.builtin.local']
     and not groups['collector'] | default([]) else 'system' }}

# Whether to become root on the nodes.
joulelab_become: "{{ joulelab_services == 'system' }}"

# What a node keeps on disk: the runner, journals, saved settings.
joulelab_state_dir: "{{ '/var/lib/joulelab' if __lab_as_root else '~/.local/state/joulelab' }}"

# What a node writes while it measures. This must be in memory (tmpfs).
joulelab_runtime_dir: >-
  {{ '/run/joulelab' if __lab_as_root
     else '/dev/shm/joulelab-' ~ ansible_user | default(lookup('ansible.builtin.env', 'HOME')) | hash('sha1') | truncate(8, true, '') }}

# Where the controller keeps downloads and builds.
joulelab_cache_dir: "{{ lookup('ansible.builtin.env', 'XDG_CACHE_HOME') | default('~/.cache', true) | expanduser }}/joulelab"

# Where sysfs is mounted, with proc and lib/modules beside it. Tests point it at an invented tree.
joulelab_sysfs: /sys
