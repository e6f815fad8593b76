#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cpufreq_lasting
short_description: Give the CPUs a setting that lasts across reboots, or take it away
description:
  - Sets the CPUs now. At each boot, cpufrequtils or cpupower sets the governor; the unit C(joulelab-cpufreq) then sets
    the rest and reads it all back.
  - The CPUs' state before the first lasting setting is saved. What a setting does not name keeps that state, and
    O(state=absent) returns to it.
version_added: 1.0.0
author: The joulelab.storage maintainers (@joulelab)
options:
  setting:
    description: The options of M(joulelab.storage.cpufreq).
    type: dict
    default: {}
  state:
    description: Whether the node has a lasting setting.
    type: str
    choices: [present, absent]
    default: present
  sysfs:
    description: Where sysfs is mounted.
    type: path
    default: /sys
  program:
    description: The program that the unit runs, in Base64. The action supplies it.
    type: str
attributes:
  check_mode:
    description: Checks the setting, and lists the changes.
    support: full
  diff_mode:
    description: Shows each knob and file that changes.
    support: full
"""

EXAMPLES = r"""
- name: Keep a frugal setting
  joulelab.storage.cpufreq_lasting:
    setting: {governor: powersave, epp: balance_power}
"""

RETURN = r"""
faults:
  description: What could not be undone. The role C(cpufreq) then fails.
  returned: when O(state=absent)
  type: list
  elements: str
changes:
  description: What was done, or in check mode would be.
  returned: success
  type: list
  elements: str
"""

import base64
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provision import lasting
from ..module_utils._provision.changes import Changes, conclude


def configure(options: dict[str, Any], changes: Changes) -> dict[str, Any]:
    root = Path(options["sysfs"])
    if options["state"] == "absent":
        return {"faults": lasting.remove(root, changes)}
    lasting.install(root, options["setting"], base64.b64decode(options["program"]), changes)
    return {}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "setting": {"type": "dict", "default": {}},
            "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
            "sysfs": {"type": "path", "default": "/sys"},
            "program": {"type": "str"},
        },
        supports_check_mode=True,
    )
    conclude(module, lambda changes: configure(module.params, changes))


if __name__ == "__main__":
    main()
