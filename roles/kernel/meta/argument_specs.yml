---
argument_specs:
  main:
    short_description: Set the kernel's package, command line, modules and sysctls
    description: Reboots only with consent, and then checks what the node booted. Without consent it says what is pending.
    options:
      kernel_parameters:
        description: Command-line parameters to have.
        type: list
        elements: str
        default: []
      kernel_parameters_absent:
        description: Command-line parameters not to have. A bare name stands for every value.
        type: list
        elements: str
        default: []
      kernel_release:
        description: The kernel to run, as C(uname -r) prints it.
        type: str
        default: ""
      kernel_package:
        description: The package of that kernel, unless it is installed.
        type: str
        default: ""
      kernel_boot_loader:
        description: The boot loader to edit, for a node that has the files of several.
        type: str
        choices: [auto, u-boot-menu, extlinux, armbian, raspberry-pi, grubby, grub]
        default: auto
      kernel_reboot_ok:
        description: Consent to reboot the node when its kernel settings need it.
        type: bool
        default: false
      kernel_reboot_timeout_s:
        description: How long to wait for the node to come back.
        type: int
        default: 900
      kernel_modules:
        description: Modules to load now and at boot.
        type: list
        elements: str
        default: []
      kernel_sysctls:
        description: Sysctls to set now and at boot, by name.
        type: dict
        default: {}
