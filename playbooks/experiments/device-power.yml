---
name: device-power
description: What does each power setting of a drive and its link save, idle and under load, and cost in latency?
repetitions: 3
rest: 10s
idle: 40s
# A drive has only some of these, and the plan lists the others.
# A level that saves more power than the present one is left out, unless you accept its risk in a copy of this file:
# goal: {accept_risks: [aspm, nvme_apst, nvme_power_state, sata_link_power, disk_apm]}
settings:
  aspm: [performance, current, powersave]
  nvme_apst: ["off", current, 100ms]
  nvme_power_state: all
  sata_link_power: [max_performance, current, med_power_with_dipm]
  disk_apm: [128, current, 254]
workloads:
  - {name: sparse, rw: randread, bs: 4k, direct: true, size: 1G, thinktime: 500ms, runtime: 20s, time_based: true}
  - {name: random, rw: randread, bs: 4k, direct: true, size: 1G, runtime: 20s, time_based: true}
  - {name: stream, rw: read, bs: 1M, direct: true, size: 1G, runtime: 20s, time_based: true}
