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
__telegraf_node_program: >-
  {{ __telegraf_program | combine({} if __lab_as_root or joulelab_services == 'embedded' else __telegraf_without_root) }}

__telegraf_settings:
  user: "{{ telegraf_user }}"
  python: "{{ telegraf_python }}"
  flush_seconds: "{{ telegraf_flush_seconds }}"
  buffer_points: "{{ telegraf_buffer_points }}"
  conditions_seconds: "{{ telegraf_conditions_seconds }}"
  spool_hours: "{{ telegraf_spool_hours }}"
  collector_spool_hours: "{{ telegraf_collector_spool_hours }}"
