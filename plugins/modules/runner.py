#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: runner
short_description: Claim a node, and start, ask, stop or empty its runner
description:
  - Private to the collection's roles.
  - A call while the runner works is noted, and the run that it overlaps gets a warning.
  - Except with O(state=observed), it first restores whatever a killed runner left changed.
author: The joulelab.storage maintainers (@joulelab)
options:
  state:
    description: What to do.
    type: str
    required: true
    choices: [observed, queried, claimed, started, stopped, fetched, released]
  state_dir: {description: The node's directory on disk., type: path, required: true}
  runtime_dir: {description: The node's directory in memory., type: path, required: true}
  node: {description: The node's name., type: str}
  sweep: {description: The sweep's name. Without it V(stopped) stops any., type: str, default: ""}
  holder: {description: Who is named when another sweep is refused., type: str}
  controller: {description: Identifies the controller's process., type: str}
  dead_controller: {description: A controller whose claim has ended., type: str}
  collected: {description: The attempts that V(released) deletes., type: list, elements: int, default: []}
  options: {description: The fields of the job that the node's variables set., type: dict, default: {}}
  payload: {description: The runner and its job in base64., type: str}
"""

EXAMPLES = r"""
- name: Sweep, with a role that uses this module
  ansible.builtin.import_role: {name: joulelab.storage.sweep}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._runner.control.request import serve
from ..module_utils._system.module_exit import finish

STATES = ["observed", "queried", "claimed", "started", "stopped", "fetched", "released"]


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "state": {"type": "str", "required": True, "choices": STATES},
            "state_dir": {"type": "path", "required": True},
            "runtime_dir": {"type": "path", "required": True},
            "node": {"type": "str"},
            "sweep": {"type": "str", "default": ""},
            "holder": {"type": "str"},
            "controller": {"type": "str"},
            "dead_controller": {"type": "str"},
            "collected": {"type": "list", "elements": "int", "default": []},
            "options": {"type": "dict", "default": {}},
            "payload": {"type": "str", "no_log": True},
        },
        supports_check_mode=True,
    )
    if module.check_mode:
        module.params["state"] = "observed"
    fix = "Set joulelab_become: true, or point joulelab_state_dir and joulelab_runtime_dir at the user's own."
    finish(module, lambda: serve(module.params), fix)


if __name__ == "__main__":
    main()
