---
all:
  vars:
    test_subnet: 10.89.208.0/24
    test_loop_devices: {debian13: 128M, ubuntu22: 128M, ubuntu24: 128M, ubuntu26: 128M}
    joulelab_meters:
      - {name: model, type: estimate, interval: 100ms}
    joulelab_disks:
      - {name: ssd, device: "/dev/disk/by-id/loop-{{ inventory_hostname }}", erase: true}
  children:
    containers:
      children:
        collector:
          hosts:
            store: {ansible_host: 10.89.208.10, test_suite: resolute}
        nodes:
          hosts:
            debian13: {ansible_host: 10.89.208.11, test_suite: trixie}
            ubuntu22: {ansible_host: 10.89.208.12, test_suite: jammy}
            ubuntu24: {ansible_host: 10.89.208.13, test_suite: noble}
            ubuntu26: {ansible_host: 10.89.208.14, test_suite: resolute}
      vars:
        ansible_become_password: only-for-this-test
