---
node_time_services:
  apt: {package: systemd-timesyncd, unit: systemd-timesyncd}
  dnf: {package: chrony, unit: chronyd}
