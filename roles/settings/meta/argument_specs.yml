---
argument_specs:
  main:
    short_description: Give disks, links and the kernel settings that last across reboots
    version_added: 1.2.0
    description: The settings join those that last already. With none, it changes nothing. It never reboots.
    options:
      settings_node:
        description: The node's settings, by the names of their columns, such as C(aspm) or C(vm.dirty_ratio).
        type: dict
        default: {}
      settings_disks:
        description: By the name of a disk in C(joulelab_disks), its settings, such as C(scheduler).
        type: dict
        default: {}
      settings_accept_risks:
        description: The settings that may get a riskier level than they have, such as a deeper power state.
        type: list
        elements: str
        default: []
      settings_state:
        description: C(absent) puts every setting back as it was before it was first made to last.
        type: str
        choices: [present, absent]
        default: present
