"""Starts workloads so that every descendant can be found and ended, even by a later runner.

fio's jobs leave their process group, and servers overwrite their environment. What they all keep is an inherited
file descriptor, so that is the mark.
"""

from __future__ import annotations

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Iterator

from .._model.errors import JoulelabError

_MARK_FD = 200
_DYING_S = 5


class ProcessTree:
    def __init__(self, directory: Path, name: str) -> None:
        self._mark = directory.resolve() / f"{name}.mark"
        self._own_cpus = os.sched_getaffinity(0)  # asked later, it would lack the CPUs that a setting took offline

    def start(self, argv: list[str], cwd: Path, output: Path, cpus: list[int] | None = None) -> subprocess.Popen:
        with self._mark.open("a") as mark, output.open("wb") as stream:
            os.dup2(mark.fileno(), _MARK_FD)
            try:
                if cpus:
                    _confine(cpus)
                options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": stream, "stderr": stream}
                return subprocess.Popen(argv, cwd=cwd, pass_fds=[_MARK_FD], start_new_session=True, **options)
            except OSError as error:
                raise JoulelabError(f"cannot start {argv[0]}: {error.strerror}") from None
            finally:
                os.close(_MARK_FD)
                if cpus:
                    os.sched_setaffinity(0, self._own_cpus)

    def end(self) -> bool:
        """Kill them all. False when one will not die, which means that it is stuck in the kernel."""
        deadline = time.monotonic() + _DYING_S
        while members := list(self.members()):
            if time.monotonic() > deadline:
                return False
            for pid in members:
                with suppress(ProcessLookupError):
                    os.killpg(os.getpgid(pid), signal.SIGKILL)
            time.sleep(0.01)
        return True

    def members(self) -> Iterator[int]:
        """Leaves out this process, which still has the mark if a stop came in the middle of start()."""
        for name in set(os.listdir("/proc")) - {str(os.getpid())}:
            try:
                if name.isdigit() and os.readlink(f"/proc/{name}/fd/{_MARK_FD}") == str(self._mark):
                    yield int(name)
            except OSError:
                continue


def succeeds_within(seconds: float, *argv: str) -> bool:
    """Runs a program, and tells whether it succeeded in time. One that is stuck in the kernel is not waited for."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(argv, stdin=quiet, stdout=quiet, stderr=quiet)
    try:
        return process.wait(seconds) == 0
    except subprocess.TimeoutExpired:
        process.kill()
        return False


def _confine(cpus: list[int]) -> None:
    """Set this thread's affinity, which the child inherits."""
    os.sched_setaffinity(0, cpus)
    if os.sched_getaffinity(0) != set(cpus):
        raise JoulelabError(f"the affinity {cpus} did not take: only {sorted(os.sched_getaffinity(0))} can be used")
