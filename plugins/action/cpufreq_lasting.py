"""Hands the module of the same name the program that sets the CPUs at boot."""

from __future__ import annotations

import base64
from typing import Any

from ..plugin_utils import _zipapp
from ..plugin_utils._ansible.host_action import HostAction


class ActionModule(HostAction):
    ARGUMENTS = {
        "setting": {"type": "dict", "default": {}},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "sysfs": {"type": "path", "default": "/sys"},
        "program": {"type": "str"},
    }
    WITHOUT_ROOT = "do without a lasting setting"

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        program = _zipapp.build("joulelab._knobs.cpu.boot:main")
        arguments["program"] = base64.b64encode(program).decode()
        return self.module("cpufreq_lasting", variables, **arguments)
