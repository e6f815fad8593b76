---
name: mixed
repetitions: 1
rest: 2s
idle: 4s
cpu:
  - {name: current}
  - {name: slow, frequency: min}
  - {name: fast, governor: userspace, frequency: {policy0: 960MHz, policy1: 1.8GHz}}
  - {name: tuned, governor: conservative, tunables: {down_threshold: 95, up_threshold: 98}}
  - {name: plain, governor: conservative}
  - {name: waiting, governor: ondemand, tunables: {io_is_busy: 1}}
workloads:
  - {name: large, rw: read, bs: 1M, direct: true, size: 32M, runtime: 6s, time_based: true}
