---
name: competing-readers
description: Should a converter that reads and computes use competing readers, one reader, or queued reads?
repetitions: 10
rest: 10s
idle: 60s
# Each reads 1G in all, and hashes every block. Beside a hard disk, computing is then about 60% of the time.
workloads:
  - {name: one reader, rw: read, bs: 1M, direct: true, verify: sha3-256, size: 1G}
  - {name: competing, rw: read, bs: 1M, direct: true, verify: sha3-256, size: 256M, numjobs: 4}
  - {name: queued, rw: read, bs: 1M, direct: true, verify: sha3-256, size: 1G, ioengine: libaio, iodepth: 8}
