#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: telegraf_spool
short_description: Read a running Telegraf's spool and errors
description: Private to the collection's roles. It first makes Telegraf write what it holds.
author: The joulelab.storage maintainers (@joulelab)
options:
  runtime_dir: {description: Telegraf's directory in memory., type: path, required: true}
  start: {description: The first time wanted in epoch seconds., type: float}
  end: {description: The last time wanted. The module waits for it for up to two minutes., type: float}
  delay_s: {description: How long a sample may take to reach Telegraf., type: float, default: 0}
"""

EXAMPLES = r"""
- name: Sweep, with a role that uses this module
  ansible.builtin.import_role: {name: joulelab.storage.sweep}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provision import spool
from ..module_utils._system.module_exit import finish


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "runtime_dir": {"type": "path", "required": True},
            "start": {"type": "float"},
            "end": {"type": "float"},
            "delay_s": {"type": "float", "default": 0},
        },
        required_together=[("start", "end")],
        supports_check_mode=True,
    )
    finish(module, lambda: spool.read(**module.params))


if __name__ == "__main__":
    main()
