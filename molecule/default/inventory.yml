---
all:
  vars:
    test_subnet: 10.89.201.0/24
    test_loop_devices:
      blank: 128M
      used: 160M  # two block groups, also with blocks of 4 KiB
      moving: 32M
      reformatted: 320M
      # One for each refusal in tests/test_disks.py.
      innocent: 20M
      system: 20M
      mounted: 20M
      neighbour: 20M
      swap: 20M
      raid: 20M
      lvm: 20M
      luks: 20M
      partitions: 20M
      listed: 20M
      open: 20M
      unclean: 20M
      foreign: 20M
      unknown: 20M
      twice: 20M
      unstable: 20M
    joulelab_meters:
      - {name: model, type: estimate, interval: 100ms}
  children:
    containers:
      children:
        collector:
          hosts:
            store: {ansible_host: 10.89.201.10}
        nodes:
          hosts:
            node1:
              ansible_host: 10.89.201.11
              joulelab_disks:
                - {name: ssd, device: /dev/disk/by-id/loop-blank, erase: true}
            node2:
              ansible_host: 10.89.201.12
              test_suite: noble
              joulelab_disks:
                - {name: ssd, device: /dev/disk/by-id/loop-used, erase: true, precondition: true}
