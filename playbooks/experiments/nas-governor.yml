---
name: nas-governor
description: Which governor should my NAS run?
repetitions: 8
rest: 5s
idle: 120s
cpu:
  - governor: [performance, powersave, ondemand, conservative, schedutil]
workloads:
  - {name: streaming, rw: read, bs: 256k, size: 1G, rate: 4M, runtime: 30s, time_based: true}
  - {name: backup, rw: write, bs: 1M, direct: true, size: 4G, rate: 100M, runtime: 30s, time_based: true}
goal:
  max_throughput_loss: 10%
  day:
    - {workload: streaming, for: 3h}
    - {workload: backup, amount: 50G}
