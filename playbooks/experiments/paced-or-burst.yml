---
name: paced-or-burst
description: Is it cheaper to read a song as it plays, or all at once and then let the disk idle?
repetitions: 5
rest: 10s
idle: 60s
workloads:
  # `fadvise_hint: random` switches read-ahead off, which would otherwise turn the pacing into bursts.
  - {name: paced, rw: read, bs: 2k, size: 20M, rate: 400k, fadvise_hint: random, window: 60s}
  - {name: burst, rw: read, bs: 20M, size: 20M, window: 60s}
