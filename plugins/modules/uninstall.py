#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: uninstall
short_description: Remove the runner, or the mounts and rules of our disks
description: Private to the collection's roles. Files go by their names, and nothing is removed across a mount.
author: The joulelab.storage maintainers (@joulelab)
options:
  part:
    description:
      - V(lasting) only says whether there are lasting settings.
      - V(runner) restores what a killed runner left, and removes its files and units.
      - V(formats) keeps the role C(settings) from undoing a lasting file system, which would format its disk.
      - V(disks) is the mounts of our disks, their queues' rules and the inventory's sysctls.
    type: str
    required: true
    choices: [lasting, runner, formats, disks]
  embedded: {description: Whether to leave the system's units alone., type: bool, default: false}
  state_dir: {description: The runner's directory on disk., type: path}
  runtime_dir: {description: Its directory in memory., type: path}
  disks: {description: The inventory's disks., type: list, elements: raw, default: []}
"""

EXAMPLES = r"""
- name: Remove the collection, with the role that uses this module
  ansible.builtin.import_role: {name: joulelab.storage.remove}
"""

RETURN = r"""
changes: {description: What was done or would be., returned: success, type: list}
left: {description: What stays and why., returned: success, type: list}
uncollected: {description: Whether there are runs that have not been collected., returned: for V(runner), type: bool}
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._disks import entries
from ..module_utils._model.maps import ModuleArguments, ModuleResult
from ..module_utils._provision.changes import Changes, conclude
from ..module_utils._provision.lasting_settings import KEPT, OLD_CPU_RECORD
from ..module_utils._removal import disks, runners, settings
from ..module_utils._removal.remover import Remover


def uninstall(options: ModuleArguments, changes: Changes) -> ModuleResult:
    remover, system = Remover(changes), not options["embedded"] and os.geteuid() == 0
    result: ModuleResult = {"left": remover.left}
    if options["part"] == "lasting":
        result["found"] = KEPT.exists() or OLD_CPU_RECORD.exists()
    elif options["part"] == "runner":
        result["uncollected"] = runners.remove(remover, options["state_dir"], options["runtime_dir"], system)
    elif options["part"] == "formats":
        settings.spare_file_systems(remover)
    elif os.geteuid() == 0:
        listed = [entries.parse(raw) for raw in options["disks"]]
        disks.release(remover, listed, unlisted_too=system)
        if system or any(entry.scheduler or entry.read_ahead_kb is not None for entry in listed):
            settings.remove_the_rest(remover)
    return result


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "part": {"type": "str", "required": True, "choices": ["lasting", "runner", "formats", "disks"]},
            "embedded": {"type": "bool", "default": False},
            "state_dir": {"type": "path"},
            "runtime_dir": {"type": "path"},
            "disks": {"type": "list", "elements": "raw", "default": []},
        },
        supports_check_mode=True,
    )
    conclude(module, lambda changes: uninstall(module.params, changes))


if __name__ == "__main__":
    main()
