# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

from typing import Any

from ..module_utils._model.errors import JoulelabError
from ..module_utils._model.units import count
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._paths import user_path


class ActionModule(Action):
    ARGUMENTS = {
        "source": {"type": "str", "required": True},
        "bundle": {"type": "str"},
        "results_dir": {"type": "str", "default": "results"},
    }

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        from ..module_utils._analysis.advice.watches import NO_RUNS
        from ..plugin_utils._importing import importer

        if not arguments["source"]:
            raise JoulelabError("Name the description of what to import: -e source=FILE. See docs/importing.md.")
        outcome = importer.run(
            user_path(arguments["source"]),
            user_path(arguments["bundle"]) if arguments["bundle"] else None,
            user_path(arguments["results_dir"]),
            self._task.check_mode,
        )
        for remark in outcome.remarks:
            (self.say if remark.startswith(NO_RUNS) else self._display.warning)(remark)  # usual for a plug's log
        runs, samples = count(outcome.runs, "new run"), count(outcome.samples, "power sample")
        self.say(f"Read {runs} and {samples} for {outcome.bundle}")
        return {**vars(outcome), "bundle": str(outcome.bundle)}
