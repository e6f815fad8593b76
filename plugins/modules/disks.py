#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: disks
short_description: Make a node's disks ready to measure
description:
  - Formats each device once, as ext4 or its C(filesystem), labels it C(joulelab), and mounts it by UUID at
    C(/mnt/joulelab/NAME). A disk with that label is formatted again only with C(reformat=true), and only while it holds
    no file but ours.
  - Examines every disk before it changes any. It refuses the root disk, swap, members of RAID, LVM or LUKS, and
    whatever is mounted, listed in C(/etc/fstab) or otherwise in use. No option lifts those refusals.
version_added: 1.0.0
author: The joulelab.storage maintainers (@joulelab)
options:
  disks:
    description:
      - The disks. Each is a mapping with a C(name), and either a C(device) under C(/dev/disk/by-id) or the C(path) of
        a directory.
      - The first format of any device needs C(erase=true), even if it looks blank. With C(precondition=true) it is
        written in full twice, once in its life.
      - C(erase=true) erases only one disk, once. Other data that is later found on that device is refused, with the
        word that C(erase_again) must have to destroy it.
      - A path must exist, unless it has C(create=true).
      - Both take a C(scheduler) and a C(read_ahead_kb), which last across reboots.
      - C(spindown) says what the disk's spin-down time is, so that a sweep of that setting can put it back.
    type: list
    elements: raw
    required: true
  precondition:
    description: Whether to precondition now. A sweep leaves that to its runner, which needs no controller.
    type: bool
    default: true
    version_added: 1.2.0
attributes:
  check_mode:
    description: Refuses as a real run would, and lists the changes.
    support: full
  diff_mode:
    description: Shows each step, and the edits to files.
    support: full
"""

EXAMPLES = r"""
- name: Prepare the disks
  joulelab.storage.disks:
    disks:
      - {name: ssd, device: /dev/disk/by-id/ata-EXAMPLE, erase: true, scheduler: none}
      - {name: scratch, path: /srv/scratch}
"""

RETURN = r"""
disks:
  description: The disks by name, as M(joulelab.storage.node_info) describes them.
  returned: success
  type: dict
changes:
  description: What was done, or in check mode would be.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provision.changes import conclude
from ..module_utils._provision.disks.prepare import prepare


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "disks": {"type": "list", "elements": "raw", "required": True},
            "precondition": {"type": "bool", "default": True},
        },
        supports_check_mode=True,
    )
    conclude(module, lambda changes: {"disks": prepare(module.params["disks"], changes, module.params["precondition"])})


if __name__ == "__main__":
    main()
