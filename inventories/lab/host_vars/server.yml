---
# An x86 server with two spare disks. `ls -l /dev/disk/by-id` lists their names.
joulelab_disks:
  # A new disk is refused until you set `erase: true`, which destroys all that it holds. That consent holds
  # once: after the first provisioning the disk is recognised as ours, and you can take it out again.
  - name: hdd
    device: /dev/disk/by-id/ata-EXAMPLE_HDD
    erase: false
    scheduler: mq-deadline
    read_ahead_kb: 1024
  # Preconditioning writes the whole disk twice, once in its life.
  - name: ssd
    device: /dev/disk/by-id/nvme-EXAMPLE_SSD
    erase: false
    precondition: true

joulelab_meters:
  # The CPU's own counter. It does not see the disks.
  - {name: cpu, type: rapl}
  # Two power supplies on a metered PDU, summed.
  - {name: wall, type: apc, address: pdu.example.org, outlets: [3, 4]}

# In passive mode, intel_pstate takes ondemand, conservative and the other generic governors.
kernel_parameters: [intel_pstate=passive]

# Until this is true, provisioning only says that a reboot is pending, and a sweep will not start.
kernel_reboot_ok: false

# Disk temperatures.
kernel_modules: [drivetemp]
