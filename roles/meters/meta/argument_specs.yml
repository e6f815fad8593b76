---
argument_specs:
  main:
    short_description: Provide Telegraf and InfluxDB for the lab's meters
    description:
      - Runs the roles C(influxdb) and C(telegraf). Embedded services are not installed, but started by C(attach).
      - A sweep then uses these with C(tasks_from), in this order. C(attach) checks the meters against the node's
        sensors, reaches InfluxDB and sees that Telegraf runs. C(check) tries every meter. C(collect) fills
        C(meters_bundle). C(stop) ends embedded services.
    options:
      meters_bundle:
        description: The bundle that the entry point C(collect) fills.
        type: str
        default: ""
      meters_burst_seconds:
        description: How long the entry point C(try), which C(meters.yml) runs, loads each node's CPUs.
        type: float
        default: 15
        version_added: 1.2.0
