"""Gives the module of the same name the controller's process id, and the files of an embedded service."""

from __future__ import annotations

import base64
import os
from pathlib import Path

from ansible.plugins.action.normal import ActionModule as Normal

from ..module_utils._model.maps import ModuleResult, Variables


class ActionModule(Normal):
    def run(self, tmp: None = None, task_vars: Variables | None = None) -> ModuleResult:
        """`files` are each a `name`, and a `src` on the controller or a `content`."""
        arguments = self._task.args
        if arguments.get("lease"):  # the service is to live as long as ansible-playbook, the parent of this process
            arguments["lease"] = {**arguments["lease"], "holder": os.getppid()}
        for file in arguments.pop("files", []):
            content = Path(file["src"]).read_bytes() if "src" in file else file["content"].encode()
            arguments.setdefault("contents", {})[file["name"]] = base64.b64encode(content).decode()
        return super().run(tmp, task_vars)
