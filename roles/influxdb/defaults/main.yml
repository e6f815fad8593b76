---
# The README beside this folder describes each.
influxdb_state: present
influxdb_url: ""
influxdb_username: ""
influxdb_password: ""
influxdb_token: ""
influxdb_node_username: ""
influxdb_node_password: ""
influxdb_node_token: ""
influxdb_database: joulelab
influxdb_controller_url: ""
influxdb_node_url: ""
influxdb_source: distribution
influxdb_version: 1.11.8
influxdb_program: ""
influxdb_bind_address: ""
influxdb_port: 8086
influxdb_authentication: true
influxdb_tls: true
influxdb_tls_certificate: ""
influxdb_tls_key: ""
influxdb_tls_ca: ""
influxdb_user: joulelab-influxdb
influxdb_home: /var/lib/joulelab-influxdb
