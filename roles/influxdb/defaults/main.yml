---
# An InfluxDB 1.x, 2.x or 3.x that the lab already has, such as http://db.example.org:8086. Nothing is then installed.
influxdb_url: ""

# Its login, for reading and writing: a user and a password, or a token.
influxdb_username: ""
influxdb_password: ""
influxdb_token: ""

# A login of its that may only write, for the nodes. Without one they get the login above.
influxdb_node_username: ""
influxdb_node_password: ""
influxdb_node_token: ""

# The database; in 2.x, the bucket.
influxdb_database: joulelab

# How the controller and the nodes reach InfluxDB, where that is not at the collector's ansible_host.
influxdb_controller_url: ""
influxdb_node_url: ""

# Where the program comes from: the `distribution`, or the vendor's signed `package`, which is the only choice on EL9.
influxdb_source: distribution

# The version of the vendor's package. It must be a 1.x.
influxdb_version: 1.11.8

# The path of an influxd 1.x on the collector, to use in place of a package.
influxdb_program: ""

# Where the system form listens. An empty address means all.
influxdb_bind_address: ""
influxdb_port: 8086

# Whether the system form asks for a login. Passwords are generated, and kept in influxdb_home.
influxdb_authentication: true

# Whether the system form speaks HTTPS. Without a certificate and key (PEM text), it makes its own.
influxdb_tls: false
influxdb_tls_certificate: ""
influxdb_tls_key: ""

# The authority to trust for InfluxDB's certificate (PEM text), if the system's do not include it.
influxdb_tls_ca: ""

# The account of the system form, and where it keeps its configuration, credentials and data.
influxdb_user: joulelab-influxdb
influxdb_home: /var/lib/joulelab-influxdb
