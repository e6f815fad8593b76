---
# The setting that the node keeps outside sweeps and across reboots, as the options of the cpufreq module, for example
# {governor: ondemand, tunables: {io_is_busy: 1}}. While it is empty, nothing is installed or changed.
cpufreq_setting: {}

# `absent` removes the lasting setting, and puts the CPUs back as they were before the first one.
cpufreq_state: present
