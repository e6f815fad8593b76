"""The files that a workload has for one run only: laid out before it and cleared after it, each between two rests."""

from __future__ import annotations

import subprocess
import time
from contextlib import suppress
from pathlib import Path

from .._model.errors import JoulelabError
from .._model.experiment import Workload
from .._model.window import Window
from .._system import scratch
from .._system.processes import ProcessTree
from .._targets.base import DiskError, Target
from .._workloads import registry
from .._workloads.base import DISK_LINK, FRESH, Place

_QUIET_S = 0.5  # with no write for this long, the disk has settled
_LEAST_PATIENCE_S = 2
_PATIENCE_IN_RESTS = 6
_SYNC_S = 600


class Chores:
    def __init__(self, work: Path, processes: ProcessTree, rest_s: float) -> None:
        self._work, self._processes, self._rest_s = work, processes, rest_s
        self._due: tuple[Target, float] | None = None  # where there is something to clear, and the time allowed
        self._unsettled = False

    def set_up(self, workload: Workload, window: Window, target: Target, rested_at: float) -> bool:
        """Before the target sees to the caches. True if files are written first, so that another rest must follow."""
        needs = registry.demand(workload)
        if needs.folder != FRESH:
            return False
        if needs.set_up_bytes:
            _sleep_until(rested_at)  # the tail of the run before is still being measured
            window.chores_at.append(time.time())
        limit_s = _SYNC_S + registry.timeout_s(workload)
        self._due = target, limit_s
        if (target.path / FRESH).exists():
            self._remove(target, limit_s)
        (target.path / FRESH).mkdir()
        (self._work / DISK_LINK).unlink(missing_ok=True)
        (self._work / DISK_LINK).symlink_to(target.path / FRESH)
        if needs.set_up:
            self._call(needs.set_up(Place(self._work)), limit_s, "its files could not be laid out")
        self._sync(target)
        return bool(needs.set_up_bytes)

    def note(self, window: Window) -> None:
        """Before the window is journalled."""
        if self._unsettled and window.status == "ok":
            window.notes.append("the disk was still being written to when the rest before this began")
        self._unsettled = False
        if self._due and window.end:
            window.chores_at.append(window.end + self._rest_s)

    def clear(self, rested_at: float) -> bool:
        """After the run's own rest, in which its tail is measured. True if another rest must follow."""
        if not self._due:
            return False
        (target, limit_s), self._due = self._due, None
        _sleep_until(rested_at)
        with suppress(JoulelabError, OSError):  # the next run that needs the place tries again, and has the reason
            target.check_present()
            self._remove(target, limit_s)
            self._sync(target)
            self._unsettled = not self._settles(target)
        return True

    def _remove(self, target: Target, limit_s: float) -> None:
        self._call(scratch.removal(target.path, FRESH), limit_s, "the files of an earlier run could not be removed")

    def _sync(self, target: Target) -> None:
        self._call(["sync", "--file-system", str(target.path)], _SYNC_S, "the file system could not be synced")

    def _settles(self, target: Target) -> bool:
        """File systems free the blocks of deleted files in the background, and write that down later."""
        deadline = time.monotonic() + max(_LEAST_PATIENCE_S, _PATIENCE_IN_RESTS * self._rest_s)
        while time.monotonic() < deadline:
            before = target.counters.read().get("write_bytes")
            time.sleep(_QUIET_S)
            self._sync(target)
            if target.counters.read().get("write_bytes") == before:
                return True
        return False

    def _call(self, argv: list[str], limit_s: float, failure: str) -> None:
        """In another process, as a hung disk would hang this one."""
        output = self._work / "chore.txt"
        process = self._processes.start(argv, self._work, output)
        try:
            status = process.wait(limit_s)
        except subprocess.TimeoutExpired:
            self._processes.end()
            raise DiskError(f"{failure} within {limit_s:.0f} s") from None
        if status:
            said = " ".join(output.read_text(errors="replace").partition("{")[0].split())
            raise JoulelabError(f"{failure}: {said[:200]}")


def _sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.monotonic()))
