---
__services_embedded_lease:
  directory: "{{ services_runtime_dir }}"
  linger_seconds: "{{ services_linger_seconds }}"
__services_lease: "{{ __services_embedded_lease if joulelab_services == 'embedded' else {} }}"

__services_collector_telegraf_dir: "{{ services_runtime_dir }}/collector"

# A task that is delegated to the collector would otherwise go by the node's setting.
__services_collector_become: "{{ hostvars[joulelab_collector].joulelab_become | default(joulelab_services == 'system') }}"

# An account with another name, home or shell may have been there before us.
__services_entry: "{{ services_passwd.ansible_facts.getent_passwd[services_account] or [] }}"
__services_account_is_ours: >-
  {{ services_account is match('joulelab-') and __services_entry[4:] in [['/', '/bin/false'], ['/nonexistent', '/usr/sbin/nologin']] }}

__services_repository_files:
  - /etc/apt/sources.list.d/joulelab-influxdata.sources
  - /usr/share/keyrings/joulelab-influxdata.asc
  - /etc/yum.repos.d/joulelab-influxdata.repo

__services_offline:
  telegraf: set telegraf_source to build or archive, which work on the controller, or set telegraf_file
  influxdb: set influxdb_source to distribution, or set influxdb_program or influxdb_url

# How apt says that a repository lacks a version.
__services_pruned: no available installation candidate|Version '.*' for '.*' was not found
__services_newest: "{{ services_offered.stdout | regex_findall('(?m)^Version: ([0-9.]+)') | first }}"
