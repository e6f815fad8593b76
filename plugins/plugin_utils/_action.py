"""What all of the collection's actions share: checked arguments in, a plain message out."""

from __future__ import annotations

import json
import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase

from ..module_utils._errors import JoulelabError

COLLECTION_ROOT = Path(__file__).resolve().parents[2]
_PRIVILEGE_SIGNS = ("sudo", "privilege escalation", "become")


def user_path(text: str) -> Path:
    """Relative paths start at the directory the user ran from, not at the playbook's."""
    return Path(os.path.abspath(os.path.expanduser(text)))


def short_path(path: Path | str) -> str:
    """For a person: without the directory that they ran from."""
    return str(path).removeprefix(os.getcwd() + os.sep)


def bundle_argument(path: Path) -> str:
    """To paste into a shell. Ansible splits key=value at spaces, so an unusual path goes as JSON."""
    text = short_path(path)
    return "-e " + (f"bundle={text}" if shlex.quote(text) == text else shlex.quote(json.dumps({"bundle": text})))


def plain(value: Any) -> Any:
    """Ansible's subclasses of str, list and dict as the builtins, which libraries expect."""
    return json.loads(json.dumps(value, default=str))


def require(*libraries: str) -> None:
    """Fail now for a library that a later step needs, without the time that importing it takes."""
    for name in libraries:
        if find_spec(name) is None:
            raise ModuleNotFoundError(name=name)


class Action(ActionBase):
    """Subclasses state ARGUMENTS, as a module would, and implement perform().

    They import numpy and its like inside perform(), so that a missing library ends in advice.
    """

    ARGUMENTS: ClassVar[dict[str, Any]] = {}
    _requires_connection = False

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        arguments = self.validate_argument_spec(self.ARGUMENTS)[1]
        try:
            return {"changed": False, **self.perform(plain(arguments), task_vars or {})}
        except JoulelabError as error:
            return {"failed": True, "msg": str(error)}
        except OSError as error:
            return {"failed": True, "msg": f"{error}. Check that the path exists, may be written and has free space."}
        except ModuleNotFoundError as error:
            command = shlex.join([sys.executable, "-m", "pip", "install", "-r", f"{COLLECTION_ROOT}/requirements.txt"])
            return {"failed": True, "msg": f"The Python library {error.name} is missing. Install it with: {command}"}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def call(
        self, name: str, arguments: dict[str, Any], variables: dict[str, Any], without_root: str
    ) -> dict[str, Any]:
        """Run a module on the task's host. `without_root` is the way out for a user who cannot become root there."""
        try:
            answer = self._execute_module(name, arguments, task_vars=variables)
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            answer = {"failed": True, "msg": str(error)}
        if not answer.get("failed"):
            answer.pop("invocation", None)
            return answer
        said = " ".join(str(answer.get("module_stderr") or answer.get("module_stdout") or answer["msg"]).split())[-600:]
        refused = any(sign in said.lower() for sign in _PRIVILEGE_SIGNS) and "joulelab_become" not in said
        if self._connection.become and refused:
            said = f"cannot become root ({said}). Allow sudo for this user, add --ask-become-pass, or {without_root}."
        raise JoulelabError(said)

    def say(self, text: str) -> None:
        """Print for a person. Where standard output is for a program, print on standard error."""
        from ansible import constants

        readable = constants.DEFAULT_STDOUT_CALLBACK.rpartition(".")[2] in ("default", "plain", "yaml", "debug")
        self._display.display(text, stderr=not readable)
