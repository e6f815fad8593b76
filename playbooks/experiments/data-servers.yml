---
name: data-servers
description: Can low-power boards, working together under one meter, replace a PC as data servers?
repetitions: 5
rest: 20s
idle: 60s
shared_meters: together
workloads:
  - {name: clients, numjobs: 2, file_size: 6G, layout: [contiguous, strided], rw: [read, write], bs: [32k, 4M]}
