---
argument_specs:
  main:
    short_description: Format and mount the disks to measure
    description: Every disk is examined before any is changed, and one refusal stops them all.
    options:
      disks_list:
        description: The disks, as the module C(joulelab.storage.disks) takes them. By default, C(joulelab_disks).
        type: list
        elements: raw
