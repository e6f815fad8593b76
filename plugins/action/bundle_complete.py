"""Records whether a collected sweep is complete, and says what is missing."""

from __future__ import annotations

from pathlib import Path

from ..module_utils._model.maps import ModuleArguments, ModuleResult, Variables
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._sweeping import completion


class ActionModule(Action):
    ARGUMENTS = {"bundle": {"type": "str", "required": True}}

    def perform(self, arguments: ModuleArguments, variables: Variables) -> ModuleResult:
        changed, missing = completion.conclude(Path(arguments["bundle"]), self._task.check_mode)
        return {"changed": changed, "problem": missing or completion.all_failed(Path(arguments["bundle"]))}
