"""Actions that run modules on the task's host."""

from __future__ import annotations

from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.maps import ModuleResult, Variables
from .action import Action, plain

_PRIVILEGE_SIGNS = ("sudo", "privilege escalation", "become")


class HostAction(Action):
    # The way out for a user who cannot become root on the host.
    WITHOUT_ROOT: ClassVar[str] = "set joulelab_become: false to measure without root"
    _requires_connection = True

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._discovered: ModuleResult = {}

    def run(self, tmp: None = None, task_vars: Variables | None = None) -> ModuleResult:
        """Passes on which Python was found on the host, or each task would log in once more to look for it."""
        return {**super().run(tmp, task_vars), **self._discovered}

    def module(self, name: str, variables: Variables, /, **arguments: Any) -> ModuleResult:
        """Runs a module on the host, and raises its failure. Arguments that are None are left out."""
        given = {key: value for key, value in arguments.items() if value is not None}
        try:
            result = self._execute_module(
                name if "." in name else f"joulelab.storage.{name}", given, task_vars=variables
            )
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            raise self._did_not_run(str(error)) from None
        if result.get("failed"):
            output = result.get("module_stderr") or result.get("module_stdout")
            raise self._did_not_run(str(output)) if output else JoulelabError(str(result["msg"]))
        if "ansible_facts" in result:
            self._discovered = {"ansible_facts": plain(result.pop("ansible_facts"))}
        return plain({key: value for key, value in result.items() if key != "invocation"})

    def log_out(self) -> None:
        """Closes the SSH connection, which would otherwise close a minute later, in the middle of a window."""
        if self._connection.transport == "ssh":
            self._remove_tmp_path(self._connection._shell.tmpdir)
            self._connection.reset()

    def _did_not_run(self, output: str) -> JoulelabError:
        said = " ".join(output.split())[-600:]
        if self._connection.become and any(sign in said.lower() for sign in _PRIVILEGE_SIGNS):
            fix = f"Allow sudo for this user, add --ask-become-pass, or {self.WITHOUT_ROOT}"
            return JoulelabError(f"cannot become root ({said}). {fix}.")
        return JoulelabError(said)
