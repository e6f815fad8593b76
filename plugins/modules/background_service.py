#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: background_service
short_description: Run Telegraf or InfluxDB as a background process, or remove its files in memory
description: Private to the collection's roles.
author: The joulelab.storage maintainers (@joulelab)
options:
  name: {description: The service., type: str, choices: [telegraf, influxdb], required: true}
  state: {description: Whether it runs., type: str, choices: [started, absent], default: started}
  runtime_dir: {description: Its directory in memory., type: path, required: true}
  lease: {description: "For an embedded service, C(directory), C(linger_seconds) and C(holder).", type: dict}
  contents: {description: An embedded service's files in base64 by name., type: dict, default: {}}
  home: {description: The directory with any other service's files., type: path}
  program: {description: The program. Without it InfluxDB is unpacked., type: path}
  cache_dir: {description: Where InfluxDB is unpacked., type: path}
  url: {description: Where an InfluxDB that is not embedded answers., type: str}
  environment: {description: Variables for Telegraf., type: dict, default: {}}
  user: {description: The account to run as., type: str}
  groups: {description: Its further groups., type: list, elements: str, default: []}
  capabilities: {description: The Linux capabilities that it keeps., type: list, elements: str, default: []}
  devices: {description: Device files to open to its group., type: list, elements: str, default: []}
  spool_on_disk: {description: Whether Telegraf's spool is under O(home)., type: bool, default: false}
  keep_spool: {description: Whether V(absent) leaves the spool., type: bool, default: false}
"""

EXAMPLES = r"""
- name: Sweep, with a role that uses this module
  ansible.builtin.import_role: {name: joulelab.storage.sweep}
"""

RETURN = r"""
url: {description: Where the embedded InfluxDB listens., type: str, returned: when started}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._embedded import influxdb, telegraf
from ..module_utils._embedded.lease import Lease
from ..module_utils._model.maps import ModuleArguments, ModuleResult
from ..module_utils._system.module_exit import finish


def ensure(options: ModuleArguments, check_mode: bool) -> ModuleResult:
    program = telegraf if options["name"] == "telegraf" else influxdb
    service, lease = program.describe(options), Lease(**options["lease"]) if options["lease"] else None
    if options["state"] == "absent":
        return {"changed": not check_mode and lease.release(service) if lease else service.remove(check_mode)}
    if check_mode:
        return {"changed": not service.pid()}
    if lease:
        lease.hold(service)
    result = program.start(service, options, lease)
    if lease and result["changed"]:
        lease.watch(service)
    return result


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "name": {"type": "str", "choices": ["telegraf", "influxdb"], "required": True},
            "state": {"type": "str", "choices": ["started", "absent"], "default": "started"},
            "runtime_dir": {"type": "path", "required": True},
            "lease": {"type": "dict"},
            "contents": {"type": "dict", "default": {}, "no_log": True},
            "home": {"type": "path"},
            "program": {"type": "path"},
            "cache_dir": {"type": "path"},
            "url": {"type": "str"},
            "environment": {"type": "dict", "default": {}},
            "user": {"type": "str"},
            "groups": {"type": "list", "elements": "str", "default": []},
            "capabilities": {"type": "list", "elements": "str", "default": []},
            "devices": {"type": "list", "elements": "str", "default": []},
            "spool_on_disk": {"type": "bool", "default": False},
            "keep_spool": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    finish(module, lambda: ensure(module.params, module.check_mode))


if __name__ == "__main__":
    main()
