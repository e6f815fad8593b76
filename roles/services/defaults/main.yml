---
# The vendor's repositories.
services_repository_url: https://repos.influxdata.com

# The vendor's signing key. Its subkeys rotate, so the primary key is what is pinned.
services_key_url: "{{ services_repository_url }}/influxdata-archive.key"
services_key_fingerprint: 24C975CBA61A024EE1B631787C3D57159FC2F927

# A directory in memory on the collector. The embedded form keeps everything there, beside the first node's files.
services_runtime_dir: >-
  {{ hostvars[groups['nodes'] | default([]) | first | default(inventory_hostname)].joulelab_runtime_dir
     | default(joulelab_runtime_dir) if joulelab_services == 'embedded' else '/run/joulelab' }}

# How long embedded services outlive the last controller or runner that needed them.
services_linger_seconds: 900
