---
# One machine that is controller, collector and node, so that its own systemd and cron get the timer.
# The rest is in .config/molecule/config.yml.
scenario:
  name: nightly
