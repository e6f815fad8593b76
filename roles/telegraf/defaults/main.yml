---
# Where the program comes from:
#   package    the vendor's signed apt or dnf repository
#   archive    the vendor's signed archive, downloaded on the controller
#   build      a lean build with Go on the controller, for each host's architecture
#   file       telegraf_file
#   installed  the one in the host's search path
#   auto       installed, else build if the controller has Go, else archive
telegraf_source: "{{ 'file' if telegraf_file else 'auto' if joulelab_services == 'embedded' else 'package' }}"

# A program or one of the vendor's .tar.gz archives on the controller, or such paths by architecture (amd64, arm64, armhf).
telegraf_file: ""

# The version to install or build.
telegraf_version: 1.37.2

# Where the vendor's archives are.
telegraf_archive_url: https://dl.influxdata.com/telegraf/releases

# Where a program that is no package goes on the host.
telegraf_program_dir: "{{ joulelab_cache_dir ~ '/bin' if joulelab_services == 'embedded' else '/usr/local/bin' }}"

# Where the system form keeps its configuration on a node, and on the collector.
telegraf_home: "{{ joulelab_state_dir }}-telegraf"
telegraf_collector_home: /var/lib/joulelab-telegraf-collector

# The account of the system form. Empty: the account that Ansible works under.
telegraf_user: joulelab-telegraf

# The Python that runs the readers for shelly, scpi and influxdb meters. Empty: the one that Ansible uses there.
telegraf_python: ""

# How often samples are sent and spooled, and how many wait in memory while InfluxDB is away.
telegraf_flush_seconds: 5
telegraf_buffer_points: 2000

# How often CPU frequency, utilisation, temperature and throttling are read. 0 turns that off.
telegraf_conditions_seconds: 10

# How much a spool holds: on a node, at least the longest window; on the collector, the longest outage of InfluxDB.
telegraf_spool_hours: 4
telegraf_collector_spool_hours: 48
