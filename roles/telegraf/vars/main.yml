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

__telegraf_settings:
  user: "{{ telegraf_user }}"
  python: "{{ telegraf_python }}"
  flush_seconds: "{{ telegraf_flush_seconds }}"
  buffer_points: "{{ telegraf_buffer_points }}"
  conditions_seconds: "{{ telegraf_conditions_seconds }}"
  spool_hours: "{{ telegraf_spool_hours }}"
  collector_spool_hours: "{{ telegraf_collector_spool_hours }}"
