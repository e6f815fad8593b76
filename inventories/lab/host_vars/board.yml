---
# An ARM board that starts from its SD card and has a USB disk.
joulelab_disks:
  # Set `erase: true` to allow the first format, which destroys all that the disk holds.
  - {name: usb, device: "/dev/disk/by-id/usb-EXAMPLE-0:0", erase: false}
  # The root disk is never formatted, but a directory on it can be measured.
  - {name: card, path: /var/tmp/joulelab, create: true}

joulelab_meters:
  - {name: wall, type: shelly, address: plug.example.org}

# What the board runs between sweeps, also after a reboot. Leave it out to use apply.yml on this node.
cpufreq_setting:
  governor: ondemand
  tunables: {io_is_busy: 1}
