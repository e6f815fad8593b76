"""Starts and ends a process that outlives the module."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable

from .._system.command import search_path


def wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def live_pid(pid_file: Path, marker: str = "") -> int | None:
    """Returns the process in the file, if it runs and has `marker` in its command line. Process ids are reused."""
    try:
        pid = int(pid_file.read_text())
        command = Path(f"/proc/{pid}/cmdline").read_bytes()
    except (OSError, ValueError):
        return None
    return pid if command and os.fsencode(marker) in command else None


def spawn(argv: list[str], pid_file: Path, output: Path, environment: dict[str, str]) -> None:
    """Start a process that outlives the module, in the directory of its pid file."""
    pid_file.unlink(missing_ok=True)
    with open(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600), "wb") as stream:
        process = subprocess.Popen(
            argv,
            cwd=pid_file.parent,
            env={"PATH": search_path(), "HOME": str(pid_file.parent), **environment},
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
        )
    with suppress(FileExistsError), pid_file.open("x") as record:
        record.write(f"{process.pid}\n")
        owner = pid_file.parent.stat()
        os.fchown(record.fileno(), owner.st_uid, -1)
    # Its command line, by which it is recognised, appears a moment after it has started.
    wait_for(lambda: process.poll() is not None or live_pid(pid_file), 5)


def end(pid_file: Path, marker: str) -> None:
    for number, patience_s in ((signal.SIGTERM, 8), (signal.SIGKILL, 5)):
        pid = live_pid(pid_file, marker)
        if pid:
            with suppress(ProcessLookupError):
                os.killpg(pid, number)
                os.killpg(pid, signal.SIGCONT)
            wait_for(lambda: not live_pid(pid_file, marker), patience_s)
