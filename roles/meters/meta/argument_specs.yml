---
argument_specs:
  main:
    short_description: Provide Telegraf and InfluxDB for the lab's meters
    options:
      meters_bundle:
        description: The bundle that the entry point C(collect) fills.
        type: str
        default: ""
