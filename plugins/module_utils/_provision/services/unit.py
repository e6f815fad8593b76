"""A service as a systemd unit. Ansible's modules make the account, the files and the unit that this describes."""

from __future__ import annotations

import grp
import pwd
from contextlib import suppress
from typing import TypedDict

from ..._model.errors import JoulelabError
from ..._system.command import run
from ..._system.files import read_text
from ..._system.systemd import UNITS, command_line, is_enabled, literal, quoted
from .service import Service


class Unit(TypedDict, total=False):
    """What a host should have, for roles/services/tasks/unit.yml."""

    name: str
    new_account: str  # to be made; empty if there is none to make
    template: str  # of the unit's file, on the controller; absent on a host without systemd
    values: dict[str, str | list[str]]  # for the template, in systemd's syntax
    files: list[dict[str, str]]  # dest, group and mode; the controller adds src
    installed: str  # the unit's file as it is
    settled: bool  # it is enabled, and was started with these files


def installed(name: str) -> str:
    return read_text(UNITS / f"{name}.service")


def describe(service: Service) -> Unit:
    user, new = service.user or "root", service.lacks_account()
    group = user if new else grp.getgrgid(pwd.getpwnam(user).pw_gid).gr_name
    # The runtime directory is in memory, so every boot makes it anew.
    preparations = [
        command_line("install", "-d", "-m", "755", service.runtime_dir),
        command_line("install", "-d", "-m", "750", "-o", user, "-g", group, *service.directories),
        command_line("chown", "-hR", f"{user}:{group}", *service.directories),  # remove.yml gives them to root
        command_line("rm", "-f", *service.leftovers),
        *(command_line("ln", "-sfn", target, service.runtime_dir / name) for name, target in service.links.items()),
        *(command_line("chgrp", group, device) for device in service.devices),
        *(command_line("chmod", "g+rw", device) for device in service.devices),
    ]
    started = service.started_at()
    # If a playbook failed before its handlers ran, the process is older than its files.
    is_current = started and service.has_files() and all(path.stat().st_mtime <= started for path in service.files)
    return {
        "name": service.unit,
        "new_account": user if new else "",
        "values": {
            "program": service.name,
            "user": user,
            "groups": service.existing_groups(),
            "directory": literal(service.directory),
            "environment": [literal(quoted(f"{name}={value}")) for name, value in service.environment.items()],
            "preparations": preparations,
            "command": command_line(*service.argv),
            "capabilities": [f"CAP_{name.upper()}" for name in service.capabilities],
        },
        "files": [{"dest": str(path), "group": group, "mode": "0640"} for path in service.files],
        "installed": installed(service.unit),
        "settled": bool(is_current) and not new and is_enabled(f"{service.unit}.service"),
    }


def is_alive(service: Service) -> bool:
    with suppress(JoulelabError):
        return run("systemctl", "is-active", service.unit).strip() == "active"
    return False


def last_words(service: Service) -> list[str]:
    with suppress(JoulelabError):
        return run("journalctl", "--unit", service.unit, "--lines", "6", "--output", "cat").splitlines()
    return []


def stop(service: Service) -> None:
    """For one that did not start, which systemd would try again for ever."""
    run("systemctl", "stop", service.unit)
