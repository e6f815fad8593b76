"""Writes figures and tables for a paper."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._ansible.action import Action
from ..plugin_utils._paths import user_path
from ..plugin_utils._report.paper import folder
from ..plugin_utils._report.results import Results


class ActionModule(Action):
    ARGUMENTS = {
        "path": {"type": "str", "required": True},
        "bundles": {"type": "list", "elements": "str"},
        "paper": {"type": "raw", "default": True},
    }

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        directory = user_path(arguments["path"])
        results = Results.load(directory, [user_path(path) for path in arguments["bundles"] or [directory]])
        changed, remarks = folder.write(results, arguments["paper"], directory / "paper", self._task.check_mode)
        self.say(f"For the paper: {directory / 'paper'}")
        return {"changed": changed, "path": str(directory / "paper"), "warnings": remarks}
