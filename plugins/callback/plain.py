# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: plain
type: stdout
short_description: Show changes, results and failures as plain text
description:
  - Like the default output, but a task that changed nothing is left out, and a failure is its message alone, once.
  - The steps of a sweep that change nothing lasting on a machine are left out too.
  - With C(-v), it is the default output.
  - If E(JOULELAB_FAILURES) names a file, each failure is also added to it, as one JSON string on a line.
version_added: 1.0.0
author: The joulelab.storage maintainers (@joulelab)
extends_documentation_fragment:
  - ansible.builtin.default_callback
  - ansible.builtin.result_format_callback
"""

import json
import os
import sys
from typing import Any

from ansible import constants
from ansible.plugins.callback.default import CallbackModule as Default

_OUTPUT_KEYS = ("module_stderr", "module_stdout", "stderr", "stdout")
# These change only our own records, or start a runner that ends with the sweep.
_PLUMBING = (
    *("experiment_plan", "runner_control", "bundle_complete", "meters_collect"),
    *("import_measurements", "efficiency_summary", "efficiency_report", "efficiency_paper", "dashboard_publish"),
)


def _parts(result: Any) -> tuple[Any, dict[str, Any]]:
    """The task and what it returned. The public names came with ansible-core 2.19."""
    return (result.task, result.result) if hasattr(result, "task") else (result._task, result._result)


def _is_plumbing(task: Any) -> bool:
    """A service with a lease is an embedded one, which ends with the sweep."""
    action = task.action.rpartition(".")[2]
    return action in _PLUMBING or (action == "background_service" and bool(task.args.get("lease")))


class CallbackModule(Default):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "joulelab.storage.plain"
    _delegate: str | None = None

    def _record(self, result: Any) -> None:
        """Adds a failure to the file that JOULELAB_FAILURES names."""
        task, returned = _parts(result)
        if os.environ.get("JOULELAB_FAILURES"):
            texts = [str(returned[key]) for key in ("msg", *_OUTPUT_KEYS) if returned.get(key)] or [task.get_name()]
            with open(os.environ["JOULELAB_FAILURES"], "a") as stream:
                print(json.dumps(" ".join([f"{self.host_label(result)}:"] * (not task.run_once) + texts)), file=stream)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._play = play
        # Ansible does not flush, so a file or a pipe would get a night's progress only at its end.
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        if self._display.verbosity:
            super().v2_playbook_on_play_start(play)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        if self._display.verbosity:
            super().v2_playbook_on_task_start(task, is_conditional)

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        if self._display.verbosity:  # or later diffs would stand under the handler's name
            super().v2_playbook_on_handler_task_start(task)

    def v2_playbook_on_include(self, included_file: Any) -> None:
        if self._display.verbosity:
            super().v2_playbook_on_include(included_file)

    def v2_runner_on_ok(self, result: Any) -> None:
        task, returned = _parts(result)
        if self._display.verbosity or ("debug" in task.action and not isinstance(returned.get("msg"), str)):
            super().v2_runner_on_ok(result)
            return
        self._handle_warnings(returned)
        if "debug" in task.action:
            self._display.display(returned["msg"])
        elif returned.get("changed") and not _is_plumbing(task):
            host = self.host_label(result)
            if "{{" in host:  # Ansible names the delegate for each item of a loop, and not for the whole
                host = f"{host.partition(' ')[0]} -> {self._delegate}"
            self._display.display(f"changed: [{host}] {task.name or task.action}", color=constants.COLOR_CHANGED)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self._delegate = _parts(result)[0].delegate_to
        if self._display.verbosity:
            super().v2_runner_item_on_ok(result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        if self._display.verbosity:
            super().v2_runner_on_skipped(result)

    def v2_runner_item_on_skipped(self, result: Any) -> None:
        if self._display.verbosity:
            super().v2_runner_item_on_skipped(result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        task, returned = _parts(result)
        if "module_stderr" in returned and returned.get("rc") in (-9, 137):  # SIGKILL, as such or from a shell
            returned["msg"] = "The step was killed, most likely as the machine ran out of memory. See dmesg."
        if not ignore_errors and "results" not in returned:  # a loop's items were recorded one by one
            self._record(result)
        if self._display.verbosity or not returned.get("msg") or ignore_errors:
            super().v2_runner_on_failed(result, ignore_errors)
        elif "results" not in returned:
            self._handle_warnings(returned)
            # The host of a task that runs once for all would only mislead.
            where = "" if task.run_once else f" on {self.host_label(result)}"
            output = next((f"\n{returned[key]}" for key in _OUTPUT_KEYS if returned.get(key)), "")
            self._display.display(f"\nFAILED{where}: {returned['msg']}{output}", color=constants.COLOR_ERROR)

    def v2_runner_item_on_failed(self, result: Any) -> None:
        task, _returned = _parts(result)
        if not task.ignore_errors:
            self._record(result)
        super().v2_runner_item_on_failed(result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        task, returned = _parts(result)
        if not task.ignore_unreachable:
            self._record(result)
        if self._display.verbosity:
            super().v2_runner_on_unreachable(result)
        elif not task.ignore_unreachable:
            self._display.display(
                f"\nUNREACHABLE: {self.host_label(result)}: {str(returned.get('msg')).strip()}\n"
                "Check its ansible_host and ansible_user, and that ssh logs in there without asking.",
                color=constants.COLOR_UNREACHABLE,
            )
