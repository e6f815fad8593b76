---
# The README beside this folder describes each.
telegraf_state: present
telegraf_source: "{{ 'file' if telegraf_file else 'auto' if joulelab_services == 'embedded' else 'package' }}"
telegraf_file: ""
telegraf_version: 1.37.2
telegraf_archive_url: https://dl.influxdata.com/telegraf/releases
telegraf_program_dir: "{{ joulelab_cache_dir ~ '/bin' if joulelab_services == 'embedded' else '/usr/local/bin' }}"
telegraf_home: "{{ joulelab_state_dir }}-telegraf"
telegraf_collector_home: /var/lib/joulelab-telegraf-collector
telegraf_user: joulelab-telegraf
telegraf_python: ""
telegraf_flush_seconds: 5
telegraf_buffer_points: 2000
telegraf_conditions_seconds: 10
telegraf_spool_hours: 4
telegraf_collector_spool_hours: 48
