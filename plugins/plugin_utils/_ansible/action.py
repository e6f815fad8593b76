"""What all of the collection's actions share: checked arguments in, a plain message out."""

from __future__ import annotations

import gc
import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants
from ansible.module_utils.common.yaml import yaml_load
from ansible.plugins.action import ActionBase

from ...doc_fragments._services import ModuleDocFragment
from ...module_utils._model.errors import JoulelabError
from ...module_utils._model.maps import ModuleArguments, ModuleResult, Variables
from .._paths import COLLECTION_ROOT
from .._workspace import Workspace


def plain(value: Any) -> Any:
    """Ansible's subclasses of str, list and dict as the builtins, which libraries expect."""
    return json.loads(json.dumps(value, default=str))


def documented_options(module: str) -> dict[str, ModuleArguments]:
    """As an argument spec."""
    page = yaml_load((COLLECTION_ROOT / f"plugins/modules/{module}.py").read_text().split('"""')[1])
    options = page.get("options", {})
    for fragment in page.get("extends_documentation_fragment", []):
        section = (fragment.partition("._services.")[2] or "documentation").upper()
        options |= yaml_load(getattr(ModuleDocFragment, section))["options"]
    for option in options.values():
        option["options"] = option.pop("suboptions", None)
    return options


def _own_options(action: str) -> dict[str, ModuleArguments]:
    options = documented_options(action)
    for option in options.values():
        if option["type"] == "path":  # it is the host's, so its module expands it
            option["type"] = "str"
    return options


class Action(ActionBase):
    """Subclasses implement perform(). Its arguments are checked against the page in plugins/modules of the same name.

    They import numpy and its like inside perform(), so that a missing library ends in advice.
    """

    ARGUMENTS: ClassVar[dict[str, ModuleArguments]] = {}  # only for an action that takes less than its page lists
    _requires_connection = False

    def perform(self, arguments: ModuleArguments, variables: Variables) -> ModuleResult:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Variables | None = None) -> ModuleResult:
        # This is a fork of Ansible. Looking for garbage among all that it inherited would copy each page of that.
        gc.freeze()
        super().run(tmp, task_vars)
        spec = self.ARGUMENTS or _own_options(type(self).__module__.rpartition(".")[2])
        arguments = self.validate_argument_spec(spec)[1]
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
