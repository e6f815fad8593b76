---
# Paced, so that throughput is the same on a busy machine and only the meter decides.
name: paced
repetitions: 2
rest: 0s
idle: 0s
workloads:
  - {name: read, rw: read, bs: 64k, size: 16M, rate_iops: 50, runtime: 4s}
