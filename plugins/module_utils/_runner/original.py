"""The node as it was: saved before the first change, and put back by whoever finds it unrestored."""

from __future__ import annotations

import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._model.errors import JoulelabError
from .._model.job import Job
from .._system import daemons, files, scratch
from .._system.processes import ProcessTree
from . import settings
from .paths import RunnerPaths, read_if_there

_REMOVAL_S = 60


def save(paths: RunnerPaths, job: Job, directories: list[Path]) -> settings.Settings:
    """Also pauses the daemons."""
    if paths.original.exists():
        raise JoulelabError(f"{paths.original} holds settings that could not be restored yet")
    paused = daemons.disturbers() if job.pause_daemons else []
    # A daemon such as tuned changes settings as it stops, so pausing one is a change too.
    saved = settings.save(job, all_of_them=bool(paused))
    files.write_json(paths.scratch_list, [str(path) for path in directories])
    files.write_json(paths.original, {"sysfs": job.sysfs, "knobs": saved, "daemons": paused})
    daemons.pause(paused)
    return settings.Settings(saved, Path(job.sysfs), paths)


def restore(paths: RunnerPaths) -> None:
    """Writes to no disk, so it works on a full one. The saved state stays until it is really back."""
    ProcessTree(paths.memory, "workload").end()
    original = read_if_there(paths.original)
    try:
        try:
            _leave_the_network(paths)  # first, as an export keeps its disk from being unmounted
        finally:
            _restore_settings(paths, original)
    finally:
        _remove_scratch(paths)


def _leave_the_network(paths: RunnerPaths) -> None:
    if any(path.exists() for path in (paths.export, paths.attachment, paths.visited)):
        from .network import leftovers  # late, since a local sweep need not hold it in memory

        leftovers.clear(paths)


def _restore_settings(paths: RunnerPaths, original: Any) -> None:
    if original:
        try:
            settings.Settings(original["knobs"], Path(original["sysfs"]), paths).restore()
        finally:
            daemons.resume(original["daemons"])
        paths.original.unlink()


def _remove_scratch(paths: RunnerPaths) -> None:
    """In another process, as a hung disk would hang this one. A disk that is away is tried again next time."""
    listed = read_if_there(paths.scratch_list) or []
    done = [_remove_directory(Path(path)) for path in listed]
    if done and all(done):
        paths.scratch_list.unlink()


def _remove_directory(directory: Path) -> bool:
    """Returns whether it is certain that nothing of ours is left there."""
    with suppress(JoulelabError, OSError, subprocess.TimeoutExpired):
        if not scratch.is_ours(directory):
            return directory.exists()
        removal = subprocess.Popen(scratch.removal(directory), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return removal.wait(_REMOVAL_S) == 0
    return False
