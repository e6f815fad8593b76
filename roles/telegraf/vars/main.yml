---
__telegraf_program:
  source: "{{ telegraf_source }}"
  file: "{{ telegraf_file }}"
  version: "{{ telegraf_version }}"
  directory: "{{ telegraf_program_dir }}"
  cache_dir: "{{ joulelab_cache_dir }}"
  archive_url: "{{ telegraf_archive_url }}"
  key_url: "{{ services_key_url }}"
  key_fingerprint: "{{ services_key_fingerprint }}"

# Without root on a node, no package can be installed there, and the program goes among the user's own files.
__telegraf_without_root:
  source: "{{ 'auto' if telegraf_source == 'package' else telegraf_source }}"
  directory: "{{ telegraf_home }}"

__telegraf_embedded: "{{ joulelab_services == 'embedded' }}"
__telegraf_agents:
  node:
    unit: joulelab-telegraf
    home: "{{ telegraf_home }}"
    runtime_dir: "{{ joulelab_runtime_dir }}"
    spool_on_disk: false
    program: "{{ __telegraf_program | combine({} if __lab_as_root or __telegraf_embedded else __telegraf_without_root) }}"
    # Go would otherwise keep threads and heap for every core of a large server.
    environment: {GOMAXPROCS: "1"}
    pace:
      flush_seconds: "{{ telegraf_flush_seconds }}"
      buffer_points: "{{ telegraf_buffer_points }}"
      spool_hours: "{{ telegraf_spool_hours }}"
      conditions_seconds: "{{ telegraf_conditions_seconds }}"
  collector:
    unit: joulelab-telegraf-collector
    home: "{{ __services_collector_telegraf_dir if __telegraf_embedded else telegraf_collector_home }}"
    runtime_dir: "{{ __services_collector_telegraf_dir }}"
    spool_on_disk: "{{ not __telegraf_embedded and joulelab_collector not in groups['nodes'] | default([]) }}"
    program: "{{ __telegraf_program }}"
    environment: {}
    pace:
      flush_seconds: "{{ telegraf_flush_seconds }}"
      buffer_points: "{{ telegraf_buffer_points }}"
      spool_hours: "{{ telegraf_collector_spool_hours }}"
      conditions_seconds: 0
__telegraf_this: "{{ __telegraf_agents[__telegraf_agent] }}"
__telegraf_service:
  name: telegraf
  home: "{{ __telegraf_this.home }}"
  runtime_dir: "{{ __telegraf_this.runtime_dir }}"
  user: "{{ telegraf_user }}"

# These need telegraf_checked, which present.yml registers.
__telegraf_as_root: "{{ telegraf_checked.host.root and not __telegraf_embedded }}"
__telegraf_has_systemd: "{{ telegraf_checked.host.systemd and not __telegraf_embedded }}"
__telegraf_lacks_tools: "{{ __telegraf_as_root and telegraf_checked.host.missing_packages != [] }}"
__telegraf_lacks_account: "{{ __telegraf_as_root and not telegraf_checked.host.group }}"
__telegraf_group: "{{ telegraf_checked.host.group or telegraf_user }}"
__telegraf_validate: "{{ telegraf_checked.program | quote | replace('%', '%%') }} config check --config %s"
# The configuration refers to these.
__telegraf_environment: >-
  {{ __telegraf_this.environment | combine({'JOULELAB_HOME': telegraf_checked.host.home, 'JOULELAB_DOLLAR': '$',
                                       'JOULELAB_PYTHON': telegraf_python or telegraf_checked.host.python}) }}

# These need telegraf_host, which stop.yml registers. A collector that is also a node has one program and one account.
__telegraf_is_last: >-
  {{ telegraf_host.root and telegraf_host.units | select('match', 'joulelab-telegraf') | reject('==', __telegraf_this.unit) | list == [] }}
# Only the role remove knows whether every sweep has been collected.
__telegraf_keeps_spool: "{{ __telegraf_keep_spool | default(true) }}"
__telegraf_program_pattern: "joulelab-telegraf-{{ '[0-9a-f]' * 12 }}"
__telegraf_patterns: >-
  {{ ['telegraf.conf', 'readers.pyz', 'ca.pem', __telegraf_program_pattern] + ([] if __telegraf_keeps_spool else ['points*.lp']) }}
