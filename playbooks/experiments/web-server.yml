---
name: web-server
description: How many requests per joule does a web server answer under each governor, and at what latency?
repetitions: 5
rest: 10s
idle: 60s
files: [programs/web_load.py, programs/frequency_daemon.py]
cpu:
  - name: current
  - governor: [performance, powersave, ondemand, conservative]
  - {name: userspace, governor: userspace, daemon: ["{python}", frequency_daemon.py, "{sysfs}"]}
  - {name: ondemand tuned, governor: ondemand, tunables: {up_threshold: 98}}
  - {name: conservative tuned, governor: conservative, tunables: {up_threshold: 98, down_threshold: 95}}
workloads:
  - name: shop
    command: ["{python}", web_load.py, "{clients}", "{runtime_s}"]
    needs: [nginx, wrk]
    factors: {clients: [500, 1000, 2000]}
    runtime: 60s
