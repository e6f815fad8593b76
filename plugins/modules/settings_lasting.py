#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: settings_lasting
short_description: Make settings now and at every boot, or undo that
description:
  - Sets each knob, reads it back, and writes the udev rule, tmpfiles line, sysctl line or fstab entry that sets it at
    boot. The levels join those that last already. Everything is checked before anything changes.
  - At each boot, cpufrequtils or cpupower sets the CPUs' governor, and the unit C(joulelab-settings) the rest of their
    setting. What that does not name keeps the state from before the first one.
  - Adding to the kernel's command line is left to M(joulelab.storage.kernel_boot). The role C(settings) runs both.
version_added: 1.2.0
author: The joulelab.storage maintainers (@joulelab)
options:
  node:
    description:
      - Levels of the node's knobs, by their columns' names, such as C(aspm) or C(vm.dirty_ratio).
      - C(cpu) takes the options of M(joulelab.storage.cpufreq).
    type: dict
    default: {}
  disks:
    description: By disk, the levels of its knobs.
    type: dict
    default: {}
  entries:
    description: The disks, as M(joulelab.storage.disks) takes them.
    type: list
    elements: raw
    default: []
  accept_risks:
    description: The knobs that may get a riskier level than they have, such as a deeper power state.
    type: list
    elements: str
    default: []
  boot_loader:
    description: As in M(joulelab.storage.kernel_boot).
    type: str
    default: auto
  state:
    description: V(absent) puts each knob of O(scope) back as it was before it was first made to last.
    type: str
    choices: [present, absent]
    default: present
  scope:
    description: What O(state=absent) undoes, of the CPU's setting and the others.
    type: str
    choices: [all, cpu, others]
    default: others
  promise:
    description: What the settings are to save, from apply.yml. It is kept for later watches, until any is undone.
    type: dict
    default: {}
  program:
    description: The program that sets the CPUs at boot, in Base64. The action supplies it.
    type: str
    default: ""
  sysfs:
    description: Where sysfs is mounted, with proc beside it. Disks are always looked up in C(/sys).
    type: path
    default: /sys
attributes:
  check_mode:
    description: Refuses as a real run would, and lists the changes.
    support: full
  diff_mode:
    description: Shows each step, and the edits to files.
    support: full
"""

EXAMPLES = r"""
- name: Keep a scheduler and a sysctl
  joulelab.storage.settings_lasting:
    node: {vm.dirty_ratio: 10}
    disks: {ssd: {scheduler: none}}
    entries: "{{ joulelab_disks }}"
"""

RETURN = r"""
boot:
  description: The C(parameters) and C(absent) to give to M(joulelab.storage.kernel_boot).
  returned: success
  type: dict
faults:
  description: What could not be undone.
  returned: success
  type: list
  elements: str
undone:
  description: Each setting that was put back, and to what.
  returned: success
  type: list
  elements: str
changes:
  description: What was done, or in check mode would be.
  returned: success
  type: list
  elements: str
"""

import base64
import json
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._model.errors import JoulelabError
from ..module_utils._provision import lasting_settings
from ..module_utils._provision.changes import Changes, conclude


def keep(options: dict[str, Any], changes: Changes) -> dict[str, Any]:
    root, loader = Path(options["sysfs"]), options["boot_loader"]
    if options["state"] == "absent":
        boot, faults = lasting_settings.remove(root, changes, loader, options["scope"])
    else:
        if not all(isinstance(levels, dict) for levels in options["disks"].values()):
            raise JoulelabError("Give the disks' settings by disk, like {ssd: {scheduler: none}}.")
        wanted = {"": options["node"], **{str(name): levels for name, levels in options["disks"].items()}}
        risks, program = options["accept_risks"], base64.b64decode(options["program"])
        boot, faults = lasting_settings.install(root, options["entries"], wanted, changes, risks, loader, program), []
        if options["promise"]:
            changes.file(lasting_settings.PROMISE, json.dumps(options["promise"], sort_keys=True) + "\n")
    return {"boot": {"parameters": boot.present, "absent": boot.absent}, "faults": faults, "undone": changes.undone}


def main() -> None:
    module = AnsibleModule(argument_spec=lasting_settings.ARGUMENTS, supports_check_mode=True)
    conclude(module, lambda changes: keep(module.params, changes))


if __name__ == "__main__":
    main()
