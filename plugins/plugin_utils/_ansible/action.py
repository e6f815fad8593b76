"""What all of the collection's actions share: checked arguments in, a plain message out."""

from __future__ import annotations

import gc
import json
import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase

from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.maps import ModuleArguments, ModuleResult, Variables
from .._paths import COLLECTION_ROOT
from .._workspace import Workspace


def plain(value: Any) -> Any:
    """Ansible's subclasses of str, list and dict as the builtins, which libraries expect."""
    return json.loads(json.dumps(value, default=str))


class Action(ActionBase):
    """Subclasses implement perform(). Its arguments are checked against ARGUMENTS.

    They import numpy and its like inside perform(), so that a missing library ends in advice.
    """

    ARGUMENTS: Mapping[str, ModuleArguments]
    _requires_connection = False

    def perform(self, arguments: ModuleArguments, variables: Variables) -> ModuleResult:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Variables | None = None) -> ModuleResult:
        # This is a fork of Ansible. Looking for garbage among all that it inherited would copy each page of that.
        gc.freeze()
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

    @property
    def workspace(self) -> Workspace:
        """It lasts as long as the playbook, whose process is the parent of this one."""
        workspace = Workspace(Path(constants.DEFAULT_LOCAL_TMP) / "joulelab")
        workspace.tie_to(os.getppid())
        return workspace

    def say(self, text: str) -> None:
        """Print for a person. Where standard output is for a program, print on standard error."""
        readable = constants.DEFAULT_STDOUT_CALLBACK.rpartition(".")[2] in ("default", "plain", "yaml", "debug")
        self._display.display(text, stderr=not readable)
