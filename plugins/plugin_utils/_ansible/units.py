"""Systemd units that a module has described: handed to a role's tasks, or installed with the same Ansible modules."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from ...module_utils._model.maps import ModuleResult, Variables
from ...module_utils._provision.services.unit import Unit
from ...module_utils._system import files
from ...module_utils._system.systemd import UNITS
from .. import _templates
from .._workspace import PRIVATE
from .host_action import HostAction


class UnitAction(HostAction):
    TEMPLATE = "services/templates/daemon.service.j2"

    def settle(
        self, result: ModuleResult, variables: Variables, contents: Mapping[str, bytes], step: str
    ) -> ModuleResult:
        """Keeps `unit` in a module's result only if the host must change. `contents` are its files, by name."""
        unit: Unit = result.pop("unit", {})
        if self.is_settled(unit):
            return result
        text = self._text(unit)
        if text:
            unit["template"] = str(_templates.ROLES / self.TEMPLATE)
        # The contents may hold secrets, so the role gets them as files and not as variables.
        folder = self.workspace.path(f"{PRIVATE}/{unit['name']}", variables["inventory_hostname"])
        for file in unit.setdefault("files", []):
            name = PurePosixPath(file["dest"]).name
            files.write_bytes(folder / name, contents[name], 0o600)
            file["src"] = str(folder / name)
        if step == "all" and not self._task.check_mode:
            self._install(unit, text, variables)
        return {**result, "changed": True, "unit": unit}

    def is_settled(self, unit: Unit) -> bool:
        return not unit or bool(unit.get("settled") and unit["installed"] == self._text(unit))

    def _text(self, unit: Unit) -> str | None:
        return _templates.render(self.TEMPLATE, services_unit=unit) if "values" in unit else None

    def run_service(
        self, module: str, variables: Variables, contents: Mapping[str, bytes], step: str, **options: Any
    ) -> ModuleResult:
        """Run telegraf_service or influxdb_service, as far as `step` says."""
        if options.get("state") == "absent":
            return self.remove(self.module(module, variables, **options), variables)
        result = self.module(module, variables, **{**options, "verify": step == "verify"})
        result = self.settle(result, variables, contents, step)
        if "unit" in result and step == "all" and not self._task.check_mode:
            return {**self.module(module, variables, **{**options, "verify": True}), "changed": True}
        return result

    def remove(self, result: ModuleResult, variables: Variables) -> ModuleResult:
        unit: Unit = result.pop("unit", {})
        if not unit.get("installed"):
            return result
        path = f"{UNITS}/{unit['name']}.service"
        if not self._task.check_mode:
            self._builtin("systemd_service", variables, name=unit["name"], state="stopped", enabled=False)
            self._builtin("file", variables, path=path, state="absent")
            self._builtin("systemd_service", variables, daemon_reload=True)
        removal = {"before_header": path, "before": unit["installed"], "after": ""}
        return {**result, "changed": True, "diff": [*result.get("diff", []), removal]}

    def upload(self, path: str) -> str:
        """Copy a file of the controller's into the task's temporary directory on the host, and say where."""
        directory = self._connection._shell.tmpdir or self._make_tmp_path()
        remote = self._connection._shell.join_path(directory, PurePosixPath(path).name)
        self._transfer_file(path, remote)
        self._fixup_perms2((directory, remote))
        return str(remote)

    def _install(self, unit: Unit, text: str | None, variables: Variables) -> None:
        """As roles/services/tasks/unit.yml does, for a module that is used without its role."""
        if name := unit.get("new_account"):
            account = {"group": name, "create_home": False, "home": "/", "shell": "/bin/false"}
            self._builtin("group", variables, name=name, system=True)
            self._builtin("user", variables, name=name, system=True, **account)
        if not text:
            return
        source = self.workspace.path(f"{PRIVATE}/{unit['name']}", variables["inventory_hostname"]) / "unit"
        files.write_bytes(source, text.encode())
        for file in [*unit["files"], {"src": str(source), "dest": f"{UNITS}/{unit['name']}.service", "mode": "0644"}]:
            parent = PurePosixPath(file["dest"]).parent
            self._builtin("file", variables, path=str(parent), state="directory", mode="0755")
            self._builtin("copy", variables, **{**file, "src": self.upload(file["src"])})
        state = "restarted" if "program" in unit["values"] else None  # only a daemon
        self._builtin("systemd_service", variables, name=unit["name"], enabled=True, daemon_reload=True, state=state)

    def _builtin(self, module: str, variables: Variables, /, **arguments: Any) -> None:
        self.module(f"ansible.legacy.{module}", variables, **arguments)
