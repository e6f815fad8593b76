#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: uninstall
short_description: Take one part of what this collection has installed off a host
description:
  - The role C(remove) calls it for each part in turn, after it has seen that no sweep holds the lab. Use that role.
  - Files go by their names, so a directory that holds anything else stays. Nothing is removed across a mount.
version_added: 1.2.0
author: The joulelab.storage maintainers (@joulelab)
options:
  part:
    description:
      - V(runner) restores what a killed runner left, and removes its files and units.
      - V(formats) keeps the role C(settings) from undoing a lasting file system, which would format its disk.
      - V(telegraf), V(collector_telegraf) and V(influxdb) are the services.
      - V(system) is the mounts of our disks, their queues' rules, the inventory's sysctls and the account of exports.
    type: str
    required: true
    choices: [runner, formats, telegraf, collector_telegraf, influxdb, system]
  services:
    description: With V(embedded), or without root, the system's units and accounts are left alone.
    type: str
    choices: [system, embedded]
    default: system
  home:
    description: The directory on disk of the runner or the service.
    type: path
  runtime_dir:
    description: Its directory in memory.
    type: path
  program_dir:
    description: Where Telegraf's program was put.
    type: path
  account:
    description: The account of the service, or of exports. It is removed only if its name, home and shell are ours.
    type: str
    default: ""
  disks:
    description: The disks, as M(joulelab.storage.disks) takes them.
    type: list
    elements: raw
    default: []
  keep_settings:
    description: Leave the mounts of our disks, their queues' rules and the sysctls.
    type: bool
    default: false
  keep_spool:
    description: Leave Telegraf's spool, for a sweep that has not been collected.
    type: bool
    default: false
attributes:
  check_mode:
    description: Lists the changes.
    support: full
  diff_mode:
    description: Shows each step, and the edits to files.
    support: full
"""

EXAMPLES = r"""
- name: Remove the runner
  joulelab.storage.uninstall:
    part: runner
    home: /var/lib/joulelab
    runtime_dir: /run/joulelab
"""

RETURN = r"""
changes:
  description: What was done, or in check mode would be.
  returned: success
  type: list
  elements: str
left:
  description: What stays, and why.
  returned: success
  type: list
  elements: str
uncollected:
  description: Whether the host has runs that have not been collected.
  returned: for the part V(runner)
  type: bool
lasting:
  description: Which of the roles C(settings) and C(cpufreq) have something to undo.
  returned: success
  type: list
  elements: str
"""

import os
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._disks import entries
from ..module_utils._provision.changes import Changes, conclude
from ..module_utils._removal import disks, runners, services, settings
from ..module_utils._removal.remover import Remover

WITH_DIRECTORIES = ["runner", "telegraf", "collector_telegraf", "influxdb"]


def uninstall(options: dict[str, Any], changes: Changes) -> dict[str, Any]:
    remover, part, account = Remover(changes), options["part"], options["account"]
    system = options["services"] == "system" and os.geteuid() == 0
    result = {}
    if part == "runner":
        result["uncollected"] = runners.remove(remover, options["home"], options["runtime_dir"], system)
    elif part == "formats":
        settings.spare_file_systems(remover)
    elif part == "influxdb":
        services.influxdb(remover, Path(options["runtime_dir"]), Path(options["home"]), account, system)
    elif part != "system":
        places = (
            Path(options["runtime_dir"]),
            Path(options["home"]),
            options["program_dir"] and Path(options["program_dir"]),
        )
        agent = "node" if part == "telegraf" else "collector"
        services.telegraf(remover, agent, *places, account, system, options["keep_spool"])
    elif os.geteuid() == 0:
        listed = [entries.parse(raw) for raw in options["disks"]]
        if not options["keep_settings"]:
            disks.release(remover, listed, unlisted_too=system)
            if system or any(entry.scheduler or entry.read_ahead_kb is not None for entry in listed):
                settings.remove_the_rest(remover)
        if system:
            remover.account(account)
    return {**result, "left": remover.left, "lasting": settings.present()}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "part": {"type": "str", "required": True, "choices": [*WITH_DIRECTORIES, "formats", "system"]},
            "services": {"type": "str", "choices": ["system", "embedded"], "default": "system"},
            "home": {"type": "path"},
            "runtime_dir": {"type": "path"},
            "program_dir": {"type": "path"},
            "account": {"type": "str", "default": ""},
            "disks": {"type": "list", "elements": "raw", "default": []},
            "keep_settings": {"type": "bool", "default": False},
            "keep_spool": {"type": "bool", "default": False},
        },
        required_if=[("part", part, ("home", "runtime_dir")) for part in WITH_DIRECTORIES],
        supports_check_mode=True,
    )
    conclude(module, lambda changes: uninstall(module.params, changes))


if __name__ == "__main__":
    main()
