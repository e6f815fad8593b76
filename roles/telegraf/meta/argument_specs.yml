---
argument_specs:
  main:
    short_description: Run Telegraf on the nodes and the collector
    description:
      - Needs the node's C(joulelab_meters), and an InfluxDB from the role C(influxdb) or in C(influxdb_url).
      - With C(--diff), each text of the configuration that could hold a secret shows as a number.
      - "C(tasks_from: remove) is the same as C(telegraf_state: absent)."
    options:
      telegraf_state:
        description: Whether the services run, or are removed with their files, program and account. The spools stay.
        type: str
        choices: [present, absent]
        default: present
        version_added: 2.0.0
      telegraf_source:
        description: >-
          Where the program comes from: the vendor's signed C(package) or C(archive), a lean C(build) with Go on the
          controller, C(file), or the one C(installed). C(auto) takes the installed one, else an earlier build,
          else the archive, and builds if that cannot be had. By default C(file) if C(telegraf_file) is set, else C(package), or C(auto) with
          embedded services.
        type: str
        choices: [package, archive, build, file, installed, auto]
      telegraf_file:
        description: >-
          A program or one of the vendor's .tar.gz archives on the controller, or such paths by architecture (amd64,
          arm64, armhf).
        type: raw
        default: ""
      telegraf_version:
        description: The version to install or build.
        type: str
        default: 1.37.2
      telegraf_archive_url:
        description: Where the vendor's archives are.
        type: str
        default: https://dl.influxdata.com/telegraf/releases
      telegraf_program_dir:
        description: >-
          Where a program that is no package goes on the host. By default C(/usr/local/bin), or the cache with
          embedded services.
        type: str
      telegraf_home:
        description: Where the system form keeps its configuration on a node. By default C(/var/lib/joulelab-telegraf).
        type: str
      telegraf_collector_home:
        description: Where the system form keeps its configuration on the collector.
        type: str
        default: /var/lib/joulelab-telegraf-collector
      telegraf_user:
        description: >-
          The account of the system form. Empty: the account that Ansible works under.
        type: str
        default: joulelab-telegraf
      telegraf_python:
        description: >-
          The Python that runs the readers for shelly, scpi and influxdb meters. Empty: the one that Ansible uses
          there.
        type: str
        default: ""
      telegraf_flush_seconds:
        description: How often samples are sent and spooled.
        type: float
        default: 5
      telegraf_buffer_points:
        description: How many samples wait in memory while InfluxDB is away.
        type: int
        default: 2000
      telegraf_conditions_seconds:
        description: How often CPU frequency, utilisation, temperature and throttling are read. 0 turns that off.
        type: float
        default: 10
      telegraf_spool_hours:
        description: How much a node's spool holds. It must cover the longest run.
        type: float
        default: 4
      telegraf_collector_spool_hours:
        description: How much the collector's spool holds. It must cover the longest outage of InfluxDB.
        type: float
        default: 48
