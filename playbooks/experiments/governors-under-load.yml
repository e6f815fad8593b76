---
name: governors-under-load
description: Which governor, as shipped or tuned, does the same graduated load for the least power?
repetitions: 3
rest: 10s
idle: 60s
files: [programs/frequency_daemon.py]
cpu:
  - governor: [performance, powersave, ondemand, conservative]
  - {name: userspace, governor: userspace, daemon: ["{python}", frequency_daemon.py, "{sysfs}"]}
  - {name: ondemand tuned, governor: ondemand, tunables: {up_threshold: 98}}
  - {name: conservative tuned, governor: conservative, tunables: {up_threshold: 98, down_threshold: 95}}
workloads:
  - name: graduated
    rw: randread
    bs: 4k
    direct: true
    numjobs: 4
    size: 1G
    runtime: 60s
    time_based: true
    load: [100%, 90%, 80%, 70%, 60%, 50%, 40%, 30%, 20%, 10%, 0%]
