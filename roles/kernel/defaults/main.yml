---
# Command-line parameters to have, and not to have. A bare name in the second list stands for every value.
kernel_parameters: []
kernel_parameters_absent: []

# A kernel to run: its release as `uname -r` prints it, and its package unless it is installed.
kernel_release: ""
kernel_package: ""

# The boot loader to edit, for a node that has the files of several.
kernel_boot_loader: auto

# Consent to reboot this node when the settings above need it, and how long to wait for it.
kernel_reboot_ok: false
kernel_reboot_timeout_s: 900

# Modules to load now and at boot, such as cpufreq_conservative or drivetemp.
kernel_modules: []

# Sysctls to set now and at boot, by name.
kernel_sysctls: {}
