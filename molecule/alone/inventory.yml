---
all:
  vars:
    test_subnet: 10.89.204.0/24
    test_loop_devices: {blank: 32M}
    joulelab_sysfs: /opt/sys
    joulelab_disks:
      - {name: ssd, device: /dev/disk/by-id/loop-blank, erase: true}
    joulelab_meters:
      - {name: model, type: estimate}
      - {name: plug, type: shelly, address: "127.0.0.1:9", password: hush-hush}
    cpufreq_setting: {governor: ondemand}
    # The others need a kernel of their own, which molecule/network has.
    storage_server_protocols: [smb]
    storage_client_protocols: [smb]
  children:
    containers:
      children:
        collector:
          hosts:
            store: {ansible_host: 10.89.204.10}
        nodes:
          hosts:
            node1: {ansible_host: 10.89.204.11}
