---
name: file-systems
description: Which file system, with which mount options, does the most work per joule? The disks need `reformat`.
repetitions: 6
rest: 20s
idle: 60s
settings:
  filesystem: [ext4, xfs, btrfs]
  # Each goes with the file systems that take it.
  mount_options: [relatime, noatime, "noatime,data=journal", "noatime,logbsize=256k", "noatime,nodatacow"]
workloads:
  - {name: web, rw: read, bs: 32k, size: 640M, nrfiles: 20000, openfiles: 1, file_service_type: sequential}
  - {name: file, rw: randrw, rwmixread: 33, bs: 256k, size: 2G, nrfiles: 8192, openfiles: 16, file_service_type: random}
  - {name: mail, rw: randrw, bs: 16k, size: 320M, nrfiles: 20000, openfiles: 16, fsync: 1, runtime: 60s}
  - {name: database, rw: randrw, rwmixread: 95, bs: 2k, size: 512M, numjobs: 4, fdatasync: 1, runtime: 60s}
