---
name: file-server
description: >-
  This assumes a mostly idle file server, and that you accept up to 10% less speed. To test other workloads, add
  -e experiment=FILE. The daily use is a guess, unless you give a recording from watch.yml with -e watched=DIR.
rest: 5s
idle: 45s
workloads:
  - {name: streaming, rw: read, bs: 256k, size: 1G, rate: 4M, runtime: 20s, time_based: true}
  - {name: browsing, rw: randread, bs: 16k, direct: true, size: 1G, rate_iops: 40, runtime: 20s, time_based: true}
  - {name: backup, rw: write, bs: 1M, direct: true, size: 1G, rate: 10M, runtime: 20s, time_based: true}
  # The others are paced, so this one shows whether a setting slows the disk. Reading does not wear it.
  - {name: full-speed, rw: read, bs: 1M, direct: true, size: 1G, runtime: 20s, time_based: true}
goal:
  max_throughput_loss: 10%
  day:
    - {workload: streaming, for: 2h, times: 2}
    - {workload: browsing, for: 30min, times: 6}
    - {workload: backup, amount: 20G, times: 1}
