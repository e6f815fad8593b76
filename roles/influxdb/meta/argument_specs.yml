---
argument_specs:
  main:
    short_description: Run InfluxDB on the collector, or use the lab's own
    description: "C(tasks_from: remove) is the same as C(influxdb_state: absent)."
    options:
      influxdb_state:
        description: Whether the service runs, or is removed. Its data and credentials are kept.
        type: str
        choices: [present, absent]
        default: present
        version_added: 2.0.0
      influxdb_url:
        description: >-
          An InfluxDB 1.x, 2.x or 3.x that the lab already has, such as https://db.example.org:8086. Nothing is then
          installed. An address with no scheme means HTTPS if there is a login.
        type: str
        default: ""
      influxdb_username:
        description: The user of that InfluxDB, who may read and write.
        type: str
        default: ""
      influxdb_password:
        description: That user's password.
        type: str
        default: ""
      influxdb_token:
        description: A token, in place of a user and a password.
        type: str
        default: ""
      influxdb_node_username:
        description: >-
          A user of that InfluxDB who may only write, for Telegraf. If that InfluxDB needs a login, system services need
          this one or C(influxdb_node_token).
        type: str
        default: ""
      influxdb_node_password:
        description: That user's password.
        type: str
        default: ""
      influxdb_node_token:
        description: A token that may only write.
        type: str
        default: ""
      influxdb_database:
        description: The database; in 2.x, the bucket.
        type: str
        default: joulelab
      influxdb_controller_url:
        description: How the controller reaches InfluxDB, where that is not at the collector's C(ansible_host).
        type: str
        default: ""
      influxdb_node_url:
        description: How the nodes reach InfluxDB, where that is not at the collector's C(ansible_host).
        type: str
        default: ""
      influxdb_source:
        description: >-
          Where the program comes from: the C(distribution), or the vendor's signed C(package), which is the only
          choice on EL9.
        type: str
        choices: [distribution, package]
        default: distribution
      influxdb_version:
        description: The version of the vendor's package. It must be a 1.x.
        type: str
        default: 1.11.8
      influxdb_program:
        description: The path of an influxd 1.x on the collector, to use in place of a package.
        type: str
        default: ""
      influxdb_bind_address:
        description: The address on which the system form listens. Empty means all.
        type: str
        default: ""
      influxdb_port:
        description: The port on which the system form listens.
        type: int
        default: 8086
      influxdb_authentication:
        description: Whether the system form asks for a login. Passwords are generated, and kept in influxdb_home.
        type: bool
        default: true
      influxdb_tls:
        description: Whether the system form speaks HTTPS. Without it, logins cross the network in clear.
        type: bool
        default: true
      influxdb_tls_certificate:
        description: Its certificate, as PEM text. Without one, it makes its own.
        type: str
        default: ""
      influxdb_tls_key:
        description: That certificate's key, as PEM text.
        type: str
        default: ""
      influxdb_tls_ca:
        description: The authority to trust for InfluxDB's certificate (PEM text), if the system's do not include it.
        type: str
        default: ""
      influxdb_user:
        description: The account of the system form.
        type: str
        default: joulelab-influxdb
      influxdb_home:
        description: Where the system form keeps its configuration, credentials and data.
        type: str
        default: /var/lib/joulelab-influxdb
