"""What the actions that work on a Telegraf's or InfluxDB's host share."""

from __future__ import annotations

import os
from typing import Any

from ...module_utils._errors import JoulelabError
from .._action import Action, plain

AGENT = {"type": "str", "choices": ["node", "collector"], "required": True}
LEASE = {
    "type": "dict",
    "options": {"directory": {"type": "str", "required": True}, "linger_seconds": {"type": "int", "required": True}},
}


def held(lease: dict[str, Any] | None) -> dict[str, Any] | None:
    """An action runs in a fork of ansible-playbook, which is the process that holds embedded services."""
    return {**lease, "holder": os.getppid()} if lease else None


class HostAction(Action):
    _requires_connection = True

    def module(self, name: str, variables: dict[str, Any], /, **arguments: Any) -> dict[str, Any]:
        given = {key: value for key, value in arguments.items() if value is not None}
        result = self._execute_module(name if "." in name else f"joulelab.storage.{name}", given, task_vars=variables)
        if result.get("failed"):
            raise JoulelabError(f"{result.get('msg')} {result.get('module_stderr', '')[-300:]}".strip())
        return plain({key: value for key, value in result.items() if key not in ("invocation", "ansible_facts")})
