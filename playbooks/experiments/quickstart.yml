---
name: quickstart
description: A first look at any machine, in about a minute. It changes no CPU setting.
repetitions: 3
rest: 1s
idle: 3s
workloads:
  - {name: large, rw: read, bs: 1M, direct: true, size: 256M, runtime: 3s, time_based: true}
  # A rate and an io_size keep the writes under 4 GB on any disk.
  - {name: large-paced, rw: write, bs: 1M, direct: true, size: 256M, rate: 100M, runtime: 3s, time_based: true}
  - {name: small, rw: [randread, randwrite], bs: 4k, direct: true, size: 256M, io_size: 768M, runtime: 3s}
