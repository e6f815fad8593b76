---
argument_specs:
  main:
    short_description: Install a node's basic packages and keep its clock
    description: Stops first if a disk is refused.
    options:
      node_packages:
        description: Further packages that every node should have.
        type: list
        elements: str
        default: []
      node_time_sync:
        description: Whether to install and start a time service on a node that runs none.
        type: bool
        default: true
  install:
    short_description: Install packages
    description: Also works as a dry run on a machine that has no package lists yet.
    options:
      node_install:
        description: The packages.
        type: list
        elements: str
        required: true
      node_install_optional:
        description: Whether to go on if apt does not have them.
        type: bool
        default: false
