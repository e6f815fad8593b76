---
name: molecule
repetitions: 2
rest: 1s
idle: 2s
workloads:
  - {name: large, rw: [read, write], bs: 1M, direct: true, size: 32M, runtime: 2s, time_based: true}
