"""A service as a systemd unit, and the syntax of units."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from .._errors import JoulelabError
from .._node.command import CommandError, find, run
from .._records import files
from .service import Service

UNITS = Path("/etc/systemd/system")


def _quoted(word: object) -> str:
    return '"' + str(word).replace("\\", "\\\\").replace('"', '\\"') + '"'


def literal(text: object) -> str:
    """In a unit's file, a per cent sign starts a specifier."""
    return str(text).replace("%", "%%")


def _command(program: object, *arguments: object) -> str:
    path = find(str(program)) or str(program)
    first = path if re.fullmatch(r"[\w/.-]+", path, re.ASCII) else _quoted(path)
    return " ".join([first, *(_quoted(word).replace("$", "$$") for word in arguments)])


def command_line(program: object, *arguments: object) -> str:
    """For ExecStart and its like, in a unit's file."""
    return literal(_command(program, *arguments))


def is_enabled(unit: str) -> bool:
    return (UNITS / "multi-user.target.wants" / unit).exists()


def start_transient(unit: str, argv: list[str], afterwards: list[str], properties: list[str]) -> None:
    """A unit with no file. `afterwards` runs when it has ended, in whatever way."""
    options = (f"--property={item}" for item in [f"ExecStopPost={_command(*afterwards)}", *properties])
    arguments = (word.replace("$", "$$") for word in argv[1:])
    try:
        run("systemd-run", "--quiet", "--collect", f"--unit={unit}", *options, argv[0], *arguments)
    except CommandError as error:
        raise JoulelabError(f"systemd did not start {unit}: {error.said}") from None


def unit_text(service: Service) -> str:
    user = service.user or "root"
    capabilities = " ".join(f"CAP_{name.upper()}" for name in service.capabilities)
    # The runtime directory is in memory, so every boot makes it anew. "+" runs these as root.
    preparations = [
        command_line("install", "-d", "-m", "755", service.runtime_dir),
        command_line("install", "-d", "-m", "750", "-o", user, "-g", user, *service.directories),
        *(command_line("ln", "-sfn", target, service.runtime_dir / name) for name, target in service.links.items()),
        *(command_line("chgrp", user, device) for device in service.devices),
        *(command_line("chmod", "g+rw", device) for device in service.devices),
    ]
    lines = [
        "# Written by joulelab.storage.",
        "[Unit]",
        f"Description={service.name} for joulelab.storage",
        "After=network.target",
        "StartLimitIntervalSec=0",
        "[Service]",
        f"User={user}",
        f"SupplementaryGroups={' '.join(service.existing_groups())}",
        f"WorkingDirectory=-{literal(service.directory)}",
        *(f"Environment={literal(_quoted(f'{name}={value}'))}" for name, value in service.environment.items()),
        *(f"ExecStartPre=+{command}" for command in preparations),
        f"ExecStart={command_line(*service.argv)}",
        f"AmbientCapabilities={capabilities}",
        f"CapabilityBoundingSet={capabilities}",
        "NoNewPrivileges=true",
        "ProtectSystem=full",
        "ProtectHome=read-only",
        "LimitNOFILE=65536",
        "Restart=always",
        "RestartSec=5",
        "TimeoutStopSec=15",
        "[Install]",
        "WantedBy=multi-user.target",
    ]
    return "\n".join(lines) + "\n"


def _path(service: Service) -> Path:
    return UNITS / f"{service.unit}.service"


def is_current(service: Service) -> bool:
    return is_enabled(_path(service).name) and _path(service).read_text() == unit_text(service)


def start(service: Service) -> None:
    if not is_current(service):
        files.write_bytes(_path(service), unit_text(service).encode(), 0o644)
        run("systemctl", "enable", service.unit)
        run("systemctl", "daemon-reload")
    run("systemctl", "start", service.unit)


def is_alive(service: Service) -> bool:
    with suppress(JoulelabError):
        return run("systemctl", "is-active", service.unit).strip() == "active"
    return False


def last_words(service: Service) -> list[str]:
    with suppress(JoulelabError):
        return run("journalctl", "--unit", service.unit, "--lines", "6", "--output", "cat").splitlines()
    return []


def stop(service: Service) -> None:
    if _path(service).exists():
        run("systemctl", "stop", service.unit)


def remove(service: Service) -> bool:
    if not _path(service).exists():
        return False
    if not service.check_mode:
        run("systemctl", "disable", "--now", service.unit)
        _path(service).unlink()
        run("systemctl", "daemon-reload")
    return True
