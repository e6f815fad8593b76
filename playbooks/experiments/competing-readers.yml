---
name: competing-readers
description: Should a converter that reads and computes use competing readers, one reader, or queued reads?
repetitions: 10
rest: 10s
idle: 60s
# Each reads 1G in all, and computes for 10ms after each megabyte: about 59% of the time on a hard disk.
workloads:
  - &converter
    name: one reader
    rw: read
    bs: 1M
    direct: true
    size: 1G
    thinktime: 11200us
    thinktime_spin: 10ms
  - {<<: *converter, name: competing, numjobs: 4, size: 256M}
  - {<<: *converter, name: queued, ioengine: libaio, iodepth: 8}
