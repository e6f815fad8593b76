---
name: queued-reads
description: Do random reads over many files cost less when they are queued?
repetitions: 10
rest: 10s
idle: 60s
workloads:
  - name: one at a time
    rw: randread
    bs: 64k
    direct: true
    size: 1G
    nrfiles: 256
    file_service_type: random
  - name: queued
    rw: randread
    bs: 64k
    direct: true
    size: 1G
    nrfiles: 256
    file_service_type: random
    ioengine: libaio
    iodepth: 32
