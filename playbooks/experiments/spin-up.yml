---
name: spin-up
description: What does a read cost when the disk has to spin up for it?
repetitions: 5
rest: 30s
idle: 60s
workloads:
  - {name: read, rw: read, bs: 1M, direct: true, size: 64M, standby: [false, true], window: 30s}
