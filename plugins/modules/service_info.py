#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: service_info
short_description: Describe what a host has of Telegraf or InfluxDB
description: Private to the collection's roles.
author: The joulelab.storage maintainers (@joulelab)
options:
  name: {description: The service., type: str, choices: [telegraf, influxdb], required: true}
  runtime_dir: {description: Its directory in memory., type: path, required: true}
  home: {description: Its directory on disk., type: path, required: true}
  user: {description: Its account., type: str, default: ""}
  programs: {description: Names or paths of programs to look for., type: list, elements: str, default: []}
  needs: {description: "For keys like C(program:ipmitool), the package that has it.", type: dict, default: {}}
  groups: {description: Groups to look for., type: list, elements: str, default: []}
"""

EXAMPLES = r"""
- name: Sweep, with a role that uses this module
  ansible.builtin.import_role: {name: joulelab.storage.sweep}
"""

RETURN = r"""
systemd: {description: Whether the service can be a systemd unit., type: bool, returned: success}
group: {description: The account's group. Null if there is no such account., type: str, returned: success}
current: {description: Whether the service runs and is newer than its files., type: bool, returned: success}
measuring: {description: Whether a runner uses the service now., type: bool, returned: success}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._provision import services
from ..module_utils._system.module_exit import finish


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "name": {"type": "str", "choices": ["telegraf", "influxdb"], "required": True},
            "runtime_dir": {"type": "path", "required": True},
            "home": {"type": "path", "required": True},
            "user": {"type": "str", "default": ""},
            "programs": {"type": "list", "elements": "str", "default": []},
            "needs": {"type": "dict", "default": {}},
            "groups": {"type": "list", "elements": "str", "default": []},
        },
        supports_check_mode=True,
    )
    finish(module, lambda: services.describe(**module.params))


if __name__ == "__main__":
    main()
