---
name: fragmentation
description: What does it cost to read a fragmented file instead of a contiguous one?
repetitions: 10
rest: 10s
idle: 60s
workloads:
  - {name: file, rw: read, bs: 64k, size: 256M, fragment: [0, 64k]}
