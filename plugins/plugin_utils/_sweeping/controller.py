"""Identifies this ansible-playbook process, so that its claims end with it."""

from __future__ import annotations

import getpass
import os
import socket
from pathlib import Path

from ...module_utils._model.job import Claim
from ...module_utils._model.units import show_duration


def identity() -> str:
    """Identifies ansible-playbook, which is the parent of an action's process."""
    return _identity(os.getppid())


def is_dead(other: str) -> bool:
    """Tells whether another controller on this machine has ended. Elsewhere its claim has to expire."""
    machine, pid, _started = other.split(" ")
    return machine == _machine() and other != _identity(int(pid))


def _machine() -> str:
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()}/{os.readlink(namespace) if namespace.exists() else ''}"


def _identity(pid: int) -> str:
    try:
        os.kill(pid, 0)
    except PermissionError:
        pass
    except ProcessLookupError:
        return ""
    stat = Path(f"/proc/{pid}/stat")
    fields = stat.read_text().rpartition(")")[2].split() if stat.exists() else ["-"] * 20
    return "" if fields[0] == "Z" else f"{_machine()} {pid} {fields[19]}"


def user() -> str:
    return f"{getpass.getuser()}@{socket.gethostname()}"


def refusal(node: str, held_by: Claim | None) -> str:
    if not held_by:
        return ""
    if held_by.get("controller") == identity():
        return f"{node} and {held_by['node']} are one machine. Remove one from the group nodes."
    left = f", with about {show_duration(held_by['remaining_s'])} to go" if held_by.get("remaining_s") else ""
    holder = f"the sweep or watch '{held_by['sweep']}' of {held_by['holder']}"
    return f"{node} is held by {holder}{left}. Wait for it, or end it with stop.yml."
