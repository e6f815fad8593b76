---
# Grafana fills in the variables from its own environment. See docs/nightly.md.
apiVersion: 1
datasources:
  - name: joulelab
    uid: joulelab
    type: influxdb
    access: proxy
    url: $JOULELAB_INFLUXDB_URL
    user: reader
    jsonData:
      dbName: joulelab
      httpMode: POST
      tlsAuthWithCACert: true
    secureJsonData:
      password: $JOULELAB_INFLUXDB_PASSWORD
      tlsCACert: $JOULELAB_INFLUXDB_CA
