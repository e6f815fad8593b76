"""One Telegraf on this host: its program, its files and its process."""

from __future__ import annotations

import base64
import importlib.util
import os
import sys
import tempfile
import time
from pathlib import Path

from ..._model.errors import JoulelabError
from ..._model.maps import ModuleArguments, ModuleResult
from ..._system import command, files, web
from . import control, masking
from .lease import Lease
from .service import Service, live_pid, make_parent


def _program(options: ModuleArguments, check_mode: bool) -> str | None:
    installed = command.find("telegraf") if options["use_installed"] else None
    if installed or not options["program"]:
        return installed
    program = Path(options["program"])
    if options["upload"] and not check_mode:
        if not program.parent.is_dir():
            make_parent(program.parent)
        files.write_bytes(program, Path(options["upload"]).read_bytes(), 0o755)
        program.chmod(0o755)
    return str(program) if program.is_file() else None


def _check_config(service: Service) -> None:
    """Let Telegraf check a configuration before it replaces one that works."""
    with tempfile.TemporaryDirectory() as draft:
        for path, content in service.files.items():
            Path(draft, path.name).write_bytes(content)
        try:
            argv = (service.argv[0], "config", "check", "--config", Path(draft, "telegraf.conf"))
            command.run(*argv, environment={**service.environment, "JOULELAB_HOME": draft})
        except command.CommandError as error:
            reason = error.said.rpartition("telegraf.conf failed: ")[2].rpartition(" E! ")[2].rstrip(".")
            reason = web.without_keys(reason)
            raise JoulelabError(
                f"{service.argv[0]} rejects its configuration: {reason}. Check any input that you wrote yourself, and "
                "that this is Telegraf 1.32 or later for this machine; telegraf_source: build makes a fitting one."
            ) from None


def _is_missing(need: str) -> bool:
    kind, name = need.split(":")
    return not (command.find(name) if kind == "program" else importlib.util.find_spec(name))


def ensure(options: ModuleArguments, check_mode: bool) -> ModuleResult:
    """`options` are those of the module telegraf_service."""
    lease = Lease(**options["lease"]) if options["lease"] else None
    runtime_dir = Path(options["runtime_dir"])
    links = {"events.sock": "telegraf/events.sock", "spool": "telegraf-spool"}
    service = Service("telegraf", options["unit"], runtime_dir, options["user"], check_mode, links=links)
    service.directories.append(runtime_dir / "telegraf-spool")
    if options["state"] == "absent":
        return {**control.end(service, lease)}

    program = _program(options, check_mode)
    if not program and not check_mode:
        return {"changed": False, "wants_program": os.uname().machine}
    result: ModuleResult = {} if program else {"wants_program": os.uname().machine}
    program = program or options["program"] or "/usr/bin/telegraf"  # a dry run goes on, to show the rest
    home = service.directory if lease else Path(options["home"])
    if options["spool_on_disk"]:
        service.directories[-1] = home / "spool"
        service.links["spool"] = str(home / "spool")
    contents = {
        home / "readers.pyz": base64.b64decode(options["readers"]),
        home / "ca.pem": options["ca"].encode(),
        home / "telegraf.conf": options["config"].encode(),
    }
    service.files = {path: content for path, content in contents.items() if content}
    service.argv = [program, "--config", str(home / "telegraf.conf"), "--pidfile", str(service.pid_file)]
    service.environment = {"JOULELAB_HOME": str(home), **options["environment"]}
    if options["readers"]:
        service.environment["JOULELAB_PYTHON"] = options["python"] or sys.executable
    service.capabilities, service.groups = options["capabilities"], options["groups"]
    service.devices = options["devices"]
    service.leftovers.append(service.directory / "events.sock")

    if lease and not check_mode:
        lease.hold(service)
    # A restart would leave a gap in the run that is under way, so a change waits for the next sweep.
    if not (service.pid() and live_pid(runtime_dir / "runner.pid")):
        if not (check_mode or (service.pid() and service.has_files())):
            _check_config(service)
        result["diff"] = masking.diff(home / "telegraf.conf", options["config"])
        result.update(control.ensure(service, lease, (service.directory / "events.sock").exists, options["verify"]))
    missing = sorted({package for need, package in options["needs"].items() if _is_missing(need)})
    state = {"now": time.time(), "started_at": service.started_at(), "missing_packages": missing}
    return {"changed": False, **result, **state}
