---
all:
  vars:
    test_subnet: 10.89.207.0/24
    joulelab_meters:
      - {name: model, type: estimate}
  children:
    containers:
      hosts:
        store: {ansible_host: 10.89.207.10}
    collector:
      hosts:
        store:
    guests:
      hosts:
        guest:
          ansible_host: 127.0.0.1
          ansible_port: 20322
          ansible_user: root
          ansible_timeout: 60
          ansible_python_interpreter: /usr/bin/python3
    nodes:
      hosts:
        guest:
          kernel_reboot_ok: true
          joulelab_disks:
            - {name: nvme, device: /dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_fast, erase: true}
            - {name: sata, device: /dev/disk/by-id/ata-QEMU_HARDDISK_sata, erase: true, spindown: 30min}
            - {name: scsi, device: /dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_scsi, erase: true}
