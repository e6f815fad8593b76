---
name: request-size
description: From which request size on does reading a cold file stop getting cheaper?
repetitions: 5
rest: 10s
idle: 60s
# Tiny requests would need hours for 1G, so they read less. The report compares joules per byte.
workloads:
  - {name: tiny, rw: read, bs: [1, 4], size: 32M}
  - {name: small, rw: read, bs: [16, 64], size: 512M}
  - {name: ordinary, rw: read, bs: [256, 512, 1k, 2k, 4k, 8k, 16k, 32k, 64k], size: 1G}
