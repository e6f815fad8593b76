---
name: cpu-consolidation
description: Does a partial load cost less when it is packed onto fewer CPUs?
repetitions: 5
rest: 10s
idle: 60s
cpu:
  - name: current
  - affinity: [1, 2]
  - online: [1, 2]
  - smt: false
workloads:
  - name: partial
    rw: randread
    bs: 4k
    direct: true
    numjobs: 4
    size: 1G
    runtime: 60s
    time_based: true
    load: [50%, 30%, 10%]
