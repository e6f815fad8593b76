"""Exports, mounts and files on shares. Each is noted before it is made, so that any later process can undo it."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from ..._model.errors import JoulelabError
from ..._system import command, files, processes, scratch
from ..._targets.network import mounting
from ..._targets.network.base import Attachment, Export
from ..._targets.network.registry import TRANSPORTS
from ..paths import RunnerPaths, read_if_there

_REMOVAL_S = 60


class Visited(TypedDict):
    """A share that holds test files of this client."""

    attachment: Attachment | None  # None where the user has mounted it
    scratch: str


def export(paths: RunnerPaths, what: Export, directory: Path) -> None:
    """Exports through a bind mount, so that no server has to be told the user's own path, or let into its parents."""
    files.write_json(paths.export, what, 0o600)
    Path(what["directory"]).mkdir(exist_ok=True)
    command.run("mount", "--bind", "-o", "nosuid,nodev", directory, what["directory"])
    TRANSPORTS[what["via"]].export(what)


def withdraw(paths: RunnerPaths) -> None:
    if what := read_if_there(paths.export):
        TRANSPORTS[what["via"]].withdraw(what)
        mounting.unmount(what["directory"], dead=False)
        with suppress(FileNotFoundError):
            os.rmdir(what["directory"])
        paths.export.unlink()


def attach(paths: RunnerPaths, what: Attachment) -> None:
    files.write_json(paths.attachment, what, 0o600)
    TRANSPORTS[what["via"]].attach(what)


def detach(paths: RunnerPaths, dead: bool = False) -> None:
    if what := read_if_there(paths.attachment):
        mounting.unmount(what["mount_point"], dead)
        TRANSPORTS[what["via"]].detach(what)
        with suppress(FileNotFoundError):
            os.rmdir(what["mount_point"])
        paths.attachment.unlink(missing_ok=True)


def note_visit(paths: RunnerPaths, visited: Visited) -> None:
    known = read_if_there(paths.visited) or []
    if visited["scratch"] not in [each["scratch"] for each in known]:
        files.write_json(paths.visited, [*known, visited], 0o600)


def clear(paths: RunnerPaths) -> None:
    """Undoes all that is noted. A share that is away keeps its files, and is tried again next time."""
    withdraw(paths)
    detach(paths, dead=True)
    left = [visited for visited in read_if_there(paths.visited) or [] if not _remove(paths, visited)]
    if left:
        files.write_json(paths.visited, left, 0o600)
    else:
        paths.visited.unlink(missing_ok=True)


def _remove(paths: RunnerPaths, visited: Visited) -> bool:
    removed = False
    with suppress(JoulelabError, OSError):
        if visited["attachment"]:
            attach(paths, visited["attachment"])
        else:
            mounting.users_mount(os.path.dirname(visited["scratch"]), _REMOVAL_S)
        directory = Path(visited["scratch"])
        removed = not scratch.is_ours(directory) or processes.succeeds_within(_REMOVAL_S, *scratch.removal(directory))
    detach(paths, dead=not removed)
    return removed
